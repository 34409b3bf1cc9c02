"""Every recent commit is accounted for, and no verdict rests on a small part of the work."""

import json
import random

import pytest

from tests.fleet import journal, record
from tests.git.builders import AGENT, PERSON, Repo
from tests.git.test_boundaries import code, words

STRANGER = "night-shift[bot] <night@example.com>"


@pytest.fixture
def repo(fleet):
    made = Repo(fleet.root)
    made.git("init", "-qb", "main")
    return made


def test_each_commit_of_the_last_week_is_in_a_session_or_has_a_reason(fleet, repo):
    repo.commit(-9000, "Long ago", "old.py", PERSON)
    repo.commit(0, "By hand", "a.py", PERSON)
    repo.commit(1, "Bump a library", "a.lock", "dependabot[bot] <bot@example.com>")
    repo.git("checkout", "-qb", "work")
    repo.commit(100, words(1), code(1), AGENT)
    repo.commit(101, words(2), code(2), AGENT)
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "work", minute=200)
    repo.git("commit", "-q", "--allow-empty", "-m", "Nothing", minute=300)
    printed = fleet.run()
    coverage = fleet.published["coverage"]
    assert coverage["recent_commits"] == 6
    assert coverage["recent_commits_left_out"] == {
        "automatic": 1,
        "empty": 1,
        "merge": 1,
        "person": 1,
    }
    assert "6 in the last 7 days: 2 in sessions, 1 by scripts" in printed


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["git_authors", "git_people"])
def test_there_is_no_verdict_until_the_owner_explains_most_of_the_work(fleet, repo, setting):
    fleet.append(*(record(n) for n in range(12)))
    for n, minute in enumerate(sorted(random.Random(1).sample(range(1500, 2100), 20))):
        repo.commit(minute, words(n), code(n), STRANGER)
    warning = "20 commits of the last 7 days are in no session"
    for printed in (fleet.run(), fleet.cli("heartbeat").output, fleet.cli("next").output):
        assert warning in " ".join(printed.splitlines()[:2])
        assert "git_authors" in printed
        assert "healthy" not in printed.partition("category")[0]
    assert warning in fleet.state.report.read_text()
    assert fleet.published["heartbeat"]["status"] == "insufficient_data"

    fleet.write("trimtab.toml", f'[inputs]\n{setting} = "night-shift[bot]"\n')
    assert warning not in fleet.run()
    assert fleet.published["heartbeat"]["status"] != "insufficient_data"


def test_a_dated_title_gives_way_to_the_subject_of_the_main_commit(fleet, repo):
    page = journal("Journal Entry: 2026-03-02").partition("## Deliverables")[0]
    repo.commit(0, "fix: accept empty input", {"src/parse.py": "x = 1\n"})
    repo.commit(2, "Update journal", {"journal/2026-03-02.md": page})
    fleet.run()
    [session] = fleet.sessions.values()
    assert session["title"] == "fix: accept empty input"
    assert session["commit_subjects"] == ["fix: accept empty input", "Update journal"]


@pytest.mark.slow
def test_each_job_that_adds_to_a_days_page_is_a_session_with_its_own_words(fleet, repo, tmp_path):
    repo.commit(-9000, "Begin", "AGENTS.md", PERSON)
    for day in range(5):
        page = ""
        for turn, job in enumerate(["scout", "writer", "editor"]):
            page += f"{words(3 * day + turn)} and tell the owner.\n\n"
            files = {f"journal/2026-03-0{day + 2}.md": page}
            repo.commit(1440 * day + 200 * turn, f"{job}: 2026-03-0{day + 2}", files, PERSON)
        if day == 2:
            fleet.run()
    fleet.run()
    sessions = sorted(fleet.sessions.values(), key=lambda session: session["time"])
    assert [it["agent"] for it in sessions] == ["scout", "writer", "editor"] * 5
    assert [it["title"] for it in sessions] == [
        f"{words(n)} and tell the owner." for n in range(15)
    ]
    assert not any("100% of it repeats" in why for it in sessions for why in it["grade_reasons"])
    assert fleet.result() == fleet.rebuilt_result(tmp_path / "rebuilt")


def test_a_journal_that_only_explains_is_of_code_if_git_shows_a_fix(fleet, repo):
    story = "The buffer kept a stale score, since the header helper held on to the label. " * 2
    repo.commit(0, "Handle empty pages", {"src/parse.py": "x = 1\ny = 2\n"})
    repo.commit(2, "Update journal", {"journal/2026-03-02.md": f"# 2026-03-02\n\n{story}"})
    fleet.run()
    assert [session["category"] for session in fleet.sessions.values()] == ["code"]


def test_a_row_of_a_log_and_the_commit_that_added_it_are_one_session(repo):
    log = ""
    for n in range(4):
        log += json.dumps({"ts": f"2026-03-02T0{n}:00:00Z", "summary": words(n)}) + "\n"
        repo.commit(100 * n, words(n), code(n) | {"runs.jsonl": log}, AGENT)
    assert repo.subjects(records=["runs.jsonl"]) == [[words(n)] for n in range(4)]


@pytest.mark.slow
def test_ratings_and_labels_stay_when_commits_are_split_anew_or_their_loss_is_told(fleet, repo):
    for n in range(4):
        repo.commit(9 * n, f"cycle {n}: {words(n)}", code(n), AGENT)
    repo.commit(500, words(9), code(9), STRANGER)
    fleet.write("trimtab.toml", '[inputs]\ngit_authors = "night-shift[bot]"\n')
    fleet.run()
    block, strangers = sorted(fleet.sessions)
    for session in (block, strangers):
        fleet.cli("rate", session, "high")
    fleet.cli("label", block, "research")
    repo.commit(40, f"cycle 4: {words(4)}", code(4), AGENT)
    fleet.write("trimtab.toml", "")
    assert f"No session matches 1 rating: {strangers}" in fleet.run()
    assert len(fleet.sessions) == 5
    assert (fleet.sessions[block]["rating"], fleet.sessions[block]["category"]) == (
        "high",
        "research",
    )


@pytest.mark.slow
def test_many_sessions_of_commits_do_not_make_a_repeated_journal_look_new(fleet, repo, tmp_path):
    for day in (1, 6):
        fleet.write(f"journal/2026-03-0{day}.md", journal())
    for n in range(60):
        repo.commit(40 * n, words(n), code(n), AGENT)
        if n == 55:
            fleet.run()
    fleet.run()
    reasons = fleet.sessions["journal/2026-03-06.md"]["grade_reasons"]
    assert any("most of all journal/2026-03-01.md" in reason for reason in reasons)
    assert fleet.result() == fleet.rebuilt_result(tmp_path / "rebuilt")
