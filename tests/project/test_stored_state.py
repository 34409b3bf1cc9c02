import json
import tarfile
from pathlib import Path

import duckdb
import pytest

from tests.fleet import AS_OF
from trimtab.state import read_log
from trimtab.steering.selector.advice_log import read_advice
from trimtab.storage.migrations import warehouse_version

DURABLE_FILES = ("labels.jsonl", "verdicts.jsonl", "advice.jsonl", "accepted.jsonl")


def unpacked(archive, fleet):
    """Never regenerate an archive: it stands for what users have stored."""
    with tarfile.open(Path(__file__).with_name(archive)) as files:
        files.extractall(fleet.root, filter="data")
    fleet.cli("trust", "--yes")  # Each has a judge.
    return fleet


@pytest.fixture
def version_1(fleet):
    """A workspace as format version 1 left it. The transcript of `deleted` no longer exists."""
    return unpacked("state-v1.tar.gz", fleet)


def stored_version(fleet):
    with duckdb.connect(fleet.state.warehouse) as warehouse:
        return warehouse.sql("SELECT schema_version FROM format").fetchall()[0][0]


def contents(fleet):
    files = (file for file in fleet.state.root.rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in files if file.suffix != ".lock"}


def test_version_1_can_be_read_before_any_run(version_1):
    assert version_1.sessions["deleted"]["tool_calls"] == 2
    assert "Pick:" in version_1.cli("next", "--as-of", AS_OF).output
    assert read_advice(version_1.state)
    version_1.cli("report", "--no-open")
    assert "Fix bug 0" in version_1.state.report.read_text()
    assert version_1.json("problems") == version_1.json("changes") == []


def test_version_1_opens_whole(version_1):
    logs = {name: read_log(version_1.state.root / name) for name in DURABLE_FILES}
    version_1.run("--force")
    sessions = version_1.sessions
    assert set(sessions) == {"deleted", "kept", "journal/2026-03-02-fix.md", "s000", "s001", "s002"}
    assert (sessions["deleted"]["tool_calls"], sessions["deleted"]["kind"]) == (2, "output")
    assert (sessions["kept"]["category"], sessions["kept"]["category_source"]) == (
        "research",
        "label",
    )
    assert sessions["deleted"]["judge_score"] == 0.8
    for name, rows in logs.items():
        assert rows and read_log(version_1.state.root / name)[: len(rows)] == rows
    assert not list(version_1.state.root.glob("damaged-*"))


def test_what_release_0_1_0_wrote_is_migrated_whole_by_a_plain_run(fleet):
    """It was written in another folder, and two of its transcripts have been deleted."""
    unpacked("state-0.1.0.tar.gz", fleet)
    before = fleet.sessions
    logs = {name: read_log(fleet.state.root / name) for name in DURABLE_FILES}
    assert stored_version(fleet) == 1

    fleet.run()

    assert stored_version(fleet) == warehouse_version() > 1
    assert (fleet.status["state"], fleet.status["hold"]) == ("published", None)
    after = fleet.sessions
    assert after.keys() == before.keys() > {"deleted", "deleted-scan"}
    for field in ("tool_calls", "health_score", "judge_score", "recorded_grade"):
        assert {n: s[field] for n, s in after.items()} == {n: s[field] for n, s in before.items()}
    assert sum(session["judge_score"] == 0.8 for session in after.values()) == 5
    assert {n: s["category"] for n, s in after.items() if s["category_source"] == "label"} == {
        "journal/2026-03-03-notes.md": "strategic",
        "deleted": "infrastructure",
        "kept": "research",
    }
    raised = {alert["check"] for alert in fleet.published["alerts"]}
    assert not raised & {"grade_out_of_range", "judge_changed"}
    whole_fleet = fleet.status["regrade"][0]
    assert whole_fleet["n"] == sum(session["grade"] is not None for session in after.values())
    assert {s["judge"] for s in after.values()} == {s["judge"] for s in before.values()}
    for name, rows in logs.items():
        assert rows and read_log(fleet.state.root / name)[: len(rows)] == rows
    assert not list(fleet.state.root.glob("damaged-*"))


