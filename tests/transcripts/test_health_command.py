import json
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from tests.report.builders import write_snapshot
from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Run, Say, save
from trimtab.cli import main
from trimtab.core.session import Session
from trimtab.state import StateDir

EVENTS = (Ask("Mend the build."), Run("make", "no rule", 2), Say("Done."))


@pytest.fixture
def health(tmp_path):
    return lambda *arguments: CliRunner().invoke(
        main, ["health", "-w", str(tmp_path), *map(str, arguments)]
    )


@pytest.fixture
def after_a_run(tmp_path):
    state = StateDir.of(tmp_path)
    state.create()
    scored = {"outcome": "completed", "health_score": 97, "health_grade": "A"}
    sessions = [
        Session(name, b.START + timedelta(hours=hour), transcript_path=f"/{name}.jsonl", **scored)
        for hour, name in enumerate(("abc1", "abc2", "xyz"))
    ]
    write_snapshot([*sessions, Session("journal-only", b.START)], state.snapshot)


def test_a_file_is_reported_alone_and_needs_no_run(tmp_path, health):
    path = save(tmp_path / f"{b.SESSION}.jsonl", b.claude(*EVENTS))
    save(tmp_path / b.SESSION / "subagents/agent-1.jsonl", b.claude(*EVENTS, isSidechain=True))
    (row,) = json.loads(health(path, "--json").stdout)
    assert (row["path"], row["harness"], row["tool_calls"]) == (str(path), "claude-code", 1)
    assert (row["health_score"], row["penalties"]) == (97, {"tool_failure_signals": 3})
    assert "Health A (97 of 100): completed" in health(path).stdout
    assert not (tmp_path / ".trimtab").exists()


def test_a_file_still_being_written_has_no_outcome_yet(tmp_path, health):
    path = save(tmp_path / "live.jsonl", b.claude(*EVENTS, start=datetime.now(UTC)))
    assert json.loads(health(path, "--json").stdout)[0]["outcome"] == "unknown"


def test_an_unreadable_file_is_reported_and_the_rest_go_on(tmp_path, health):
    save(tmp_path / "logs/good.jsonl", b.codex(*EVENTS))
    save(tmp_path / "logs/settings.json", {"theme": "dark"})
    (tmp_path / "logs/torn.jsonl").write_text("not json\n")
    result = health(tmp_path / "logs", "--json")
    good, torn = json.loads(result.stdout)
    assert (result.exit_code, good["outcome"], good.keys()) == (0, "completed", torn.keys())
    assert (torn["health_score"], torn["ungraded_reason"]) == (None, "unreadable")
    assert "torn.jsonl: not valid JSON" in result.stderr
    assert health(tmp_path / "logs/torn.jsonl").exit_code == 1


def test_the_recent_list_is_newest_first_and_limited(health, after_a_run):
    assert [row["id"] for row in json.loads(health("--limit", 2, "--json").stdout)] == [
        "xyz",
        "abc2",
    ]
    assert len(json.loads(health("--limit", 0, "--json").stdout)) == 3
    assert "abc1" in health().stdout


def test_a_session_is_found_by_a_prefix_that_is_its_alone(health, after_a_run):
    assert json.loads(health("xy", "--json").stdout)[0]["path"] == "/xyz.jsonl"
    assert "abc1, abc2" in health("abc").stderr
    assert "has no transcript" in health("journal").stderr
    assert health("nope").exit_code == 1
