"""Runs each finder, leaves one problem for each cause, and puts the worst first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256
from statistics import fmean

from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.inputs.tasks.task import Task
from trimtab.insights.problem import Problem
from trimtab.insights.recurring.blockers import find_blockers
from trimtab.insights.recurring.evidence import SessionEvidence
from trimtab.insights.recurring.failures import find_failures
from trimtab.insights.recurring.loops import find_loops
from trimtab.insights.recurring.recurrence import (
    SHARED_WORDS,
    Occurrence,
    Recurrence,
    keywords,
    masked,
    similarity,
)
from trimtab.insights.recurring.rework import Rewrites, find_rework
from trimtab.insights.recurring.stuck_tasks import find_stuck_tasks

FEWEST_QUIET = 8
MOST_QUIET = 40
QUIET_GAPS = 4
"""It has stopped once this many of its usual gaps have passed, within those two counts."""
LONGEST_QUIET = timedelta(days=14)
"""Or once sessions have gone on this long without it."""
SAME_CAUSE = 0.7
USUAL_SHARE = 0.25
"""A problem is listed under each category that has this share of its sessions."""
TITLE_CHARS = 140
EXAMPLE_CHARS = 200
_UNGRADED = 0.5
_LEAST_LOSS = 0.2


def find_problems(
    history: Sequence[SessionEvidence], tasks: Sequence[Task], rewrites: Rewrites
) -> tuple[list[Problem], list[Problem]]:
    """The current problems, and those that have stopped. `history` is oldest first."""
    # Causes come before their symptoms, and so are the ones kept.
    found = [
        *_commonest_first(find_failures(history)),
        *_commonest_first(find_blockers(history, tasks)),
        *find_stuck_tasks(history, tasks),
        *find_rework(history, rewrites),
        *find_loops(history),
    ]
    current: list[Recurrence] = []
    stopped: list[Recurrence] = []
    for recurrence in found:
        _add(recurrence, stopped if _has_stopped(recurrence, history) else current)
    return _worst_first(current, history), _worst_first(stopped, history)


def _commonest_first(found: Iterable[Recurrence]) -> list[Recurrence]:
    return sorted(found, key=lambda recurrence: -len(recurrence.by_session))


def _has_stopped(recurrence: Recurrence, history: Sequence[SessionEvidence]) -> bool:
    """Time is counted in sessions of the affected projects, so a pause does not end a problem."""
    affected = recurrence.by_session
    projects = {evidence.session.project for evidence in affected.values()}
    peers = [evidence.session for evidence in history if evidence.session.project in projects]
    places = [place for place, session in enumerate(peers) if session.id in affected]
    usual_gap = (places[-1] - places[0]) / (len(places) - 1)
    return (
        recurrence.resolved
        or len(peers) - 1 - places[-1] >= min(max(FEWEST_QUIET, QUIET_GAPS * usual_gap), MOST_QUIET)
        or history[-1].session.time - peers[places[-1]].time > LONGEST_QUIET
    )


def _add(new: Recurrence, kept: list[Recurrence]) -> None:
    for place, old in enumerate(kept):
        if _share_a_topic(old, new):
            further = (
                Occurrence(evidence, old.occurrences[-1].text) for evidence, _ in new.occurrences
            )
            both = sorted((*old.occurrences, *further), key=lambda each: each.evidence.session.time)
            kept[place] = replace(old, occurrences=both)
            return
        if _explains(old, new):
            kept[place] = replace(old, tasks=old.tasks + new.tasks)
            return
    kept.append(new)


def _share_a_topic(one: Recurrence, other: Recurrence) -> bool:
    """Reports of one problem are worded differently, but share a few keywords."""
    shared, fewest = len(one.topic & other.topic), min(len(one.topic), len(other.topic))
    return shared > 0 and shared >= max(min(SHARED_WORDS, fewest), fewest / 2)


def _explains(cause: Recurrence, other: Recurrence) -> bool:
    """Two unrelated errors can occur in the same sessions, so their words must match too."""
    ours, theirs = frozenset(cause.by_session), frozenset(other.by_session)
    if len(ours & theirs) < SAME_CAUSE * len(theirs):
        return False
    words = (keywords(each.occurrences[-1].text) for each in (cause, other))
    is_its_detail = cause.kind == other.kind == "failure" and cause.topic and other.topic
    if other.kind == "loop" or is_its_detail or similarity(*words) >= SAME_CAUSE:
        return True
    return cause.kind != other.kind and similarity(ours, theirs) >= SAME_CAUSE


def _worst_first(found: Sequence[Recurrence], history: Sequence[SessionEvidence]) -> list[Problem]:
    costs = [evidence.session.cost_usd for evidence in history if evidence.session.cost_usd]
    usual_cost = fmean(costs or [1.0])

    def loss(evidence: SessionEvidence) -> float:
        grade, cost = evidence.session.grade, evidence.session.cost_usd
        shortfall = max(1 - (_UNGRADED if grade is None else grade), _LEAST_LOSS)
        return shortfall * (cost or usual_cost)

    ranked = sorted(found, key=lambda each: (-sum(map(loss, each.by_session.values())), each.title))
    return [_problem(recurrence) for recurrence in ranked]


def _problem(recurrence: Recurrence) -> Problem:
    sessions = [evidence.session for evidence in recurrence.by_session.values()]
    costs = [session.cost_usd for session in sessions if session.cost_usd is not None]
    lanes = Counter(session.category for session in sessions)
    claimed = Counter(evidence.claimed_task for evidence in recurrence.by_session.values())
    usual = USUAL_SHARE * len(sessions)
    tasks = {
        *recurrence.tasks,
        *(task for task, n in claimed.items() if task and n > max(usual, 1)),
    }
    return Problem(
        id=sha256(f"{recurrence.kind} {masked(recurrence.title)}".encode()).hexdigest()[:6],
        kind=recurrence.kind,
        title=_short(recurrence.title, TITLE_CHARS),
        session_count=len(sessions),
        session_ids=[session.id for session in sessions],
        cost_usd=round(sum(costs), 4) if costs else None,
        first_seen=sessions[0].time,
        last_seen=sessions[-1].time,
        example=_short(recurrence.occurrences[-1].text, EXAMPLE_CHARS),
        action=recurrence.action,
        tasks=sorted(tasks),
        categories=sorted(lane for lane, count in lanes.items() if count >= usual),
    )


def _short(text: str, limit: int) -> str:
    return one_line(excerpt(text, 2 * limit), limit)
