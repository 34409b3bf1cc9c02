import itertools
import threading
from datetime import UTC, datetime, timedelta

import pytest

from tests.judge.builders import NOW, digest, digests
from tests.judge.server import Answer, error, verdict
from trimtab.alerts.watch import watch
from trimtab.core.session import Session
from trimtab.grading.judge import ledger
from trimtab.grading.judge.judging import Round
from trimtab.settings import Settings
from trimtab.state import read_log

MIDNIGHT = datetime(2026, 3, 3, tzinfo=UTC)


def test_the_judge_is_off_until_a_model_is_named(judge):
    sessions = iter(digests(1))
    assert judge.run(sessions, model="") == Round()
    assert list(sessions) and not judge.state.root.exists()


def test_no_session_is_judged_twice_even_if_relabelled_or_listed_twice(judge):
    judge.run(digests(3) + digests(3))
    assert judge.run([*digests(3), digest("Session 1", category="cleanup")]) == Round()
    assert sorted(judge.titles_sent) == ["Session 0", "Session 1", "Session 2"]


@pytest.mark.parametrize("change", [{"model": "larger"}, {"goals": ["Grow the user base"]}])
def test_scores_of_different_judges_are_never_pooled_and_never_lost(judge, change):
    judge.run(digests(2))
    original = dict(judge.options)
    judge.answers(verdict(0.5))
    judge.run(digests(1), **change)
    assert [v.score for v in judge.verdicts] == [0.5]

    judge.options = original
    assert judge.run(digests(2)) == Round()
    assert [v.score for v in judge.verdicts] == [0.8, 0.8]


def test_a_run_takes_the_newest_sessions_and_reads_no_further_than_it_must(judge):
    numbers = itertools.count()
    outcome = judge.run((digest(f"Session {n}") for n in numbers), max_per_run=3)
    assert sorted(judge.titles_sent) == ["Session 0", "Session 1", "Session 2"]
    assert (outcome.retry_at, next(numbers)) == (NOW + timedelta(minutes=15), 4)


def test_the_days_budget_spans_runs_and_judges(judge):
    judge.run(digests(9), max_per_run=3, max_per_day=5)
    assert judge.run(digests(9)) == Round(judged=2, retry_at=MIDNIGHT)
    assert judge.run(digests(9), goals=["New goals"]) == Round(retry_at=MIDNIGHT)
    assert judge.run(digests(9), MIDNIGHT).judged == 3


def test_a_run_that_is_out_of_time_leaves_the_rest_for_later(judge):
    assert judge.run(digests(3), run_seconds=1e-9) == Round(retry_at=NOW + timedelta(minutes=15))


def test_requests_overlap_up_to_the_limit_and_no_further(judge):
    three_at_once, slots = threading.Barrier(3, timeout=30), threading.Semaphore(3)

    def respond(request):
        if not slots.acquire(blocking=False):
            return error(401, "One too many")
        if request.session["title"] != "Session 0":
            three_at_once.wait()
        slots.release()
        return verdict()

    judge.server.respond = respond
    assert judge.run(digests(10), concurrency=3) == Round(judged=10)


def test_each_verdict_is_on_disk_before_the_next_request(judge):
    saved = []

    def respond(request):
        saved.append(len(read_log(judge.state.verdicts)))
        return verdict()

    judge.server.respond = respond
    judge.run(digests(3), concurrency=1)
    assert saved == [0, 1, 2]


def test_spending_stops_when_a_verdict_cannot_be_saved(judge, monkeypatch):
    def full_disk(state, verdict):
        raise OSError("No space left on device")

    monkeypatch.setattr(ledger, "record_verdict", full_disk)
    with pytest.raises(OSError, match="No space"):
        judge.run(digests(5))
    assert len(judge.server.requests) == 1


def test_damaged_rows_cost_only_their_own_verdicts(judge):
    judge.run(digests(3), concurrency=1)
    first, second, third = judge.state.verdicts.read_text().splitlines()
    damaged = [first, second.replace('"score": 0.8', '"score": 9.2e124'), third[:40]]
    judge.state.verdicts.write_text("\n".join(damaged))
    assert judge.run(digests(3)).judged == 2
    assert [v.score for v in judge.verdicts] == [0.8] * 3


def test_a_session_that_always_fails_is_tried_three_times_and_holds_up_no_other(judge):
    judge.server.respond = lambda r: error(400) if r.session["title"] == "Session 0" else verdict()
    first = judge.run(digests(3))
    assert (first.judged, first.failed) == (2, 1)
    assert judge.run(digests(3)) == Round(retry_at=NOW + timedelta(minutes=15))

    second = judge.run(digests(3), first.retry_at)
    assert second.retry_at == NOW + timedelta(minutes=45)
    assert judge.run(digests(3), second.retry_at).retry_at is None
    assert judge.run(digests(3), NOW + timedelta(days=9)) == Round()
    assert judge.titles_sent.count("Session 0") == 3


def test_a_failing_server_ends_the_round_early(judge):
    judge.answers(error(500))
    assert judge.run(digests(20), retries=1).failed == 3
    assert len(judge.server.requests) == 3 * 2


def test_a_long_outage_uses_no_budget_no_attempts_and_one_row(judge):
    judge.answers(error(503))
    for hour in range(5):
        later = NOW + timedelta(hours=hour)
        assert judge.run(digests(2), later, max_per_day=2).retry_at > later
    assert len(read_log(judge.state.verdicts)) == 1
    judge.answers(verdict())
    assert judge.run(digests(2), later) == Round(judged=2)


def test_a_truncated_reply_is_asked_for_again_once_the_limit_is_raised(judge):
    judge.answers(Answer("{", ending="length"), verdict())
    judge.run([digest()])
    assert judge.run([digest()], max_reply_tokens=8000).judged == 1


def test_a_judge_that_scores_everything_alike_is_noticed(judge):
    judge.answers(verdict(0.2))
    judge.run(digests(25))
    sessions = [
        Session(
            id=f"s{n}",
            time=NOW - timedelta(hours=25 - n),
            kind="output" if n % 2 else "fruitless",
            grade=0.7 if n % 2 else 0.25,
            evidence_grade=0.7 if n % 2 else 0.25,
            judge=found.judge,
            judge_score=found.score,
        )
        for n, found in enumerate(judge.verdicts)
    ]
    assert "flat_judge" in [alert.check for alert in watch(sessions, Settings(), NOW).alerts]


def test_the_judge_may_suggest_a_lane_of_the_workspaces_own(judge):
    judge.answers(verdict(category="support"))
    settings = Settings(judge=judge.options, categories={"lanes": ["Support"]})
    judge.run_with(settings, [digest()])
    assert judge.verdicts[0].category == "support"
