"""Merges a review's findings with the problems and tasks that rules found, without duplicates.

A finding's *twin* is the same problem or task as found by a rule.
"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

from trimtab.core.text import one_line, plural
from trimtab.inputs.tasks.task import CLOSED, FROM_A_REVIEW, Task, TaskReader
from trimtab.inputs.tasks.written.activity import Activity
from trimtab.inputs.tasks.written.item import Item
from trimtab.inputs.tasks.written.likeness import Titles, is_same_work, terms
from trimtab.inputs.tasks.written.source import Source
from trimtab.inputs.tasks.written.upkeep import checked
from trimtab.inputs.workspace import Workspace
from trimtab.insights.dismissals import close_dismissed, dismissed_problems, read_dismissals
from trimtab.insights.problem import Problem
from trimtab.insights.tables import OWN_SESSIONS, SESSIONS_READ
from trimtab.review.log import Finding, Section, read_reviews
from trimtab.review.quotations import says_the_same
from trimtab.storage.warehouse import Warehouse

SAME_SESSIONS = 0.7
SAME_WORDS = 0.5
"""A finding in the same sessions is a problem's twin if it has this share of its title's words."""
MAX_STOPPED = 20
EXAMPLE_CHARS = 200


def stored_findings(warehouse: Warehouse, section: Section) -> list[Finding]:
    return [it for it in warehouse.load("review", Finding) if it.section == section]


def join_problems(
    warehouse: Warehouse,
    workspace: Workspace,
    current: Sequence[Problem],
    stopped: Sequence[Problem],
) -> tuple[list[Problem], list[Problem]]:
    """The current and the stopped problems, with the review's findings merged in.

    A problem is left out if it was dismissed under either the rule's id or the review's id.
    """
    findings = stored_findings(warehouse, "problems")
    dismissed = dismissed_problems(
        [*current, *stopped], read_dismissals(workspace.state, "problem")
    )
    by_rule, hidden = list(current), set(dismissed)
    by_model: list[Finding] = []
    places: dict[str, int] = {}
    lapsed: list[Finding] = []
    for rank, finding in enumerate(findings):
        places[finding.id] = rank
        known_as = {it.id for it in stopped if _is_same_problem(finding, it)} | {finding.same_as}
        if not known_as.isdisjoint(dismissed):
            continue
        # A rule's problem takes only one finding. If the model found a second cause, it is listed
        # separately.
        twins = [
            place
            for place, it in enumerate(by_rule)
            if not it.model_says and _is_same_problem(finding, it)
        ]
        if not twins:
            (lapsed if finding.lapsed else by_model).append(finding)
        elif finding.id in dismissed:
            hidden.add(by_rule[twins[0]].id)
        elif not finding.lapsed:
            twin = by_rule[twins[0]]
            said = [f"{finding.title.rstrip('.')}. {finding.fix}".strip()]
            quotes = list({it.text: it for it in (*twin.quotes, *finding.quotes)}.values())
            needs = "owner" if finding.needs == "owner" else twin.needs
            added = {"model_says": said, "quotes": quotes, "needs": needs}
            by_rule[twins[0]] = twin.model_copy(update=added)
            places[twin.id] = rank
    shown = {id for review in read_reviews(workspace.state)[-1:] for id in review.read.problems}
    for problem in by_rule:
        problem.unconfirmed = problem.id in shown and not problem.model_says
    confirmed = [it for it in by_rule if it.model_says]
    confirmed += (_problem(warehouse, finding) for finding in by_model)
    # Rules and the model rank on different scales, so alternate between the problems that the
    # review has not seen and those that it reported.
    unseen = (it for it in by_rule if not (it.model_says or it.unconfirmed))
    turns = zip_longest(unseen, sorted(confirmed, key=lambda it: places[it.id]))
    ranked = [*filter(None, chain(*turns)), *(it for it in by_rule if it.unconfirmed)]
    over = [it for it in stopped if not any(_is_same_problem(f, it) for f in by_model)]
    over += (_problem(warehouse, finding) for finding in lapsed[:MAX_STOPPED])
    return (
        [problem for problem in ranked if problem.id not in hidden],
        [problem for problem in over if problem.id not in hidden],
    )


def join_tasks(
    warehouse: Warehouse,
    workspace: Workspace,
    tasks: Sequence[Task],
    reader: TaskReader,
    activity: Activity,
) -> list[Task]:
    """The tasks, with the review's open work merged in. A twin, even closed, replaces a finding.

    If the review names any written task, the review's items come first, in its order. Otherwise
    they come last.
    """
    findings, root = stored_findings(warehouse, "open_work"), workspace.root
    titles: Titles[Task] = Titles((task.title, task) for task in tasks if findings)
    by_id, places = {task.id: task for task in tasks}, dict(_places(tasks, root))

    def twin_of(finding: Finding) -> Task | None:
        sources = *(quote.source for quote in finding.quotes), finding.file or ""
        texts = finding.title, *(quote.text for quote in finding.quotes)
        named = chain(map(by_id.get, (finding.id, finding.same_as)), map(places.get, sources))
        return next(filter(None, chain(named, *map(titles.like, texts))), None)

    reviewed: dict[str, Task] = {}
    for finding in findings:
        if not (twin := twin_of(finding)):
            reviewed[finding.id] = _task(finding, root, reader, activity)
        elif twin.position and twin.state not in CLOSED and not finding.lapsed:
            reviewed.setdefault(twin.id, twin.for_owner() if finding.needs == "owner" else twin)
    written = sorted((it for it in tasks if it.position), key=lambda it: it.position)
    others = [task for task in written if task.id not in reviewed]
    leads = len(others) < len(written)
    # Requests to the owner that are written in the workspace stay ahead of the model's.
    first = [task for task in others if not leads or task.needs == "owner"]
    last = [task for task in others if leads and task.needs != "owner"]
    ordered = [*first, *reviewed.values(), *last]
    joined = [task for task in tasks if not task.position]
    joined += (replace(task, position=position) for position, task in enumerate(ordered, 1))
    return close_dismissed(joined, read_dismissals(workspace.state, "task"))


def what_was_looked_at(warehouse: Warehouse, workspace: Workspace) -> str:
    sessions = plural(min(warehouse.count(OWN_SESSIONS), SESSIONS_READ), "session")
    commits = ", and the recent commits" * bool(warehouse.count("commits"))
    text = f"Trimtab looked for repetition in the last {sessions}{commits}."
    for review in read_reviews(workspace.state)[-1:]:
        text += f" On {review.time:%Y-%m-%d} a model read {review.read}."
    if dismissed := read_dismissals(workspace.state, "problem"):
        text += f" You have dismissed {plural(len(dismissed), 'problem')}."
    return text


def _is_same_problem(finding: Finding, problem: Problem) -> bool:
    texts = problem.example, *(quote.text for quote in problem.quotes)
    ours, theirs = set(finding.session_ids), set(problem.session_ids)
    words = terms(" ".join([finding.title, *(quote.text for quote in finding.quotes)]))
    named = terms(problem.title)
    # Two problems can run through the same sessions, so their words must agree too.
    is_in_the_same_sessions = len(ours & theirs) > SAME_SESSIONS * len(ours | theirs) and (
        len(words & named) >= SAME_WORDS * len(named)
    )
    return (
        bool(finding.same_as and finding.same_as == problem.id)
        or is_same_work(finding.title, problem.title)
        or any(says_the_same(quote.text, text) for quote in finding.quotes for text in texts)
        or is_in_the_same_sessions
    )


def _problem(warehouse: Warehouse, finding: Finding) -> Problem:
    [sessions] = warehouse.rows(
        """SELECT list(id ORDER BY time, id) AS ids, round(sum(cost_usd), 4) AS cost
           FROM grades WHERE list_contains(?::VARCHAR[], id)""",
        finding.session_ids,
    )
    return Problem(
        id=finding.id,
        kind="review",
        found_by="model",
        title=finding.title,
        session_count=len(sessions["ids"] or ()),
        session_ids=sessions["ids"] or [],
        cost_usd=sessions["cost"],
        first_seen=finding.first_seen,
        last_seen=finding.last_seen,
        example=one_line(finding.quotes[0].text, EXAMPLE_CHARS),
        action=finding.fix or "The review suggested no fix.",
        needs=finding.needs,
        quotes=finding.quotes,
    )


def _places(tasks: Sequence[Task], root: Path) -> Iterator[tuple[str, Task]]:
    """Each task with its location: `path:line`, and `path` too if the task is the whole file."""
    sharing = Counter(task.file for task in tasks)
    for task in tasks:
        if (path := task.path_in(root)) and task.line:
            yield f"{path}:{task.line}", task
        if path and sharing[task.file] == 1 and (not task.line or task.system == "page"):
            yield path, task


def _task(finding: Finding, root: Path, reader: TaskReader, activity: Activity) -> Task:
    since = finding.reported
    item = Item(finding.title, 0, "next steps", id=finding.id, written=since, tended=since)
    item = checked(item, Source("", since, is_named=True), activity)
    task = Task(
        id=finding.id,
        title=finding.title,
        state="expired" if finding.lapsed else item.state,
        blocked_by=finding.lapsed or (item.stale and one_line(item.stale, EXAMPLE_CHARS)),
        file=os.path.join(root, finding.file) if finding.file else "",
        line=finding.line,
        system=FROM_A_REVIEW,
    )
    task = reader.admit(task, "\n".join(quote.text for quote in finding.quotes))
    return task.for_owner() if finding.needs == "owner" else task
