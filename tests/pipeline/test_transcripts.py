import json
import os
import shutil
from dataclasses import replace
from datetime import timedelta

import duckdb
import pytest

from tests.fleet import FIX, SCAN, START, Fleet, record, script
from trimtab.inputs.transcripts.scripted import Shell, Write, commit

LONG_ID = "7bb4c261-a9ee-4378-8aaa-cb62938ee7b2"


@pytest.fixture(autouse=True)
def transcripts_folder(fleet):
    fleet.configure()


def test_each_kind_of_session_gets_its_grade(fleet):
    polls = [Shell("gh pr checks 41", "pending"), Shell("gh pr checks 41 --watch", "pending")]
    sessions = {
        "scan": ("monitoring", SCAN, 0.35),
        "scan-and-journal": ("monitoring", [*SCAN, Write("journal/2026-03-02/scan.md")], 0.35),
        "dead": ("monitoring", [], 0.10),
        "sent-to-code": ("code", SCAN, 0.25),
        "ci": ("code", polls, 0.15),
        "token-commit": ("monitoring", [*SCAN, *commit("chore: touch", "tasks/a.md")], 0.25),
        "quoted": ("code", [Shell("git log -1", "[main 4be91c7] fix: a bug")], 0.25),
        "fix": ("code", FIX, 0.60),
    }
    for n, (name, (category, steps, _)) in enumerate(sessions.items()):
        # Outside the configured folder: a record leads to any transcript in the workspace.
        fleet.transcript(script(name, steps, n), "logs")
        fleet.append(
            record(n, category, None, session_id=name, trajectory_path=f"logs/{name}.jsonl")
        )
    fleet.run()
    grades = {name: (row["grade"], row["grade_source"]) for name, row in fleet.sessions.items()}
    assert grades == {name: (grade, "transcript") for name, (*_, grade) in sessions.items()}


def test_a_record_never_leads_outside_the_workspace(fleet, tmp_path):
    outside = tmp_path / "private.jsonl"
    outside.write_text(script("private", FIX).as_claude_code())
    (fleet.root / "link.jsonl").symlink_to(outside)
    fleet.append(record(0, trajectory_path=str(outside)), record(1, trajectory_path="link.jsonl"))
    fleet.run()
    assert [row["transcript_path"] for row in fleet.sessions.values()] == [None, None]


def test_a_file_may_be_half_written_rewritten_and_deleted(fleet):
    scan = script("one", SCAN).as_claude_code()
    file = fleet.write("transcripts/one.jsonl", scan + '{"type": "assistant", "mess')
    fleet.run()
    assert fleet.sessions["one"]["tool_calls"] == 2
    assert fleet.published["coverage"]["skipped"] == {}

    before = file.stat()
    file.write_text(script("one", FIX).as_claude_code())
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    fleet.run()
    assert fleet.sessions["one"]["grade"] == 0.60

    shutil.rmtree(file.parent)
    fleet.configure("[grading]\nladder = [[0, 0.62], [1.5, 0.7]]")
    fleet.run("--force")
    assert fleet.sessions["one"]["grade"] == 0.62


def test_a_copied_workspace_keeps_its_sessions_and_grades(fleet, tmp_path):
    for n, name in enumerate(("kept", "deleted")):
        fleet.transcript(script(name, FIX, n))
    fleet.run()
    (fleet.root / "transcripts/deleted.jsonl").unlink()
    copy = Fleet(shutil.copytree(fleet.root, tmp_path / "copy"))
    copy.run()
    assert {name: row["grade"] for name, row in copy.sessions.items()} == {
        "kept": 0.6,
        "deleted": 0.6,
    }
    assert copy.sessions["deleted"]["transcript_path"] == str(
        copy.root / "transcripts/deleted.jsonl"
    )


