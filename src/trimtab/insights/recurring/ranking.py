"""Runs each finder, leaves one problem for each cause, and puts the worst first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from statistics import fmean

from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.inputs.tasks.task import Task
from trimtab.insights.problem import Problem
from trimtab.insights.recurring.account import Account
from trimtab.insights.recurring.blockers import find_blockers
from trimtab.insights.recurring.failures import find_failures
from trimtab.insights.recurring.loops import find_loops
from trimtab.insights.recurring.recurrence import (
    SHARED_WORDS,
    Recurrence,
    Sighting,
    likeness,
    telling_words,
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
"""A problem strikes each category that has this share of its sessions."""
TITLE_CHARS = 140
EXAMPLE_CHARS = 200
_UNGRADED = 0.5
_LEAST_LOSS = 0.2


def find_problems(
    accounts: Sequence[Account], tasks: Sequence[Task], rewrites: Rewrites
) -> tuple[list[Problem], list[Problem]]:
    """Those that go on, and those that have stopped. `accounts` is oldest first."""
    # Causes come before their symptoms, and so are the ones kept.
    found = [
        *_commonest_first(find_failures(accounts)),
        *_commonest_first(find_blockers(accounts, tasks)),
        *find_stuck_tasks(accounts, tasks),
        *find_rework(accounts, rewrites),
        *find_loops(accounts),
    ]
    current: list[Recurrence] = []
    stopped: list[Recurrence] = []
    for recurrence in found:
        _add(recurrence, stopped if _has_stopped(recurrence, accounts) else current)
    return _worst_first(current, accounts), _worst_first(stopped, accounts)


def _commonest_first(found: Iterable[Recurrence]) -> list[Recurrence]:
    return sorted(found, key=lambda recurrence: -len(recurrence.accounts))


def _has_stopped(recurrence: Recurrence, accounts: Sequence[Account]) -> bool:
    """Counted in sessions, of its own projects: a fleet that is at rest has mended nothing."""
    struck = recurrence.accounts
    projects = {account.session.project for account in struck.values()}
    peers = [account.session for account in accounts if account.session.project in projects]
    places = [place for place, session in enumerate(peers) if session.id in struck]
    usual_gap = (places[-1] - places[0]) / (len(places) - 1)
    return (
        recurrence.mended
        or len(peers) - 1 - places[-1] >= min(max(FEWEST_QUIET, QUIET_GAPS * usual_gap), MOST_QUIET)
        or accounts[-1].session.time - peers[places[-1]].time > LONGEST_QUIET
    )


def _add(new: Recurrence, kept: list[Recurrence]) -> None:
    for place, old in enumerate(kept):
        if _are_one_story(old, new):
            further = (Sighting(account, old.sightings[-1].text) for account, _ in new.sightings)
            both = sorted((*old.sightings, *further), key=lambda each: each.account.session.time)
            kept[place] = replace(old, sightings=both)
            return
        if _explains(old, new):
            kept[place] = replace(old, tasks=old.tasks + new.tasks)
            return
    kept.append(new)


def _are_one_story(one: Recurrence, other: Recurrence) -> bool:
    """Sessions tell one trouble in many ways, but keep to a few of the same words."""
    shared, fewest = len(one.topic & other.topic), min(len(one.topic), len(other.topic))
    return shared > 0 and shared >= max(min(SHARED_WORDS, fewest), fewest / 2)


def _explains(cause: Recurrence, other: Recurrence) -> bool:
    """Sharing sessions is not enough for two errors, which may each strike all of them."""
    ours, theirs = frozenset(cause.accounts), frozenset(other.accounts)
    if len(ours & theirs) < SAME_CAUSE * len(theirs):
        return False
    words = (telling_words(each.sightings[-1].text) for each in (cause, other))
    is_its_detail = cause.kind == other.kind == "failure" and cause.topic and other.topic
    if other.kind == "loop" or is_its_detail or likeness(*words) >= SAME_CAUSE:
        return True
    return cause.kind != other.kind and likeness(ours, theirs) >= SAME_CAUSE


def _worst_first(found: Sequence[Recurrence], accounts: Sequence[Account]) -> list[Problem]:
    costs = [account.session.cost_usd for account in accounts if account.session.cost_usd]
    usual_cost = fmean(costs or [1.0])

    def loss(account: Account) -> float:
        grade, cost = account.session.grade, account.session.cost_usd
        shortfall = max(1 - (_UNGRADED if grade is None else grade), _LEAST_LOSS)
        return shortfall * (cost or usual_cost)

    ranked = sorted(found, key=lambda each: (-sum(map(loss, each.accounts.values())), each.title))
    return [_problem(recurrence) for recurrence in ranked]


def _problem(recurrence: Recurrence) -> Problem:
    sessions = [account.session for account in recurrence.accounts.values()]
    costs = [session.cost_usd for session in sessions if session.cost_usd is not None]
    lanes = Counter(session.category for session in sessions)
    handed = Counter(account.handed for account in recurrence.accounts.values())
    usual = USUAL_SHARE * len(sessions)
    tasks = {*recurrence.tasks, *(task for task, n in handed.items() if task and n > max(usual, 1))}
    return Problem(
        kind=recurrence.kind,
        title=_short(recurrence.title, TITLE_CHARS),
        session_count=len(sessions),
        session_ids=[session.id for session in sessions],
        cost_usd=round(sum(costs), 4) if costs else None,
        first_seen=sessions[0].time,
        last_seen=sessions[-1].time,
        example=_short(recurrence.sightings[-1].text, EXAMPLE_CHARS),
        action=recurrence.action,
        tasks=sorted(tasks),
        categories=sorted(lane for lane, count in lanes.items() if count >= usual),
    )


def _short(text: str, limit: int) -> str:
    return one_line(excerpt(text, 2 * limit), limit)
