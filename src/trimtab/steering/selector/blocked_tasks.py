"""Stops suggesting a task that sessions keep reporting as blocked, whatever its file says."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from trimtab.acceptance import Acceptance
from trimtab.core.session import Session
from trimtab.core.text import one_line, plural
from trimtab.inputs.journals.blockers import stopped_clauses, without_cause
from trimtab.inputs.tasks.task import Task
from trimtab.recommendation import Alert
from trimtab.settings.selector import SelectorSettings
from trimtab.steering.selector.advice_log import Advice
from trimtab.steering.selector.friction import came_up_empty

CHECK = "blocked_task"
_SESSIONS_READ = 500


class TaskEdit(NamedTuple):
    """A commit to a file that contains this task and no other."""

    task: str
    commit: str
    time: datetime


def hold_blocked_tasks(
    tasks: Sequence[Task],
    sessions: Sequence[Session],
    advice_log: Sequence[Advice],
    accepted: Sequence[Acceptance],
    settings: SelectorSettings,
    now: datetime,
    edits: Sequence[TaskEdit] = (),
) -> tuple[list[Task], list[Alert]]:
    """Return the tasks, with repeatedly blocked ones marked not ready, and an alert for each."""
    if not any(session.blockers or session.blocked for session in sessions):
        return list(tasks), []
    claimed = {row.claim: row.task for row in advice_log if row.claim and row.task}
    # A blocked session's edit to the task's file only notes the blocker, and does not clear it.
    notes = {commit for session in sessions if session.blockers for commit in session.commit_ids}
    names, held, alerts = TaskNames([task for task in tasks if task.ready]), {}, []
    for name, reports in _reports(names, sessions[-_SESSIONS_READ:], claimed).items():
        settled = [a.until for a in accepted if a.concerns(CHECK, {"task": name})]
        settled += [e.time for e in edits if e.task == name and e.commit not in notes]
        reports = [report for report in reports if all(report.time > time for time in settled)]
        if len(reports) < settings.blocked_after:
            continue
        if (retry := reports[-1].time + timedelta(settings.blocked_retry_days)) > now:
            held[name] = (f"{plural(len(reports), 'session')} reported it blocked", retry)
            alerts.append(_alert(name, reports, retry, names))
    return [_held(task, *held[task.id]) if task.id in held else task for task in tasks], alerts


def _reports(
    names: "TaskNames", sessions: Sequence[Session], claimed: Mapping[str, str]
) -> dict[str, list[Session]]:
    """For each task, the sessions that reported it blocked since it last made progress."""
    ready = set(names.ids.values())
    reports: dict[str, list[Session]] = defaultdict(list)
    for session in sessions:
        own = names.found_in(session.title) or {claimed.get(session.id, "")} & ready
        blocked = names.called_blocked(_said(session))
        if not came_up_empty(session):
            for name in own if session.kind == "output" else ():
                reports.pop(name, None)
            blocked -= own
        elif session.blocked:
            blocked = blocked or own
        for name in sorted(blocked):
            reports[name].append(session)
    return reports


def _said(session: Session) -> Sequence[str]:
    """The session's statements about what is blocked.

    One that did some work also mentions tasks that went well, so only its blocked clauses count.
    """
    if session.blocked and came_up_empty(session):
        return session.blockers
    return [clause for text in session.blockers for clause in stopped_clauses(text)]


class TaskNames:
    """Finds tasks in a text by their ids, or by titles that are more than one word."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.ids = {task.title.lower(): task.id for task in tasks if " " in task.title}
        for task in tasks:
            forms = (f"#{task.id}", f"task {task.id}") if task.id.isdigit() else (task.id.lower(),)
            self.ids |= dict.fromkeys(forms, task.id)
        longest_first = "|".join(map(re.escape, sorted(self.ids, key=len, reverse=True)))
        self.pattern = re.compile(rf"(?<![\w-])(?:{longest_first})(?![\w-]|\.\d)")

    def found_in(self, text: str) -> set[str]:
        return {self.ids[name] for name in self.pattern.findall(text.lower()) if name}

    def called_blocked(self, blockers: Sequence[str]) -> set[str]:
        """The tasks that the texts call blocked. In "A is blocked by B", that is A and not B."""
        return self.found_in("\n".join(map(without_cause, blockers)))


def _held(task: Task, reason: str, retry: datetime) -> Task:
    return replace(task, ready=False, blocked_by=reason, wait_until=retry)


def _alert(task: str, reports: Sequence[Session], retry: datetime, names: TaskNames) -> Alert:
    last = reports[-1]
    about_it = [text for text in last.blockers if task in names.found_in(text)]
    quoted = one_line([*about_it, *last.blockers, last.title][0], 160)
    return Alert(
        kind="operational",
        check=CHECK,
        subject={"task": task},
        message=f"Task {one_line(task, 100)} needs its owner: {plural(len(reports), 'session')} "
        "reported it blocked, so it is not handed out." + (f" The last: “{quoted}”" * bool(quoted)),
        action=f"Once it is unblocked: `trimtab checks --accept {CHECK}`. "
        f"Otherwise it is tried again on {retry:%Y-%m-%d}.",
        session_ids=[report.id for report in reports],
        session_count=len(reports),
        first_seen=reports[0].time,
        last_seen=last.time,
    )
