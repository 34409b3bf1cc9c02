"""The problems and tasks that the owner never wants to see again."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from trimtab.inputs.tasks.task import CLOSED, Task
from trimtab.inputs.tasks.written.likeness import Titles, is_same_work
from trimtab.insights.problem import Problem
from trimtab.insights.recurring.grouping import Wording, similarity, wording
from trimtab.state import StateDir, append_log
from trimtab.typed_logs import read_log_as

SAME_WORDING = 0.7

Kind = Literal["problem", "task"]


class Dismissal(BaseModel):
    id: str
    kind: Kind
    title: str
    time: AwareDatetime
    file: str = ""
    """For a task, the file that it is written in, relative to the workspace."""
    is_undone: bool = False


def read_dismissals(state: StateDir, kind: Kind | None = None) -> list[Dismissal]:
    """The dismissals that have not been undone, oldest first."""
    latest = {(it.kind, it.id): it for it in read_log_as(Dismissal, state.dismissals)}
    return [it for it in latest.values() if not it.is_undone and kind in (None, it.kind)]


def record_dismissals(state: StateDir, dismissals: Iterable[Dismissal]) -> None:
    append_log(state.dismissals, (dismissal.model_dump(mode="json") for dismissal in dismissals))


def dismissed_problems(problems: Sequence[Problem], dismissals: Sequence[Dismissal]) -> set[str]:
    """The ids of the dismissed problems, and of any problem with very similar wording.

    A problem's id depends on its title, which quotes wording that can change from run to run.
    """

    def quoted_in(title: str) -> Wording:
        return wording(title.partition(": ")[2])

    def is_like(problem: Problem, said: Wording) -> bool:
        own = quoted_in(problem.title), *(wording(quote.text) for quote in problem.quotes)
        return any(similarity(words, said) >= SAME_WORDING for words in own)

    titles = [quoted_in(dismissal.title) for dismissal in dismissals]
    alike = {it.id for it in problems if any(is_like(it, said) for said in titles if len(said) > 1)}
    return alike | {dismissal.id for dismissal in dismissals}


def close_dismissed(tasks: Sequence[Task], dismissals: Sequence[Dismissal]) -> list[Task]:
    """The tasks, with the dismissed ones cancelled.

    An id alone is not enough: another list may reuse it, and a task may return under a new id.
    """
    by_id, ids = {task.id: task for task in tasks}, set()
    titles: Titles[Task] = Titles((task.title, task) for task in tasks if dismissals)
    for dismissal in dismissals:
        task = by_id.get(dismissal.id)
        if task and (
            task.file.endswith(dismissal.file) or is_same_work(task.title, dismissal.title)
        ):
            ids.add(task.id)
        else:
            ids.update(task.id for task in titles.like(dismissal.title))

    def closed(task: Task) -> Task:
        why = "dismissed by the owner"
        return replace(
            task, state="cancelled", ready=False, blocked_by=why, wait_until=None, needs="agent"
        )

    return [closed(it) if it.id in ids and it.state not in CLOSED else it for it in tasks]
