"""What no input could give again survives, and stays with its session."""

import json
import shutil

import duckdb
import pytest

from tests.fleet import FIX, Fleet, journal, record, script
from tests.git.builders import AGENT, Repo
from tests.judge.server import JudgeServer
from trimtab.grading.ratings import read_ratings

STORY = (
    "Traced the crash on empty input to the tokenizer, which read past the end of its buffer. "
    "Added a bounds check and a regression test, and ran the whole suite."
)
HARSHER = "[grading]\nladder = [[0, 0.56], [9, 0.6]]\ntop_rung = [12, 0.62]\n"


def git_clean(fleet):
    Repo(fleet.root).git("clean", "-fdxq")
    assert not fleet.state.root.exists()


def delete_the_warehouse(fleet):
    fleet.state.warehouse.unlink()


def damage_the_warehouse(fleet):
    fleet.state.warehouse.write_bytes(b"not a database" * 1000)


def rated(fleet):
    return {name: row["rating"] for name, row in fleet.sessions.items() if row["rating"]}


@pytest.mark.parametrize("lose", [git_clean, delete_the_warehouse, damage_the_warehouse])
def test_ratings_labels_verdicts_and_deleted_inputs_survive(fleet, repo, tmp_path, lose):
    with JudgeServer() as server:
        fleet.write("trimtab.toml", server.toml())
        fleet.cli("trust", "--yes")
        repo.commit(0, "Add settings", {"trimtab.toml": server.toml()})
        logs = [
            fleet.transcript(script(n, FIX, prompt=f"Fix {n}."), tmp_path / "logs") for n in "ab"
        ]
        fleet.append(record(5))
        fleet.run("--transcripts", tmp_path / "logs")
        fleet.cli("rate", "a", "churn")
        fleet.cli("label", "b", "research")
        advice = fleet.cli("next").output
        logs[0].unlink()  # Since the last run, so that no run has seen it go.
        lose(fleet)

        assert fleet.cli("next").output == advice
        fleet.run()
        assert len(server.requests) == 2
    a, b, _ = (fleet.sessions[name] for name in ("a", "b", "s005"))
    assert (a["rating"], a["tool_calls"], b["category"]) == ("churn", len(FIX), "research")
    assert a["judge_score"] == b["judge_score"] == 0.8
    alerts = {alert["check"] for alert in fleet.published["alerts"]}
    assert ("warehouse_rebuilt" in alerts) == (lose is damage_the_warehouse)


def test_a_rating_given_after_a_clean_joins_the_earlier_ones(fleet, repo):
    pages = {f"journal/2026-03-0{day}.md": journal(f"Fix bug {day}") for day in (2, 3)}
    repo.commit(0, "Add journals", pages)
    for page in pages:
        fleet.cli("rate", page, "high")
        git_clean(fleet)
    fleet.run()
    assert rated(fleet) == dict.fromkeys(pages, "high")


def test_a_damaged_copy_is_written_again_and_costs_only_its_table(fleet):
    fleet.configure()
    log = fleet.transcript(script("one", FIX))
    fleet.append(record(9))
    fleet.run()
    log.unlink()
    copy = fleet.state.kept / "transcripts.parquet"
    copy.write_bytes(b"PAR1")
    fleet.run()
    assert duckdb.read_parquet(str(copy)).shape[0] == 1

    copy.write_bytes(b"PAR1")
    delete_the_warehouse(fleet)
    assert "could not be recovered" in fleet.run()
    assert fleet.sessions.keys() == {"s009"}


def other_digests(fleet):
    with duckdb.connect(fleet.state.warehouse) as warehouse:
        warehouse.execute("UPDATE accepted_grades SET source = source // 2")


def copy_the_logs(fleet):
    (fleet.root / "transcripts").rename(fleet.root / "old")
    shutil.copytree(fleet.root / "old", fleet.root / "transcripts", copy_function=shutil.copy)


@pytest.mark.parametrize("upset", [other_digests, copy_the_logs, delete_the_warehouse])
def test_a_changed_grader_is_compared_whatever_else_has_happened(fleet, upset):
    fleet.configure()
    for n in range(3):
        fleet.transcript(script(f"fix{n}", FIX, n, prompt=f"Fix bug {n}."))
    fleet.run()
    upset(fleet)
    fleet.configure(HARSHER)
    fleet.run(expect=1)
    [check] = [c for c in fleet.status["checks"] if c["name"] == "regrade_shift"]
    assert (check["passed"], check["figures"]["sessions"]) == (False, 3)


def test_a_changed_grader_is_held_if_the_accepted_grades_are_lost(fleet):
    fleet.write("journal/2026-03-02.md", journal())
    fleet.run()
    delete_the_warehouse(fleet)
    (fleet.state.kept / "accepted_grades.parquet").write_text("damaged")
    fleet.write("trimtab.toml", HARSHER)
    assert "regrade_shift" in fleet.run(expect=1)


def test_the_first_command_after_an_upgrade_makes_the_copy(fleet, repo):
    fleet.write(fleet.state.ratings, '{"target": "a", "value": "high"}\n')
    fleet.cli("next")
    git_clean(fleet)
    assert read_ratings(fleet.state) == {"a": "high"}


def test_a_changed_grader_that_cannot_be_compared_has_not_passed(fleet):
    first = fleet.write("journal/2026-03-02.md", journal())
    fleet.run()
    [check] = [c for c in fleet.status["checks"] if c["name"] == "regrade_shift"]
    assert (check["applicable"], check["figures"]["sessions"]) == (False, 0)
    first.unlink()
    fleet.write("journal/2026-03-03.md", journal("Write the manual"))
    fleet.write("trimtab.toml", HARSHER)
    assert "only 0 sessions can be compared" in fleet.run(expect=1)
    fleet.cli("regrade", "--accept")
    assert fleet.status["state"] == "published"


