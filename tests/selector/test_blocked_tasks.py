from datetime import timedelta

import pytest

from tests.git.builders import Repo
from tests.selector.builders import HEALTHY, NOW, did, history, task
from trimtab.acceptance import Acceptance
from trimtab.settings import Settings
from trimtab.steering.selector.advice_log import Advice
from trimtab.steering.selector.blocked_tasks import TaskEdit, hold_blocked_tasks

TASKS = [task("get-key", title="Get an API key"), task("get-key-2"), task("7")]


def stalled(*said, **fields):
    return did("code", 0.35, kind="restraint", blocked=True, blockers=said, **fields)


def held(sessions, log=(), accepted=(), now=NOW, edits=()):
    selector = Settings().selector
    tasks, alerts = hold_blocked_tasks(
        TASKS, history(sessions), log, accepted, selector, now, edits
    )
    names = [task.id for task in tasks if not task.ready]
    assert names == [alert.subject["task"] for alert in alerts]
    return names


@pytest.mark.parametrize(
    ("session", "names"),
    [
        (stalled("get-key is blocked"), ["get-key"]),
        (stalled("Blocked on tasks/get-key.md"), ["get-key"]),
        (stalled("Get an API key: waiting for the owner"), ["get-key"]),
        (stalled("Still waiting", title="Another go at get-key"), ["get-key"]),
        (stalled("get-key-2 is blocked by get-key"), ["get-key-2"]),
        (stalled("Task 7 is blocked"), ["7"]),
        (stalled("Blocked for 7 days"), []),
        (did("code", blockers=("get-key is still blocked",)), ["get-key"]),
        (did("code", blockers=("Get an API key stays first, blocked on the owner",)), ["get-key"]),
        (did("code", blockers=("get-key went well, but task 7 is blocked",)), ["7"]),
        (did("code", title="Half of get-key", blockers=("get-key is now blocked",)), []),
    ],
)
def test_the_task_that_is_held_is_the_one_reported(session, names):
    assert held([session] * 3) == names


def test_a_session_that_names_no_task_speaks_of_the_one_it_claimed():
    log = [Advice(NOW, NOW, "code", "get-key", f"s{n}") for n in range(3)]
    assert held([stalled()] * 3, log) == ["get-key"]


def test_a_hold_ends_with_progress_with_the_owners_word_or_with_time():
    reports = [stalled("get-key is blocked")] * 3
    assert held(reports[:2]) == []
    assert held(reports + HEALTHY) == ["get-key"]
    assert held([*reports, did("code", title="Began get-key")]) == []
    assert held(reports, accepted=[Acceptance("blocked_task", {"task": "get-key"}, NOW, NOW)]) == []
    assert held(reports, now=NOW + timedelta(days=7)) == []


def test_a_commit_to_its_file_frees_a_task_unless_it_only_notes_the_blocker():
    reports = [stalled("get-key is blocked", commit_ids=("note",))] * 3
    assert held(reports, edits=[TaskEdit("get-key", "answer", NOW)]) == []
    assert held(reports, edits=[TaskEdit("get-key", "note", NOW)]) == ["get-key"]
    assert held(reports, edits=[TaskEdit("get-key", "old", NOW - timedelta(1))]) == ["get-key"]
    assert held(reports, edits=[TaskEdit("7", "answer", NOW)]) == ["get-key"]


def test_next_steps_hold_a_task_until_its_owner_commits_an_answer(fleet):
    repo, page = Repo(fleet.root), "---\nstate: active\n---\n# Get an API key\n"
    repo.git("init", "-qb", "main")
    repo.commit(-10_000, "Add a task", {"tasks/get-key.md": page})
    for day in (26, 27, 28):
        said = f"Fixed bug #{day}.\n\n## Next steps\n\n1. Get an API key (blocked on the owner)"
        fleet.write(f"journal/2026-02-{day}.md", f"# Run {day}\n\n{said}\n")
    repo.commit(0, "Say where the key is", {"tasks/get-key.md": f"{page}It is in the vault.\n"})
    assert "get-key needs its owner" in fleet.cli("run", "--as-of", "2026-03-01T12:00Z").stdout
    clock = ("--as-of", "2026-03-02T12:00Z")
    fleet.cli("run", *clock)
    answer = fleet.json("next", *clock)
    assert (answer["pick"]["task"], answer["recurring_problem"]) == ("get-key", None)


def test_a_fleet_stuck_on_one_task_is_called_idle_and_stopped_until_its_owner_answers(fleet):
    fleet.write("tasks/get-key.md", "---\nstate: active\n---\n# Get an API key\n")
    for day in range(1, 6):
        said = "I opened get-key. It is still blocked on the vendor. Nothing to do."
        fleet.write(f"journal/2026-02-0{day}.md", f"# Run {day}\n\n{said}\n")
    clock = ("--as-of", "2026-02-07T00:00Z")
    for result in (fleet.cli("run", *clock), fleet.cli("next", "--should-run", *clock, expect=1)):
        assert "get-key needs its owner" in result.stdout
        assert "idle" in result.stdout
        assert "healthy" not in result.stdout
    assert "The agents are idle" in (fleet.state.root / "report.html").read_text()

    fleet.cli("checks", "--accept", "blocked_task")
    fleet.cli("run", *clock)
    assert fleet.json("next", *clock)["pick"]["task"] == "get-key"
