from dataclasses import replace

from tests.fleet import START
from tests.review.builders import REFUSED, problem, work
from trimtab.inputs.tasks.task import Task
from trimtab.insights.dismissals import Dismissal, close_dismissed


def test_any_problem_or_task_can_be_dismissed_for_good_listed_and_brought_back(harbour):
    fleet, blocker = harbour.fleet, "Blocked: waiting for the owner to approve the ferry account."
    for day in (5, 6, 7):
        harbour.session(day, f"Ferry {'abc'[day - 5]}", blocker, {"TODO.md": "- [ ] Paint it\n"})
    harbour.run(8)
    harbour.review(problems=[problem()], open_work=[work()])
    problems, tasks = fleet.json("problems"), fleet.json("tasks")
    assert (
        {it["found_by"] for it in problems} == {it["found_by"] for it in tasks} == {"rule", "model"}
    )
    ids = [it["id"] for it in problems + tasks]
    fleet.cli("dismiss", *ids)
    assert fleet.json("problems") == []

    again = [problem("Nothing ships", f"In run 5 {REFUSED}"), problem("Nobody answers", blocker)]
    harbour.review(problems=again, open_work=[work("Get a new TLS cert")])
    assert "the owner has dismissed it" in harbour.prompts[-1]
    harbour.run(8, "--force")
    assert fleet.json("problems") == fleet.json("problems", "--stopped") == []
    assert {it["reason"] for it in fleet.json("tasks")} == {"dismissed by the owner"}
    assert not any(pick["task"] for pick in fleet.published["picks"])
    assert [it["id"] for it in fleet.json("dismiss", "--list")] == ids

    fleet.cli("dismiss", "--undo", *ids)
    assert {it["id"] for it in fleet.json("problems") + fleet.json("tasks")} == set(ids)
    assert "Nothing has been dismissed" in fleet.cli("dismiss", "--list").output


def test_an_unknown_id_dismisses_nothing(fleet):
    fleet.write("tasks/paint.md", "---\nstate: todo\n---\n# Paint the door\n")
    assert "has the id 'pain'" in fleet.cli("dismiss", "paint", "pain", expect=2).output
    assert "dismiss --list" in fleet.cli("dismiss", "--undo", "paint", expect=2).output
    fleet.cli("dismiss", expect=2)
    assert fleet.json("dismiss", "--list") == []


def test_a_dismissal_follows_the_work_and_not_an_id_that_another_list_uses():
    task = Task("US-1", "Paint the lighthouse door", ready=True, file="/w/old/prd.json")
    dismissal = Dismissal(
        id=task.id, kind="task", title=task.title, time=START, file="old/prd.json"
    )
    other = replace(task, title="Chart the reef", file="/w/new/prd.json")
    moved = replace(task, id="paint", file="/w/TODO.md")
    assert [it.ready for it in close_dismissed([other, moved], [dismissal])] == [True, False]
