"""Finds the work that a recurring problem is blocking, so that no session is sent to it.

A *lane* is a category of work.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import takewhile

from trimtab.acceptance import Acceptance
from trimtab.core.session import Session
from trimtab.core.taxonomy import NOT_LANES
from trimtab.inputs.tasks.task import Task
from trimtab.insights.problem import OBSTACLES, Problem
from trimtab.insights.recurring.grouping import SHARED_WORDS, wording
from trimtab.recommendation import Alert, Blocker
from trimtab.settings.selector import SelectorSettings
from trimtab.steering.selector.blocked_tasks import TaskNames
from trimtab.steering.selector.briefing import BLOCKED_WORK
from trimtab.steering.selector.friction import had_no_output, newest_first
from trimtab.steering.selector.wording import blocker_text


def find_blocked_work(
    problems: Sequence[Problem],
    sessions: Sequence[Session],
    tasks: Sequence[Task],
    settings: SelectorSettings,
    now: datetime,
    accepted: Sequence[Acceptance] = (),
) -> list[Blocker]:
    """A `Blocker` for each problem that is blocking some category or task now.

    `problems` are the current ones, worst first. `sessions` are oldest first.
    """
    history = list(newest_first(sessions))
    cleared = [answer.until for answer in accepted if answer.check == BLOCKED_WORK]
    since = {s.id for s in history if all(s.time > time for time in cleared)}
    found = (
        _blocker(problem, since.intersection(problem.session_ids), history, tasks, settings)
        for problem in problems
        if problem.kind in OBSTACLES
    )
    return [blocker for blocker in found if blocker and now < blocker.until]


def blocker_alert(blocker: Blocker) -> Alert:
    return Alert(
        kind="operational",
        check=BLOCKED_WORK,
        message=blocker_text(blocker.model_dump()),
        action=f"{blocker.action} Once it is cleared: `trimtab checks --accept {BLOCKED_WORK}`. "
        f"Otherwise the work is offered again by {blocker.until:%Y-%m-%d}.",
        session_ids=blocker.session_ids,
        session_count=len(blocker.session_ids),
        last_seen=blocker.last_seen,
    )


def _blocker(
    problem: Problem,
    met: set[str],
    history: Sequence[Session],
    tasks: Sequence[Task],
    settings: SelectorSettings,
) -> Blocker | None:
    """The categories and tasks that the problem blocks, or None.

    Work is grouped by category or by title. A group is blocked if its newest sessions all hit the
    problem (their ids are in `met`) and produced nothing.
    """
    fewest = settings.blocked_after
    stopped = [s for s in history if s.id in met and had_no_output(s)]
    if len(stopped) < fewest:
        return None
    said = (text for session in stopped[:fewest] for text in (session.title, *session.blockers))
    named = {*problem.tasks, *TaskNames(tasks).called_blocked(list(said))}
    if named and problem.kind == "blocker":
        return None  # `hold_blocked_tasks` blocks and unblocks those tasks instead.
    ids = {session.id for session in stopped}

    def is_stopped(work: Sequence[Session]) -> bool:
        return len(list(takewhile(lambda session: session.id in ids, work))) >= fewest

    lanes = [
        lane
        for lane in sorted({session.category for session in stopped} - NOT_LANES)
        # A problem with particular tasks is no evidence that their whole category is blocked.
        if not named and is_stopped([session for session in history if session.category == lane])
    ]
    subject = _subject(stopped[:fewest], [s for s in history if s.id not in ids])
    alike = [session for session in history if subject and subject <= wording(session.title)]
    subject = subject if is_stopped(alike) else frozenset()

    def would_stop(task: Task) -> bool:
        words = wording(task.title)
        if len(words & wording(problem.title) - subject) >= SHARED_WORDS:
            return False  # The task is about the problem itself, and may be the fix.
        in_lane = task.category in lanes and not task.category_assumed
        if not subject:
            return in_lane
        return bool(subject & words) if in_lane else len(subject & words) >= SHARED_WORDS

    held = [task.id for task in tasks if task.ready and (task.id in named or would_stop(task))]
    if not (lanes or held):
        return None
    return Blocker(
        title=problem.title,
        action=problem.action,
        session_ids=[session.id for session in reversed(stopped)],
        last_seen=stopped[0].time,
        until=stopped[0].time + timedelta(settings.blocked_retry_days),
        categories=lanes,
        tasks=held,
    )


def _subject(stopped: Sequence[Session], others: Sequence[Session]) -> frozenset[str]:
    """The words that all the stopped sessions' titles share, and that set them apart.

    A word is dropped if half the other titles have it, or a productive session has used it since.
    """
    shared = frozenset.intersection(*(wording(session.title) for session in stopped))
    meanwhile = (s for s in others if s.time >= stopped[-1].time and not had_no_output(s))
    shared = shared.difference(*(wording(session.title) for session in meanwhile))
    titles = [wording(session.title) for session in others]
    return frozenset(w for w in shared if 2 * sum(w in title for title in titles) < len(titles))
