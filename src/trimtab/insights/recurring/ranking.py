"""Runs each problem finder, merges results with the same cause, and puts the worst first.

A *lane* is a category of work.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from hashlib import sha256
from itertools import islice
from statistics import fmean

from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.insights.problem import Problem, Quote
from trimtab.insights.recurring.blockers import find_blockers
from trimtab.insights.recurring.copies import find_copies
from trimtab.insights.recurring.errors import find_errors
from trimtab.insights.recurring.evidence import History, SessionEvidence
from trimtab.insights.recurring.failing_agents import find_failing_agents
from trimtab.insights.recurring.grouping import SHARED_WORDS, group_similar, wording
from trimtab.insights.recurring.lists import find_carried_items, find_repeated_entries
from trimtab.insights.recurring.loops import find_loops
from trimtab.insights.recurring.recurrence import Occurrence, Recurrence, merge_into
from trimtab.insights.recurring.reports import find_reports
from trimtab.insights.recurring.rework import find_repairs, find_rewrites
from trimtab.insights.recurring.stuck_tasks import find_stuck_tasks
from trimtab.insights.recurring.sweeps import find_files_put_aside, find_sweeps
from trimtab.insights.recurring.trouble import has_sign_of_trouble

FINDERS: Sequence[Callable[[History], Iterable[Recurrence]]] = (
    find_errors,
    find_sweeps,
    find_files_put_aside,
    find_blockers,
    find_reports,
    find_repeated_entries,
    find_stuck_tasks,
    find_carried_items,
    find_repairs,
    find_rewrites,
    find_copies,
    find_failing_agents,
    find_loops,
)
"""Finders of causes come before finders of symptoms, as a merged problem keeps the first title."""

FEWEST_QUIET = 8
MOST_QUIET = 100
QUIET_GAPS = 4
"""A problem has stopped after this many times its usual gap, in sessions, with no occurrence.

The number of sessions needed is kept between `FEWEST_QUIET` and `MOST_QUIET`.
"""
LONGEST_QUIET = timedelta(days=14)
"""A problem has also stopped once sessions have continued for this long without it."""
SAME_CAUSE = 0.4
"""The share of sessions that two results must have in common to be merged.

