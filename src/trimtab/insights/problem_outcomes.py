"""Finds problems that stopped after a change, or continued despite one that addressed them.

A session is *quiet* if it could have hit the problem but did not, and a *silence* is a run of quiet
sessions. A *lane* is a category of work.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import takewhile
from math import comb
from typing import NamedTuple

from trimtab.core.session import Session
from trimtab.core.taxonomy import NOT_LANES
from trimtab.core.text import plural
from trimtab.insights.change import FEW_CHANGES, Change, ProblemOutcome
from trimtab.insights.mentions import Mentions
from trimtab.insights.problem import OBSTACLES, Problem
from trimtab.steering.selector.friction import newest_first

FEWEST_OCCURRENCES = 3
FEWEST_QUIET = 10
CHANCE_OF_SILENCE = 0.01
"""A problem has stopped if the silence after a change is less likely than this by chance."""
CHANCE_OF_PAUSE = 0.1
"""If the silence just before a change is less likely than this, the problem had already stopped."""


class _Split(NamedTuple):
    """For each session before and after a change, whether it hit the problem. See `_exposed`."""

    before: list[bool]
    after: list[bool]

    @property
    def stops(self) -> bool:
        met, sessions = sum(self.before), len(self.before)
        if met < FEWEST_OCCURRENCES or any(self.after) or len(self.after) < FEWEST_QUIET:
            return False
        # One quiet session may be the one that made the change.
        pause = max(self.before[::-1].index(True) - 1, 0)
        return (
            _chance_of_silence(met, sessions - pause, pause) >= CHANCE_OF_PAUSE
            and _chance_of_silence(met, sessions, len(self.after)) < CHANCE_OF_SILENCE
        )

    @property
    def goes_on(self) -> bool:
        return min(sum(self.before), sum(self.after)) >= FEWEST_OCCURRENCES


class _Candidate(NamedTuple):
    place: int
    split: _Split
    mention: str | None


def with_problem_outcomes(
    changes: Sequence[Change],
    sentences: Mapping[str | None, Sequence[str]],
    current: Sequence[Problem],
    stopped: Sequence[Problem],
    sessions: Sequence[Session],
) -> list[Change]:
    """The changes with their `problems` filled in. Each problem goes under one change at most.

    `changes` are assessed and newest first, `sentences` are what each commit added or removed, and
    `sessions` are oldest first.
    """
    if not (changes and (current or stopped)):
        return list(changes)
    mentions = Mentions(sentence for own in sentences.values() for sentence in own)
    outcomes: list[list[ProblemOutcome]] = [[] for _ in changes]

    def candidates(problem: Problem, has_stopped: bool) -> list[_Candidate]:
        met, exposed = set(problem.session_ids), _exposed(problem, sessions)
        found = []
        for place, change in enumerate(takewhile(lambda it: it.time > problem.first_seen, changes)):
            split = _split(change, exposed, met)
            if split.stops if has_stopped else split.goes_on:
                mention = mentions.best(problem, sentences.get(change.commit, ()))
                found.append(_Candidate(place, split, mention))
        return found

    for problem in stopped:
        fitting = candidates(problem, has_stopped=True)
        alone = [each for each in fitting if changes[each.place].group_size <= FEW_CHANGES]
        likely = [each for each in fitting if each.mention] or alone
        if 0 < len(likely) <= FEW_CHANGES:
            first = likely[-1]
            outcomes[first.place].append(_stopped(problem, first, rivals=len(fitting) - 1))
    for problem in current:
        if attempts := [each for each in candidates(problem, has_stopped=False) if each.mention]:
            outcomes[attempts[0].place].append(_went_on(problem, attempts[0]))
    return [
        change.model_copy(update={"problems": own})
        for change, own in zip(changes, outcomes, strict=True)
    ]


def _exposed(problem: Problem, sessions: Sequence[Session]) -> list[Session]:
    """The sessions that could have hit the problem, starting with the first that did."""
    ids = set(problem.session_ids)
    met = [session for session in sessions if session.id in ids]
    if not met:
        return []
    workers, lanes = {(s.project, s.agent) for s in met}, {s.category for s in met}
    # Only sessions that try the same category of work can hit an obstacle. Wasteful work can be
    # fixed by doing something else, so there every category counts.
    in_any_lane = problem.kind not in OBSTACLES or not lanes.isdisjoint(NOT_LANES)
    needs_journal = all(session.journal_path for session in met)
    needs_transcript = all(session.transcript_path for session in met)
    could_meet = ids | {
        session.id
        for session in newest_first(sessions)
        if (session.project, session.agent) in workers
        and (in_any_lane or session.category in lanes)
        and (session.journal_path or not needs_journal)
        and (session.transcript_path or not needs_transcript)
    }
    return [s for s in sessions if s.id in could_meet and s.time >= met[0].time]


def _split(change: Change, exposed: Sequence[Session], met: set[str]) -> _Split:
    own = exposed
    if change.subject:
        own = [session for session in exposed if change.applies_to(session)]
        if any(session.id in met and not change.applies_to(session) for session in exposed):
            return _Split([], [])
    start = bisect_left(own, change.time, key=lambda session: session.time)
    # The session that made the change ran without it, and often quotes the problem.
    after = (s for s in own[start:] if not change.was_made_by(s))
    return _Split([s.id in met for s in own[:start]], [s.id in met for s in after])


def _chance_of_silence(met: int, sessions: int, quiet: int) -> float:
    """The chance that `met` random occurrences all miss the `quiet` sessions after `sessions`.

    The first occurrence is not random, because the sessions are counted from it.
    """
    return comb(sessions - 1, met - 1) / comb(sessions - 1 + quiet, met - 1)


def _stopped(problem: Problem, candidate: _Candidate, rivals: int) -> ProblemOutcome:
    before, after = candidate.split
    text = f"{_rate(before)} before this change, and in none of the {len(after):,} since."
    if not candidate.mention:
        text += " The change may not be the cause."
    if rivals:
        text += f" {plural(rivals, 'other change')} came at about the same time."
    return _outcome(problem, candidate, f"It was in {text}")


def _went_on(problem: Problem, candidate: _Candidate) -> ProblemOutcome:
    before, after = candidate.split
    text = f"It was in {_rate(before)} before this change, and in {_rate(after)} since."
    return _outcome(problem, candidate, text)


def _rate(met: list[bool]) -> str:
    return f"{sum(met):,} of {plural(len(met), 'similar session')}"


def _outcome(problem: Problem, candidate: _Candidate, observation: str) -> ProblemOutcome:
    before, after = candidate.split
    return ProblemOutcome(
        id=problem.id,
        title=problem.title,
        stopped=not any(after),
        sessions_before=len(before),
        occurrences_before=sum(before),
        sessions_after=len(after),
        occurrences_after=sum(after),
        mention=candidate.mention,
        observation=observation,
    )
