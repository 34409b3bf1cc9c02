import csv

import duckdb
import pytest

from tests.fleet import Fleet


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    fleet = Fleet(tmp_path_factory.mktemp("demo"))
    fleet.output = fleet.cli("demo").output
    return fleet


def test_the_demo_drifts_and_is_steered(demo):
    assert "avoid=triage" in demo.output
    assert demo.published["coverage"]["graded"] == demo.published["coverage"]["sessions"] > 200
    assert demo.published["picks"][0]["task"] == "fix-flaky-sync"
    assert "Avoid" in demo.output and "DEBUG" not in demo.output


def test_the_demo_shows_costs_a_problem_two_verdicts_and_a_routed_model(demo):
    assert all(row["cost_usd"] and row["commit_ids"] for row in demo.sessions.values())
    titles = [problem["title"] for problem in demo.json("problems")]
    assert any("registry token" in title and title in demo.output for title in titles)
    assert sorted(problem["kind"] for problem in demo.json("problems")) == ["failure", "loop"]
    assert [change["verdict"] for change in demo.json("changes")][:2] == ["worse", "better"]
    assert demo.published["picks"][0]["model"] == "gpt-5-codex"


def test_the_demo_recommends_no_deploy_while_its_token_has_expired(demo):
    [blocker] = demo.published["blockers"]
    assert "registry token" in blocker["title"]
    assert blocker["tasks"] == ["deploy-metrics-from-ci"]
    offered = [pick["category"] for pick in demo.published["picks"]]
    assert "infrastructure" not in offered + demo.published["prefer"]
    assert demo.published["picks"][0]["file"] == "tasks/fix-flaky-sync.md"


def test_the_demo_can_show_a_regression_being_caught(fleet):
    fleet.write("notes.md", "mine")
    outcome = fleet.json("demo", "--regression")
    assert outcome["workspace"] == str(fleet.root / "trimtab-demo")
    assert (outcome["state"], outcome["hold"]["check"]) == ("held", "reference_cases")
    assert outcome["recommendation"]["heartbeat"]["status"] == "drift"


def test_the_demo_never_writes_over_other_files(fleet):
    fleet.write("journal/mine.md", "mine")
    assert "holds other files" in fleet.cli("demo", "--dir", fleet.root, expect=2).output
    assert (fleet.root / "journal/mine.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "keeps"),
    [
        ("--health-grade a,B", lambda s: s["health_grade"] in "AB"),
        ("--min-tool-failures 2", lambda s: s["tool_failures"] >= 2),
        ("--category pm-react,code", lambda s: s["category"] in ("monitoring", "code")),
        (
            "--harness codex --outcome completed",
            lambda s: (s["harness"], s["outcome"]) == ("codex", "completed"),
        ),
        ("--model claude-haiku-4-5", lambda s: s["model"] == "claude-haiku-4-5"),
        ("--project handbook", lambda s: s["project"] == "handbook"),
    ],
)
def test_sessions_can_be_filtered(demo, options, keeps):
    everything = demo.sessions
    found = [row["id"] for row in demo.json("sessions", "--limit", "0", *options.split())]
    assert found == [name for name, row in everything.items() if keeps(row)]
    assert 0 < len(found) < len(everything)


def test_since_takes_a_span_or_a_time(demo):
    day = demo.json("sessions", "--since", "24h", "--limit", "0")
    assert len(day) == 15
    assert demo.json("sessions", "--since", day[-1]["time"]) == day
    assert "is not one of" in demo.cli("sessions", "--outcome", "done", expect=2).output


def test_sessions_are_exported_whole(demo, tmp_path):
    for name in ("all.csv", "all.parquet"):
        demo.cli("sessions", "--export", tmp_path / name)
    with (tmp_path / "all.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == len(demo.sessions)
    assert len(duckdb.read_parquet(str(tmp_path / "all.parquet"))) == len(demo.sessions)


def test_stats_add_up_in_every_table(demo):
    stats = demo.json("stats")
    for table in ("by_category", "by_harness", "by_model", "by_duration"):
        assert sum(row["sessions"] for row in stats[table]) == stats["sessions"]
    assert stats["by_duration"][0]["duration"] == "<60s"
    assert "monitoring" in demo.cli("stats").output


def test_explain_gives_the_reasons_for_category_and_grade(demo):
    [session] = demo.json("sessions", "--category", "code", "--limit", "1")
    output = demo.cli("explain", session["id"][:7], "--verbose").output
    assert "Category: code" in output
    assert session["category_reasons"][0] in output
    assert session["grade_reasons"][0] in output
    assert "No session" in demo.cli("explain", "nobody", expect=1).output


def test_heartbeat_shows_the_published_lanes(demo):
    assert demo.json("heartbeat")["mean"] == demo.published["heartbeat"]["mean"]
    assert "avoid" in demo.cli("heartbeat").output


@pytest.mark.parametrize("command", ["sessions", "stats", "heartbeat", "regrade"])
def test_a_reader_before_any_run_says_what_to_do(fleet, command):
    assert "trimtab run" in fleet.cli(command, expect=1).output


def test_tasks_come_in_the_order_that_next_gives_and_say_what_holds_one_back(demo):
    picked = [it["task"] for it in demo.published["picks"] if it["task"]]
    ready = [it for it in demo.json("tasks") if it["ready"]]
    assert [it["id"] for it in ready] == [*picked, "deploy-metrics-from-ci"]
    assert "recurring error" in ready[-1]["reason"]