def test_records_of_one_transcript_count_once_even_from_another_machine(fleet):
    fleet.transcript(script(LONG_ID, FIX))
    elsewhere = f"/home/other/.claude/projects/-agent/{LONG_ID}.jsonl"
    fleet.append(
        record(30, grade=None, trajectory_path=elsewhere),
        record(31, grade=0.8, trajectory_path=f"transcripts/{LONG_ID}.jsonl"),
        record(32, duplicate_of="s031"),
        record(33, grade=None, trajectory_path="/gone/a.jsonl", deliverables=["fix: it (4be91c7)"]),
    )
    fleet.run()
    sessions = fleet.sessions
    assert set(sessions) == {"s031", "s033"}
    assert (sessions["s031"]["grade"], sessions["s031"]["evidence_grade"]) == (0.8, 0.6)
    assert sessions["s031"]["time"] == "2026-03-02T09:00:00Z"
    assert (sessions["s033"]["grade"], sessions["s033"]["grade_source"]) == (0.6, "record")
    assert fleet.published["coverage"]["skipped"] == {"duplicate": 2}


def test_a_transcript_that_is_not_understood_is_ungraded_not_dead(fleet):
    lines = [{"speaker": "user", "role": "user", "turn": n, "utterance": "hi"} for n in range(5)]
    fleet.write("transcripts/new.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    fleet.append(record(0, grade=None, outcome="noop", trajectory_path="transcripts/new.jsonl"))
    assert "new.jsonl" in fleet.run()
    assert [(s["grade"], s["ungraded_reason"]) for s in fleet.sessions.values()] == [
        (None, "unreadable")
    ]


def test_a_session_is_graded_once_it_has_settled(fleet):
    fleet.transcript(script("live", FIX))
    grades = []
    for minutes in (3, 30, 3):
        fleet.cli("run", "--as-of", (START + timedelta(minutes=minutes)).isoformat())
        grades.append((fleet.sessions["live"]["grade"], fleet.sessions["live"]["outcome"]))
    assert grades == [(None, "unknown"), (0.6, "completed"), (None, "unknown")]


def test_discovered_sessions_steer_only_the_workspace_they_ran_in(fleet, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    folder = tmp_path / "codex/sessions/2026/03/02"
    folder.mkdir(parents=True)
    for name, cwd in (("here", str(fleet.root / "src")), ("there", f"{fleet.root}-other")):
        (folder / f"rollout-{name}.jsonl").write_text(script(name, FIX, cwd=cwd).as_codex())
    fleet.run()
    assert fleet.sessions == {}
    assert "ran outside this workspace" in fleet.run("--discover")
    assert {n: s["not_steering"] for n, s in fleet.sessions.items()} == {
        "here": None,
        "there": "other_project",
    }
    assert fleet.published["heartbeat"]["n"] == 1
    fleet.run("--discover", "--project", "agent-other")
    assert list(fleet.sessions) == ["there"]


def test_a_session_that_a_person_drove_steers_only_if_opted_in(fleet):
    turns = [
        replace(
            script(f"turn{n}", FIX, prompt=f"Now fix bug {n}."), start=START + timedelta(minutes=n)
        )
        for n in range(3)
    ]
    lines = [json.loads(line) for turn in turns for line in turn.as_claude_code().splitlines()]
    fleet.write(
        "transcripts/chat.jsonl",
        "\n".join(json.dumps(line | {"sessionId": "chat"}) for line in lines),
    )
    assert "a person was at the keyboard" in fleet.run()
    assert fleet.published["heartbeat"]["n"] == 0
    fleet.configure("[steering]\ninclude_interactive = true")
    fleet.run()
    assert fleet.published["heartbeat"]["n"] == 1


def test_no_credential_is_stored(fleet):
    key = "ghp_" + "Zq81" * 9
    steps = [Shell(f"curl -H 'Authorization: Bearer {key}' localhost", key)]
    fleet.transcript(script("leak", steps, prompt=f"Use {key}", reply=f"I used {key}"))
    fleet.write("journal/2026-03-02-leak.md", f"# Fix {key}\n\nFixed the bug with {key}.\n")
    fleet.append(record(5, deliverables=[f"set token={key}"], error=key))
    fleet.run()
    with duckdb.connect(fleet.state.warehouse, read_only=True) as warehouse:
        tables = [name for (name,) in warehouse.sql("SHOW TABLES").fetchall()]
        stored = "".join(str(warehouse.table(name).fetchall()) for name in tables)
    assert "[redacted]" in stored
    assert key not in stored + fleet.state.report.read_text()
