import json
from datetime import timedelta

import pytest

from tests.fleet import Fleet
from tests.git.builders import at
from trimtab.inputs.tasks import stories
from trimtab.inputs.tasks.neglect import WorkSince, hold_neglected
from trimtab.inputs.tasks.task import Task


@pytest.mark.parametrize(
    ("system", "commits", "days", "ready"),
    [
        (stories.NAME, 31, 3, False),
        (stories.NAME, 30, 90, True),
        (stories.NAME, 200, 1, True),
        ("beads", 200, 90, True),
    ],
)
def test_only_a_story_list_that_days_of_work_have_passed_by_is_held(system, commits, days, ready):
    tasks = [Task(name, ready=True, system=system, file="list") for name in "ab"]
    held = hold_neglected(tasks, lambda _: WorkSince(commits, timedelta(days)))
    assert [task.ready for task in held] == [ready, ready]
    assert sum(task.problem is not None for task in held) == (not ready)


def test_a_neglected_list_is_offered_again_once_it_is_updated(repo):
    listed = json.dumps([{"id": "US-1", "title": "Log in", "passes": False}])
    repo.commit(0, "Plan", {"prd.json": listed})
    for n in range(1, 32):
        repo.commit(200 * n, "Work", "a.py")
    repo.commit(9000, "Review the plan", {"prd.json": listed + "\n"})
    fleet = Fleet(repo.root)
    before = fleet.cli("run", "--as-of", at(8000).isoformat()).stdout
    assert "its list has not changed in 31 commits" in before
    clock = ("--as-of", at(9000).isoformat())
    fleet.cli("run", *clock)
    assert fleet.json("next", *clock)["pick"]["task"] == "US-1"