def test_what_release_0_2_0_wrote_is_migrated_whole(fleet, monkeypatch):
    """It was written in /tmp/fleet/agent. Two of its transcripts have been deleted, a records file
    rotated, and a rated journal renamed."""
    unpacked("state-0.2.0.tar.gz", fleet)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/tmp/fleet/home/.claude")
    monkeypatch.setenv("TRIMTAB_JUDGE__MAX_PER_RUN", "0")
    before = fleet.sessions
    logs = {log: read_log(log) for log in fleet.state.logs()}
    assert stored_version(fleet) == 4
    assert sum(bool(session["rating"]) for session in before.values()) == 3

    for options in (["--discover"], []):
        fleet.run(*options)
        assert stored_version(fleet) == warehouse_version()
        assert (fleet.status["state"], fleet.status["warnings"]) == ("published", [])
        after = fleet.sessions
        for field in ("grade", "rating", "category", "judge_score", "tool_calls", "not_steering"):
            assert {n: s[field] for n, s in after.items()} == {
                n: s[field] for n, s in before.items()
            }
        fleet.state.warehouse.unlink()
    for log, rows in logs.items():
        assert read_log(log)[: len(rows)] == rows
    kept = duckdb.read_parquet(str(fleet.state.kept / "transcripts.parquet")).fetchall()
    assert "sid=" in str(kept) and "Zq81kfLw02mzPq7" not in str(kept)


def test_what_release_0_3_0_wrote_opens_whole_though_its_commits_are_split_anew(fleet, monkeypatch):
    """It took six numbered cycles for one session. One of its transcripts has been deleted."""
    unpacked("state-0.3.0.tar.gz", fleet)
    monkeypatch.setenv("TRIMTAB_JUDGE__MAX_PER_RUN", "0")
    before = fleet.sessions
    logs = {log: read_log(log) for log in fleet.state.logs()}
    assert sum(bool(session["rating"]) for session in before.values()) == 2

    for _ in ("from the warehouse", "from the kept tables alone"):
        fleet.run()
        assert (fleet.status["state"], fleet.status["warnings"]) == ("published", [])
        after = fleet.sessions
        assert len(after) == len(before) + 5
        for field in ("rating", "category", "judge_score", "tool_calls"):
            assert {n: after[n][field] for n in before} == {n: s[field] for n, s in before.items()}
        fleet.state.warehouse.unlink()
    for log, rows in logs.items():
        assert read_log(log)[: len(rows)] == rows


def test_a_grader_that_was_changed_along_with_the_upgrade_is_held(fleet, monkeypatch):
    unpacked("state-0.2.0.tar.gz", fleet)
    monkeypatch.setenv("TRIMTAB_JUDGE__MAX_PER_RUN", "0")
    monkeypatch.setenv("TRIMTAB_GRADING__WEIGHTS__ALIGNMENT", "0")
    assert "__ALIGNMENT, `grading.weights.alignment` changed" in fleet.run(expect=1)


def test_version_1_keeps_the_records_of_a_file_that_went_before_the_upgrade(version_1):
    version_1.records.unlink()
    version_1.cli("regrade", "--accept")
    assert set(version_1.sessions) >= {"s000", "s001", "s002"}
    assert "missing_input" in [alert["check"] for alert in version_1.published["alerts"]]


@pytest.mark.parametrize("name", ["warehouse.duckdb", "recommendation.json", *DURABLE_FILES])
def test_state_from_a_newer_release_is_refused_untouched(version_1, name):
    file = version_1.state.root / name
    if name == "warehouse.duckdb":
        with duckdb.connect(file) as warehouse:
            warehouse.execute("UPDATE format SET schema_version = 99")
    else:
        file.write_text(json.dumps({"schema_version": 99}) + "\n")
    before = contents(version_1)
    assert f"{name} has format version 99" in version_1.run("--force", expect=1)
    assert contents(version_1) == before