It is low because each finder misses the occurrences that are worded differently.
"""
KNOWN_SHARE = 0.05
_SYMPTOMS = ("stuck_task", "failing_agent", "loop")
USUAL_SHARE = 0.25
"""A problem is listed under each category that has this share of its sessions."""
TITLE_CHARS = 140
QUOTE_CHARS = 200
FEWEST_QUOTES, MOST_QUOTES = 3, 5
_UNGRADED = 0.5
_LEAST_LOSS = 0.2


def find_problems(history: History) -> tuple[list[Problem], list[Problem]]:
    """The current problems, and those that have stopped."""
    current: list[Recurrence] = []
    stopped: list[Recurrence] = []
    for find in FINDERS:
        for recurrence in sorted(find(history), key=lambda each: -len(each.events)):
            kept = stopped if _has_stopped(recurrence, history.sessions) else current
            merge_into(kept, recurrence, _is_same_problem)
    # A problem that continues under a different wording has not stopped.
    going_on = len(current)
    for recurrence in stopped:
        merge_into(current, recurrence, _goes_on_as)
    current, stopped = current[:going_on], current[going_on:]
    return _worst_first(current, history.sessions), _worst_first(stopped, history.sessions)


def _has_stopped(recurrence: Recurrence, history: Sequence[SessionEvidence]) -> bool:
    """Whether the problem is resolved, or has not occurred for long enough.

    Time is counted up to the newest session, so a problem does not end while no agent runs.
    """
    affected = [evidence.session for evidence in recurrence.sessions]
    projects, agents = {it.project for it in affected}, {it.agent for it in affected}
    is_anyones = len(agents) > 1 or None in agents
    peers = [
        each.session.time
        for each in history
        if not affected
        or (each.session.project in projects and (is_anyones or each.session.agent in agents))
    ]
    times = [each.time for each in recurrence.occurrences]
    first, last = bisect_right(peers, min(times)), bisect_right(peers, max(times))
    usual_gap = (last - first) / (len(recurrence.events) - 1)
    return (
        recurrence.resolved
        or len(peers) - last >= min(max(FEWEST_QUIET, QUIET_GAPS * usual_gap), MOST_QUIET)
        or history[-1].session.time - max(times) > LONGEST_QUIET
    )


def _share_a_topic(one: Recurrence, other: Recurrence) -> bool:
    """Whether two topics share enough words to be one problem that is worded differently."""
    shared, fewest = len(one.topic & other.topic), min(len(one.topic), len(other.topic))
    return shared > 0 and shared >= max(min(SHARED_WORDS, fewest), fewest / 2)


def _is_same_problem(cause: Recurrence, other: Recurrence) -> bool:
    if _share_a_topic(cause, other):
        return True
    if len(cause.events & other.events) < SAME_CAUSE * min(len(cause.events), len(other.events)):
        return False
    were_stopped = sum(map(_was_stopped, other.sessions)) >= SAME_CAUSE * len(other.events)
    is_a_symptom = other.kind in _SYMPTOMS and (were_stopped or cause.kind in ("failure", "loop"))
    is_most_of_it = 3 * len(cause.events & other.events) >= len(other.events)
    # Two unrelated errors can occur in the same sessions, so their words must overlap too.
    return is_most_of_it and (is_a_symptom or _uses_its_words(cause, other))


def _uses_its_words(one: Recurrence, other: Recurrence) -> bool:
    counts = Counter(word for each in one.occurrences for word in each.words)
    known = [word for word in other.topic if counts[word] >= KNOWN_SHARE * len(one.occurrences)]
    return bool(known) and 2 * len(known) >= len(other.topic)


def _goes_on_as(current: Recurrence, stopped: Recurrence) -> bool:
    is_alike = current.kind == stopped.kind and len(stopped.topic) > SHARED_WORDS
    return _share_a_topic(current, stopped) or (is_alike and _uses_its_words(current, stopped))


def _was_stopped(evidence: SessionEvidence) -> bool:
    session = evidence.session
    return session.kind not in ("output", "bookkeeping") or has_sign_of_trouble(session.title)


def _worst_first(found: Sequence[Recurrence], history: Sequence[SessionEvidence]) -> list[Problem]:
    costs = [evidence.session.cost_usd for evidence in history if evidence.session.cost_usd]
    usual_cost = fmean(costs or [1.0])

    def loss(recurrence: Recurrence) -> float:
        sessions = [evidence.session for evidence in recurrence.sessions]
        return recurrence.times_by_scripts * _UNGRADED * usual_cost + sum(
            max(1 - (_UNGRADED if it.grade is None else it.grade), _LEAST_LOSS)
            * (it.cost_usd or usual_cost)
            for it in sessions
        )

    return list(map(_problem, sorted(found, key=lambda each: (-loss(each), each.title))))


def _problem(recurrence: Recurrence) -> Problem:
    sessions = [evidence.session for evidence in recurrence.sessions]
    costs = [session.cost_usd for session in sessions if session.cost_usd is not None]
    lanes = Counter(session.category for session in sessions)
    claimed = Counter(evidence.claimed_task for evidence in recurrence.sessions)
    usual = USUAL_SHARE * len(sessions)
    tasks = {
        *recurrence.tasks,
        *(task for task, n in claimed.items() if task and n > max(usual, 1)),
    }
    quotes = _quotes(recurrence.occurrences)
    return Problem(
        id=_id(recurrence),
        kind=recurrence.kind,
        title=_short(recurrence.title, TITLE_CHARS),
        session_count=len(sessions),
        times_by_scripts=recurrence.times_by_scripts,
        session_ids=[session.id for session in sessions],
        cost_usd=round(sum(costs), 4) if costs else None,
        first_seen=min(each.time for each in recurrence.occurrences),
        last_seen=max(each.time for each in recurrence.occurrences),
        example=quotes[0].text,
        action=recurrence.action,
        needs="owner" if recurrence.needs_owner else "agent",
        quotes=quotes,
        tasks=sorted(tasks),
        categories=sorted(lane for lane, count in lanes.items() if count >= usual),
    )


def _id(recurrence: Recurrence) -> str:
    """A stable id for the problem. It ignores numbers, except those of a task or an issue."""
    named = recurrence.tasks[:1] if recurrence.kind == "stuck_task" else ()
    words = sorted({*wording(recurrence.title), *named, *(w for w in recurrence.topic if "#" in w)})
    return sha256(" ".join([recurrence.kind, *words]).encode()).hexdigest()[:6]


def _quotes(occurrences: Sequence[Occurrence]) -> list[Quote]:
    """Choose quotations: the newest for each common wording, then others if there are too few.

    Each comes from a different session or commit.
    """
    # Prefer lines from git, which are exact. Text from a journal has had its Markdown stripped.
    best_first = sorted(occurrences, key=lambda it: (it.source != it.event, it.time), reverse=True)
    chosen: list[Occurrence] = []

    def is_new(each: Occurrence) -> bool:
        return all(each.event != it.event and each.text != it.text for it in chosen)

    for group in group_similar(best_first, lambda each: each.words)[:MOST_QUOTES]:
        chosen += islice(filter(is_new, group), 1)
    for each in best_first:
        if len(chosen) < FEWEST_QUOTES and is_new(each):
            chosen.append(each)
    return [Quote(text=_short(it.text, QUOTE_CHARS), source=it.source) for it in chosen]


def _short(text: str, limit: int) -> str:
    return one_line(excerpt(text, 2 * limit), limit)
