import json
import os
import subprocess

from tests.fleet import FIX, journal, record, script
from tests.git.builders import Repo
from trimtab.inputs.transcripts.scripted import Write


def joined(fleet):
    return {name: row["journal_path"] for name, row in fleet.sessions.items()}


def test_a_journal_joins_the_session_that_names_it_wrote_it_or_ran_at_its_time(fleet):
    fleet.configure()
    for name in ("named", "written", "session-d126", "150500-during"):
        fleet.write(f"journal/2026-03-02/{name}.md", journal())
    fleet.write("journal/2026-03-02/declares.md", journal(head="**Session ID**: s001"))
    fleet.transcript(script("writer", [*FIX, Write("journal/2026-03-02/written.md")], 3))
    fleet.append(
        record(0, journal_path="/home/other/agent/journal/2026-03-02/named.md"),
        record(1),
        record(2, session_id="d126"),
        record(6, start_time="2026-03-02T15:00:00Z", duration_seconds=600),
    )
    fleet.run()
    assert joined(fleet) == {
        "s000": "journal/2026-03-02/named.md",
        "s001": "journal/2026-03-02/declares.md",
        "d126": "journal/2026-03-02/session-d126.md",
        "writer": "journal/2026-03-02/written.md",
        "s006": "journal/2026-03-02/150500-during.md",
    }


def test_a_doubtful_match_is_not_merged(fleet):
    fleet.write("journal/2026-03-02/150500-either.md", journal())
    fleet.write("journal/2026-03-02/same-day.md", journal())
    overlapping = {"start_time": "2026-03-02T15:00:00Z", "duration_seconds": 600}
    fleet.append(record(6, **overlapping), record(7, **overlapping))
    fleet.run()
    assert len(fleet.sessions) == 4


def test_a_short_id_that_recurs_days_later_is_another_session(fleet):
    fleet.append(*(record(n, grade=n / 100, session_id="d126") for n in (0, 1, 90)))
    fleet.run()
    assert {name: row["grade"] for name, row in fleet.sessions.items()} == {
        "d126": 0.01,
        "d126~2": 0.9,
    }


def test_a_later_row_for_one_session_neither_moves_it_nor_loses_its_grade(fleet):
    uuid = "7bb4c261-a9ee-4378-8aaa-cb62938ee7b2"
    fleet.append(record(0, grade=0.4, session_id=uuid), record(100, grade=0.5, session_id=uuid))
    fleet.append(record(1, grade=0.6), record(2, grade=None, session_id="s001"))
    fleet.append(*(record(n, session_id=name) for n, name in ((3, "x"), (90, "x"), (5, "x~2"))))
    fleet.append(*(record(n, trajectory_path=f"/logs/{n}/2026-03-02.jsonl") for n in (6, 7)))
    fleet.run()
    sessions = fleet.sessions
    assert (sessions[uuid]["grade"], sessions[uuid]["time"]) == (0.5, "2026-03-02T09:00:00Z")
    assert (sessions["s001"]["grade"], len(sessions)) == (0.6, 7)


def test_a_label_beats_a_declared_category_and_survives_a_join(fleet):
    path = "journal/2026-03-02/fix.md"
    fleet.write(path, journal())
    fleet.cli("label", path, "research")
    fleet.append(
        record(0, "pm-react", journal_path=path), record(1, "pm-react"), record(2, "Legal Work")
    )
    fleet.run()
    categories = {name: row["category"] for name, row in fleet.sessions.items()}
    assert categories == {"s000": "research", "s001": "monitoring", "s002": "legal-work"}


def test_an_undated_journal_takes_its_time_from_git_once_it_is_committed(fleet, monkeypatch):
    fleet.write("journal/fix.md", journal())
    fleet.cli("run")
    assert fleet.sessions["journal/fix.md"]["time_source"] == "mtime"
    for role in ("AUTHOR", "COMMITTER"):
        for field, value in {
            "NAME": "a",
            "EMAIL": "a@example.com",
            "DATE": "2026-03-01T08:00:00Z",
        }.items():
            monkeypatch.setenv(f"GIT_{role}_{field}", value)
    subprocess.run(
        "git init -q && git add journal && git commit -qm x", shell=True, cwd=fleet.root, check=True
    )
    fleet.append(record(0))
    fleet.cli("run")
    session = fleet.sessions["journal/fix.md"]
    assert (session["time"], session["time_source"]) == ("2026-03-01T08:00:00Z", "git")


def test_records_that_plainly_describe_different_sessions_stay_apart(fleet):
    def ran(n, start, seconds, **fields):
        return record(n, start_time=f"2026-03-02T{start}Z", duration_seconds=seconds, **fields)

    fleet.configure()
    fleet.transcript(script("7bb4c261", FIX))
    fleet.write("journal/2026-03-02/day.md", journal())
    fleet.write("journal/2026-03-02/140500-work.md", journal("Mend the cart"))
    shared = {"trajectory_path": "transcripts/7bb4c261.jsonl"}
    fleet.append(
        ran(0, "09:00:00", 40, **shared),
        ran(1, "09:00:00", 10, grade=None, **shared),  # The same, recorded before it had ended.
        ran(2, "09:00:20", 1200, **shared),
        *(record(n, journal_path="journal/2026-03-02/day.md") for n in (3, 4)),
        *(record(n, journal_path="journal/2026-03-02/140500-work.md") for n in (5, 6)),
        *(ran(n, f"{n + 9}:00:00", 60, session_id="ab12") for n in (8, 9)),
        record(10, grade=None, outcome="unknown", duration_seconds=0, deliverables=[]),
    )
    fleet.run()
    sessions = fleet.sessions
    assert set(sessions) == {*(f"s00{n}" for n in (0, 2, 3, 4, 5, 6)), "ab12", "ab12~2", "s010"}
    assert [name for name, row in sessions.items() if row["transcript_path"]] == ["s000"]
    assert [name for name, path in joined(fleet).items() if path] == ["s005"]
    assert sessions["s010"]["grade"] is None


def test_discovered_sessions_steer_if_they_ran_here_or_in_a_worktree(fleet, tmp_path, monkeypatch):
    home = tmp_path / "elsewhere"
    monkeypatch.setattr(os, "environ", {"HOME": str(home), "PATH": os.defpath})
    Repo(fleet.root).git("init", "-q")
    fleet.write(".git/worktrees/fix/gitdir", "/work/any-name/.git\n")
    folders = {"linked": "/work/any-name", "gone": f"/u/.codex/worktrees/a1/{fleet.root.name}"}
    for name, folder in (folders | {"other": "/work/other"}).items():
        fleet.transcript(script(name, FIX, cwd=folder), home / ".claude/projects/p")
    store = [record(1, project=str(fleet.root)), record(2, project="/work/other")]
    fleet.write(
        home / ".local/share/gptme-sessions/session-records.jsonl",
        "\n".join(map(json.dumps, store)),
    )
    fleet.run("--discover")
    aside = {name: row["not_steering"] for name, row in fleet.sessions.items()}
    assert aside == {
        **dict.fromkeys(("linked", "gone", "s001")),
        **dict.fromkeys(("other", "s002"), "other_project"),
    }
