"""An agent under a person's name, with no counter, schedule or journal, but with a task list."""

import pytest

from tests.git.builders import PERSON
from tests.git.test_boundaries import code, sizes, words

ALL_HOURS = [0, 2.2, 5.9, 13.1, 16.5, 27, 33.4, 43.3, 46.1, 58.7]
"""Hours with long pauses and no rhythm, which between them leave no time of day for sleep."""
DAYTIME = [0, 2.2, 5.9, 9.1, 11.5, 27, 33.4, 35.3, 49.1, 58.7]


def work(repo, hours, notes=None, first=0):
    for n, hour in enumerate(hours, first):
        files = code(n) | ({notes: f"{words(n)}\n"} if notes else {})
        repo.commit(60 * hour, words(n), files, PERSON)


@pytest.mark.parametrize(
    ("hours", "notes", "sessions"),
    [
        (ALL_HOURS, "state/queue.json", 10),
        (DAYTIME, "TODO.md", 0),
        (ALL_HOURS, "CHANGELOG.md", 0),
    ],
)
def test_it_takes_both_a_task_list_and_work_at_all_hours(repo, hours, notes, sessions):
    repo.commit(-20000, "Begin", "CLAUDE.md", PERSON)
    work(repo, hours, notes)
    assert len(repo.read()) == sessions
    assert "unexplained" not in repo.left_out


def test_the_task_list_may_follow_in_a_commit_of_its_own(repo):
    repo.commit(-20000, "Begin", "AGENTS.md", PERSON)
    for n, hour in enumerate(ALL_HOURS):
        repo.commit(60 * hour, words(n), code(n), PERSON)
        repo.commit(60 * hour + 1, words(n + 20), "TASKS.md", PERSON)
    assert sizes(repo) == [2] * 10


def test_a_person_who_only_edits_a_list_at_all_hours_is_no_agent(repo):
    repo.commit(-20000, "Begin", "AGENTS.md", PERSON)
    for n, hour in enumerate(ALL_HOURS):
        repo.commit(60 * hour, words(n), "TODO.md", PERSON)
    assert repo.read() == {}


@pytest.mark.parametrize(
    ("days_later", "notes", "sessions", "left_out"),
    [
        (12, "TASKS.md", 16, {"person": 1}),
        (12, None, 6, {"person": 1, "unexplained": 10}),
        (60, "TASKS.md", 6, {"person": 11}),
    ],
)
def test_an_agent_that_stops_numbering_its_runs_is_not_at_once_taken_for_a_person(
    repo, days_later, notes, sessions, left_out
):
    repo.commit(-20000, "Begin", "AGENTS.md", PERSON)
    for n in range(6):
        repo.commit(100 * n, f"cycle {n}: {words(n)}", code(n), PERSON)
    work(repo, [24 * days_later + hour for hour in DAYTIME], notes, first=6)
    assert (len(repo.read()), repo.left_out) == (sessions, left_out)