def test_a_rating_and_a_label_follow_a_rename_with_an_edit_and_then_a_rebuild(fleet):
    old = fleet.write("journal/2026-03-02-fix.md", journal(work=STORY))
    fleet.write("journal/2026-03-02-other.md", journal(work=STORY + " Again."))
    fleet.run()
    fleet.cli("rate", old, "churn")
    fleet.cli("label", old, "research")
    old.unlink()
    delete_the_warehouse(fleet)
    new = fleet.write("journal/2026-03-02-crash.md", journal(work=STORY.replace("whole", "full")))
    for _ in range(2):
        fleet.run()
        assert rated(fleet) == {"journal/2026-03-02-crash.md": "churn"}
        assert fleet.sessions["journal/2026-03-02-crash.md"]["category"] == "research"
        delete_the_warehouse(fleet)

    new.unlink()
    fleet.write("journal/old/2026-03-02.md", journal("Fix a crash", STORY))
    fleet.run()
    assert rated(fleet) == {"journal/old/2026-03-02.md": "churn"}


@pytest.mark.parametrize(
    ("work", "day", "follows"),
    [(STORY + " Done.", 3, True), ("Moved the exporter to a thread of its own.", 2, False)],
)
def test_wording_decides_whether_a_new_entry_is_the_old_one(fleet, work, day, follows):
    old = fleet.write("journal/2026-03-02-morning.md", journal(work=STORY))
    fleet.run()
    fleet.cli("rate", old, "failed")
    old.unlink()
    fleet.write(f"journal/2026-03-0{day}-evening.md", journal(work=work))
    fleet.run()
    assert bool(rated(fleet)) == follows


def test_a_rating_does_not_pass_to_the_next_days_routine_entry(fleet):
    for day in (1, 2):
        fleet.write(f"journal/2026-03-0{day}.md", journal(f"Day {day}", STORY))
    fleet.run()
    fleet.cli("rate", "journal/2026-03-01.md", "failed")
    (fleet.root / "journal/2026-03-01.md").unlink()
    fleet.write("journal/2026-03-03.md", journal("Day 3", STORY))
    fleet.run()
    assert rated(fleet) == {}


def test_a_rating_follows_a_heading_but_not_the_next_entry_of_a_rolling_log(fleet):
    def log(*headings):
        fleet.write("JOURNAL.md", "".join(f"## {title}\n\n{STORY}\n\n" for title in headings))
        fleet.run("--journals", "JOURNAL.md")

    log("2026-03-02 09:00 Fix teh crash", "2026-03-02 10:00 Fix the crash")
    fleet.cli("rate", min(fleet.sessions), "churn")
    log("2026-03-02 09:00 Fix a crash", "2026-03-02 10:00 Fix the crash")
    assert rated(fleet) == {min(fleet.sessions): "churn"}
    log("2026-03-02 10:00 Fix the crash", "2026-03-02 11:00 Fix a crash")
    assert rated(fleet) == {}


def test_a_rating_follows_an_amended_commit_but_not_other_work(fleet, repo, tmp_path):
    repo.commit(0, "Begin", "README.md")
    repo.commit(100, "Fix the parsr", {"parser.py": "x\n" * 40}, AGENT)
    fleet.run()
    [first] = fleet.sessions
    fleet.cli("rate", first, "churn")

    repo.git("commit", "-q", "--amend", "-m", "Accept empty input")
    fleet.run()
    assert list(rated(fleet).values()) == ["churn"] and first not in fleet.sessions
    assert fleet.result() == fleet.rebuilt_result(tmp_path / "rebuilt")

    repo.git("commit", "-q", "--amend", "-m", "Allow it", "--date=2026-03-02T15:00:00Z")
    fleet.run()
    assert list(rated(fleet).values()) == ["churn"]

    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.commit(900, "Allow it again", {"parser.py": "y\n" * 9}, AGENT)
    assert "No session matches 1 rating" in fleet.run()


def test_a_rating_follows_a_record_that_has_no_id(fleet):
    fleet.append(record(0, session_id=None), record(1, session_id=None))
    fleet.run()
    fleet.cli("rate", list(fleet.sessions)[-1], "churn")
    rows = [record(0, session_id=None, model="added"), record(1, session_id=None)]
    fleet.write(fleet.records, "".join(json.dumps(row) + "\n" for row in rows))
    fleet.run()
    assert [row["model"] for row in fleet.sessions.values() if row["rating"]] == ["added"]


def test_the_copy_comes_along_when_the_repository_moves(fleet, repo, tmp_path):
    repo.commit(0, "Add a journal", {"journal/2026-03-02.md": journal()})
    fleet.cli("rate", "journal/2026-03-02.md", "high")
    moved = Fleet(shutil.copytree(fleet.root, tmp_path / "moved"))
    moved.cli("rate", "journal/2026-03-02.md", "churn")
    git_clean(moved)
    moved.run()
    assert rated(moved) == {"journal/2026-03-02.md": "churn"}


def test_grades_left_by_one_grader_are_not_held_against_the_next(fleet):
    fleet.configure()
    for n in range(3):
        fleet.transcript(script(f"fix{n}", FIX, n, prompt=f"Fix bug {n}."))
    fleet.run()
    fleet.configure(HARSHER)
    fleet.run(expect=1)
    fleet.configure("[grading]\nsolid_output = 0.51")
    fleet.run("--transcripts", fleet.write("empty.jsonl", ""), expect=1)
    assert (fleet.status["hold"]["check"], fleet.status["regrade"]) == ("lost_sessions", [])
    fleet.run("--forget-options")
    assert fleet.status["state"] == "published"
