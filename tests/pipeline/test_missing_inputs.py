"""An input that has gone is not an empty input."""

import errno
import json
import os
import shlex
import shutil
import tomllib
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.fleet import AS_OF, FIX, Fleet, journal, record, script
from tests.git.builders import AGENT, Repo
from trimtab.__main__ import load_launcher
from trimtab.cli import main
from trimtab.inputs import inventory
from trimtab.inputs.transcripts.scripted import Script

TASK = "---\nstate: todo\n---\n# Fix the parser\n"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def alerted(fleet, check="missing_input"):
    alerts = [alert for alert in fleet.published["alerts"] if alert["check"] == check]
    assert all(a["kind"] == "operational" and a["subject"]["path"] in a["message"] for a in alerts)
    return {os.path.relpath(alert["subject"]["path"], fleet.root) for alert in alerts}


def advice(fleet):
    return {key: fleet.published[key] for key in ("heartbeat", "categories", "avoid", "picks")}


def paste(command):
    result = CliRunner().invoke(main, shlex.split(command)[1:], obj=load_launcher)
    assert result.exit_code == 0, result.output


@pytest.fixture
def discovered(fleet, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    fleet.transcript(script("one", FIX, cwd=str(fleet.root)), tmp_path / ".claude/projects/agent")
    fleet.run("--discover")
    return fleet


@pytest.mark.parametrize("option", ["--discover", "--transcripts=../.claude"])
def test_a_plain_run_reads_what_the_last_one_was_told_to(discovered, option):
    fleet = discovered
    fleet.append(record(0))
    fleet.run("--forget-options", option)
    assert option.partition("=")[0] in fleet.run("--force")
    assert fleet.sessions.keys() == {"one", "s000"}
    fleet.write("todo/fix.md", TASK)
    fleet.run("--tasks", "todo")
    assert fleet.sessions.keys() == {"one", "s000"}

    fleet.write("trimtab.toml", "[inputs]\ndiscover = false\ntranscripts = []\n")
    fleet.run()
    assert fleet.sessions.keys() == {"s000"}
    assert fleet.published["picks"][0]["task"] == "fix"


def test_discovered_sessions_still_steer_after_the_workspace_moves(discovered, tmp_path):
    before = discovered.root
    discovered.run("--project", before)
    moved = Fleet(before.rename(tmp_path / "moved"))
    moved.run()
    assert moved.sessions["one"]["not_steering"] is None

    later = Script("newcomer", datetime.now(UTC), "Begin.", FIX, "Done.", cwd=str(before))
    moved.transcript(later, tmp_path / ".claude/projects/agent")
    moved.cli("run", "--discover")
    aside = {name: row["not_steering"] for name, row in moved.sessions.items()}
    assert aside == {"one": None, "newcomer": "other_project"}


def test_init_saves_what_the_last_run_used(discovered):
    discovered.cli("init")
    discovered.run()
    assert set(discovered.sessions) == {"one"}

    settings = discovered.write("trimtab.toml", "# Mine.\n[steering]\nwindow = 30\n")
    discovered.run("--discover")
    discovered.cli("init")
    assert settings.read_text().startswith("# Mine.")
    assert tomllib.loads(settings.read_text())["inputs"] == {"discover": True}


def test_a_run_that_would_lose_every_session_is_held_until_restored_or_accepted(discovered):
    fleet, good = discovered, discovered.published
    printed = fleet.run("--forget-options", expect=1)
    assert printed.startswith("Held")
    assert "checks --accept lost_sessions -w" in printed
    assert fleet.json("run", "--as-of", AS_OF, expect=1)["hold"]["check"] == "lost_sessions"
    assert (fleet.published, set(fleet.sessions)) == (good, {"one"})
    paste(fleet.status["hold"]["command"])
    assert (fleet.status["state"], set(fleet.sessions)) == ("published", {"one"})

    fleet.run("--forget-options", expect=1)
    fleet.cli("checks", "--accept", "lost_sessions")
    fleet.run()
    assert fleet.published["coverage"]["sessions"] == 0


def test_a_run_that_loses_some_sessions_says_so_but_a_clock_that_hides_them_is_no_loss(fleet):
    fleet.append(record(0))
    fleet.write("notes/2026-03-02-fix.md", journal())
    fleet.run("--journals", fleet.root / "notes")
    assert "Lost" not in fleet.run("--journals", fleet.root / "notes", "--as-of", "2026-01-01")
    fleet.run("--journals", fleet.root / "notes")
    assert "Lost 1 session" in fleet.run("--forget-options")
    paste(fleet.status["warnings"][0].split("`")[1])
    assert len(fleet.sessions) == 2


def test_inputs_that_have_gone_keep_their_rows_until_they_return_or_the_loss_is_accepted(fleet):
    fleet.configure('records = ["a.jsonl", "mount/b.jsonl"]')
    fleet.write("a.jsonl", lines(*(record(n) for n in range(10))))
    fleet.write("mount/b.jsonl", lines(*(record(n, "triage", 0.2) for n in range(10, 30))))
    fleet.write("journal/2026-03-02-fix.md", journal())
    fleet.write("tasks/fix.md", TASK)
    folders = ("mount", "journal", "tasks")
    fleet.run()
    good = advice(fleet)
    assert good["avoid"] == ["triage"]

    def rename(before, after):
        for name in folders:
            (fleet.root / f"{name}{before}").rename(fleet.root / f"{name}{after}")

    rename("", ".away")
    (fleet.root / "journal").mkdir()  # What an unmounted folder leaves.
    fleet.run("--force")
    assert (advice(fleet), alerted(fleet)) == (good, {"mount/b.jsonl", "journal", "tasks"})

    rename(".away", "")
    fleet.run()
    assert (advice(fleet), alerted(fleet)) == (good, set())

    rename("", ".away")
    fleet.run()
    paste(fleet.published["alerts"][0]["action"].split("`")[1])
    fleet.run()
    assert (len(fleet.sessions), alerted(fleet)) == (10, set())
    assert not any(pick["task"] for pick in fleet.published["picks"])

    rename(".away", "")
    fleet.run()
    rename("", ".away")
    fleet.run()
    assert len(alerted(fleet)) == 3  # The acceptance was of the earlier loss.


def test_kept_rows_survive_a_move_and_a_run_that_reads_something_else(fleet, tmp_path):
    fleet.append(record(0))
    other = fleet.write("other.jsonl", lines(record(1)))
    fleet.run()
    fleet.records.unlink()
    fleet.run("--records", other)
    assert set(fleet.sessions) == {"s001"}
    moved = Fleet(fleet.root.rename(tmp_path / "moved"))
    moved.run()
    assert set(moved.sessions) == {"s001"}
    moved.run("--forget-options")
    assert set(moved.sessions) == {"s000"}
    assert alerted(moved) == {"state/sessions/session-records.jsonl"}


def test_rotated_records_stay_and_count_once(fleet):
    fleet.append(*map(record, range(4)))
    fleet.run()
    archive = fleet.records.with_name("session-records-archive-2026-03.jsonl")
    fleet.write(archive, lines(record(0), record(1)))
    fleet.write(fleet.records, lines(record(2), record(3)))
    fleet.run()
    assert (len(fleet.sessions), fleet.published["alerts"]) == (4, [])

    fleet.records.rename(fleet.root / "rotated.1")
    fleet.append(record(4))
    for options in ([], ["--force"]):
        fleet.run(*options)
        assert len(fleet.sessions) == 5
    assert alerted(fleet, "rotated_records") == {"state/sessions/session-records.jsonl"}

    fleet.write(archive, lines(record(0), record(1), record(2, model="rewritten")))
    fleet.run()
    assert (len(fleet.sessions), fleet.published["coverage"]["skipped"]) == (5, {})

    fleet.cli("checks", "--accept", "rotated_records")
    fleet.run()
    assert set(fleet.sessions) == {"s000", "s001", "s002", "s004"}


def test_a_rewrite_of_every_line_is_an_edit(fleet):
    fleet.append(*map(record, range(3)))
    fleet.run()
    fleet.write(fleet.records, lines(record(0, grade=0.4), record(1, grade=0.4)))
    fleet.run()
    assert [session["grade"] for session in fleet.sessions.values()] == [0.4, 0.4]


@pytest.mark.parametrize("was_read", [False, True])
def test_a_failed_read_is_tried_again_though_the_file_is_unchanged(fleet, monkeypatch, was_read):
    fleet.configure()
    fleet.append(record(0))
    files = {
        fleet.records,
        fleet.write("journal/2026-03-02-fix.md", journal()),
        fleet.transcript(script("one", FIX, 30)),
        fleet.write("tasks/fix.md", TASK),
    }
    if was_read:
        fleet.run()
    really_open = Path.open

    def refuse(path, *arguments, **options):
        if Path(path) in files:
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        return really_open(Path(path), *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refuse)
        patch.setattr(inventory, "open", refuse, raising=False)
        assert "Permission denied" in fleet.run("--force")
        assert fleet.published["coverage"]["graded"] == 3 * was_read
        assert len(alerted(fleet)) == 3 * was_read
        assert "Up to date" in fleet.run()
    fleet.run()
    assert (fleet.published["coverage"]["graded"], alerted(fleet)) == (3, set())
    assert "fix" in [pick["task"] for pick in fleet.published["picks"]]


def labelled(fleet):
    rows = fleet.sessions.items()
    return {id: row["category"] for id, row in rows if row["category_source"] == "label"}


def test_labels_follow_a_workspace_and_a_journal_that_move(fleet, tmp_path):
    fleet.cli("label", fleet.transcript(script("one", FIX)), "social")
    fleet.cli("label", fleet.write("journal/2026-03-02-fix.md", journal()), "research")
    fleet.configure()
    fleet.run()
    copy = Fleet(shutil.copytree(fleet.root, tmp_path / "copy"))
    (copy.root / "journal/2026-03-02-fix.md").rename(copy.root / "journal/2026-03-03-parser.md")
    expected = {"one": "social", "journal/2026-03-03-parser.md": "research"}
    copy.run()
    assert labelled(copy) == expected

    copy.write("journal/2026-03-03-parser.md", journal(work="Wrote more."))
    shutil.rmtree(fleet.root)
    copy.run("--force")
    assert (labelled(copy), copy.status["warnings"]) == (expected, [])


def test_a_label_never_passes_to_a_namesake_and_is_reported_if_it_matches_nothing(fleet):
    for day in ("02", "03", "04"):
        fleet.write(f"journal/2026-03-{day}/notes.md", journal(work=f"Fixed bug {day}."))
    for day in ("02", "03"):
        fleet.cli("label", f"journal/2026-03-{day}/notes.md", "research")
    shutil.rmtree(fleet.root / "journal/2026-03-02")
    (fleet.root / "journal/old").mkdir()
    shutil.move(fleet.root / "journal/2026-03-03", fleet.root / "journal/old")
    assert "No session matches 1 label: journal/2026-03-02/notes.md" in fleet.run()
    assert labelled(fleet) == {"journal/old/2026-03-03/notes.md": "research"}


def test_a_repository_that_has_gone_keeps_its_commits_until_the_loss_is_accepted(tmp_path):
    repo = Repo(tmp_path / "agent")
    repo.commit(0, "Work", {"a.py": "x\n" * 40, "journal/a.md": journal()})
    repo.commit(600, "More", {"b.py": "y\n" * 40}, AGENT)
    fleet = Fleet(repo.root)
    fleet.run()
    before = fleet.sessions
    shutil.rmtree(repo.root / ".git")
    assert ".git is missing" in fleet.run("--force")
    assert len(before) == 2 and fleet.sessions == before
    fleet.cli("checks", "--accept", "missing_input")
    fleet.cli("run")
    assert list(fleet.sessions) == ["journal/a.md"]
    assert not fleet.published["alerts"]
