from datetime import UTC, datetime

import pytest

from tests.report.builders import write_snapshot
from tests.selector.builders import did, history
from trimtab.report.dollars import session_cost_text
from trimtab.storage.session_queries import active_since
from trimtab.storage.snapshot import open_snapshot


@pytest.fixture
def spent(fleet):
    shares = {"large": 3.0, "small": 1.0}
    sessions = [
        did("code", 0.8, cost_usd=4.0, cost_source="list", cost_by_model=shares, model="large"),
        did("code", 0.7, cost_usd=2.0, cost_source="partial", unpriced_tokens=900),
        did("code", 0.7),
        did("code", 0.45, cost_usd=0.5),
        did("triage", 0.25, kind="bookkeeping", cost_usd=1.5),
        did("triage", 0.3, kind=None, cost_usd=0.5),
        did("code", None, kind=None, ungraded_reason="outage", cost_usd=0.25),
        did("code", 0.1, kind="dead", cost_usd=0.5),
        did("triage", 0.35, kind="restraint", cost_usd=0.125),
        did("code", None, kind=None, ungraded_reason="unsettled", cost_usd=0.625),
        did("content", 0.9),
    ]
    fleet.state.create()
    write_snapshot(history(sessions), fleet.state.snapshot)
    return fleet


def test_each_dollar_counts_under_one_use(spent):
    stats = spent.json("stats")
    uses = {"useful": 6, "minor": 0.5, "churn": 2, "failed": 0.75, "idle": 0.125, "ungraded": 0.625}
    assert stats["usd_by_use"] == uses
    assert (stats["cost_usd"], stats["wasted_usd"], stats["usd_per_useful"]) == (10, 2.875, 5)
    assert stats["cost_by_model"] == {"large": 3, "small": 1}
    assert [(row["day"], row["cost_usd"]) for row in stats["by_day"]] == [("2026-03-02", 10)]


def test_an_unknown_cost_is_never_zero(spent):
    lanes = {row["category"]: row for row in spent.json("stats")["by_category"]}
    assert (lanes["content"]["cost_usd"], lanes["content"]["wasted_usd"]) == (None, None)
    assert (lanes["triage"]["cost_usd"], lanes["triage"]["usd_per_useful"]) == (2.125, None)
    assert "$" not in spent.cli("stats", "--category", "content").output


@pytest.mark.parametrize("command", ["stats", "sessions"])
def test_a_total_says_what_it_leaves_out_and_that_these_are_list_prices(spent, command):
    text = spent.cli(command).output
    assert "$10.00 for 9 sessions (1 only partly priced), leaving out 2 of unknown cost" in text
    assert "list prices" in text


def test_explain_gives_the_cost_and_its_limits(spent):
    assert "large $3.00, small $1.00" in spent.cli("explain", "s0").output
    assert (
        "at least $2.00 at list prices, leaving out 900 tokens" in spent.cli("explain", "s1").output
    )
    assert "Cost: unknown" in spent.cli("explain", "s2").output


def test_a_bare_count_of_tokens_is_not_blamed_on_the_price_list():
    def text(kind):
        return session_cost_text(
            {"cost_usd": None, "unpriced_tokens": 9, "tokens_by_kind": {kind: 9}}
        )

    assert "no price" in text("input")
    assert "not split" in text("other")


def test_the_budget_sees_this_projects_recent_spending_whoever_drove_it(fleet):
    late = {"large": {"2026-01-05T10:00:00Z": 1.0}, "small": {"2026-04-02T10:00:00Z": 1.0}}
    sessions = [
        did("code", cost_usd=2.0, cost_timeline=late, not_steering="interactive"),
        did("code", cost_usd=2.0, cost_timeline=late, not_steering="other_project"),
        did("code", cost_usd=1.0, cost_timeline={"large": late["large"]}),
    ]
    fleet.state.create()
    write_snapshot(history(sessions), fleet.state.snapshot)
    with open_snapshot(fleet.state.snapshot) as snapshot:
        found = active_since(snapshot, "sessions", datetime(2026, 4, 2, tzinfo=UTC))
    assert [session.id for session in found] == ["s0"]
