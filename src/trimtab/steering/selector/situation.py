"""`Situation`: the facts that the selector uses to score and rank candidates.

In names, a "lane" is a category. A *term* is one part of a candidate's score. A *guess* is a
category with no task that only the classifier names. A *probe* retries a long-unused category.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from trimtab.core.session import Session
from trimtab.core.taxonomy import NOT_LANES
from trimtab.inputs.tasks.task import UNDER_WAY, Task
from trimtab.recommendation import Blocker, Diversity, Estimate, Friction, Lane, PrQueue
from trimtab.settings import Settings
from trimtab.settings.selector import Points
from trimtab.steering.diversity import measure_diversity
from trimtab.steering.selector.bandit import padded_lanes
from trimtab.steering.selector.hedges import chance_that_repeating_costs
from trimtab.steering.selector.routing import Route, route_lanes

_DRY_AFTER_VISITS = 2
_MAIN_LANE_SHARE, _MAIN_LANE_SESSIONS = 2 / 3, 10
_CURRENT_LANE_WINDOW, _CURRENT_LANE_SHARE = 60, 1 / 3
_RARE_BELOW = 0.15
_REPLAYED_WINDOWS = 60
_SATURATED_ABOVE = 1 / 3


class Candidate(NamedTuple):
    """Something to work on: a ready task, or a category with no particular task."""

    category: str
    task: Task | None = None

    @property
    def tier(self) -> Literal[1, 2, 3]:
        if self.task is None:
            return 3
        return 1 if self.task.state in UNDER_WAY else 2

    @property
    def priority(self) -> int:
        return self.task.priority if self.task else 0

    @property
    def rank(self) -> int:
        return self.task.rank if self.task else 0

    @property
    def lane_is_known(self) -> bool:
        """False if a task's category is only a default, whose history says nothing about it."""
        return not (self.task and self.task.category_assumed)

    @property
    def tagged_internal(self) -> bool:
        return self.task is not None and "internal" in self.task.tags


class Term(NamedTuple):
    points: float
    reason: str | None
    """A sentence, without its full stop."""


@dataclass(frozen=True)
class Situation:
    sessions: Sequence[Session]
    candidates: Sequence[Candidate]
    named: Collection[str]
    """The categories that settings or sessions name. The others are the classifier's guesses."""
    lanes: Mapping[str, Lane]
    avoid: Sequence[str]
    blockers: Sequence[Blocker]
    estimates: Mapping[str, Estimate]
    diversity: Diversity
    friction: Friction
    pr_queue: PrQueue
    targets: Mapping[str, float]
    settings: Settings
    use_grades: bool
    """False if the grades are too few or too old to base advice on."""
    root: Path | None = None
    """The workspace."""

    @property
    def points(self) -> Points:
        return self.settings.selector.points

    @property
    def seed(self) -> str:
        """The random seed, which changes only when a session is added."""
        return self.sessions[-1].id if self.sessions else ""

    @cached_property
    def routes(self) -> dict[str, Route]:
        return route_lanes(self.sessions, self.settings) if self.use_grades else {}

    @cached_property
    def hedge(self) -> float:
        """From 0 to 1: how much of the crowding and rest terms applies in this fleet."""
        return chance_that_repeating_costs(self.sessions)

    @cached_property
    def padded(self) -> set[str]:
        return padded_lanes(self.sessions, self.settings) - {self.main_lane}

    @cached_property
    def places(self) -> dict[str, int]:
        """For each listed task, how many ready ones are listed above it."""
        listed = sorted(
            (task.position, task.id) for _, task in self.candidates if task and task.position
        )
        return {name: place for place, (_, name) in enumerate(listed)}

    @cached_property
    def main_lane(self) -> str | None:
        """The category with two thirds of recent sessions, if any. Its heavy use is no fault."""
        recent = self.sessions[-self.settings.steering.lane_window :]
        return _busiest(_by_lane(recent), _MAIN_LANE_SHARE)

    @cached_property
    def recent_output(self) -> Counter[str]:
        return _by_lane(s for s in self.sessions[-_CURRENT_LANE_WINDOW:] if s.kind == "output")

    @cached_property
    def current_lane(self) -> str | None:
        """The category with the most recent output, if it is healthy and competes with a guess."""
        lane = _busiest(self.recent_output, _CURRENT_LANE_SHARE)
        if lane is None or lane in self.avoid or Candidate(lane) not in self.candidates:
            return None
        has_rivals = any(self.is_guess(c) and c.category != lane for c in self.candidates)
        return lane if has_rivals and self._is_healthy(Candidate(lane)) else None

    @cached_property
    def waits(self) -> dict[str, int]:
        """For each candidate's category, how many sessions have run since it was last used."""
        last = {session.category: at for at, session in enumerate(self.sessions)}
        newest = len(self.sessions) - 1
        return {lane: newest - last.get(lane, -1) for lane, _ in self.candidates}

    @cached_property
    def overused(self) -> dict[str, str]:
        """Each overused category, with a description such as "3 sessions in a row"."""
        counts, window = self.diversity.counts, self.diversity.window
        flags = {
            n: f"{counts[n]} of the last {window} sessions" for n in self.diversity.overrepresented
        }
        if streak := self.diversity.streak:
            flags[streak.category] = f"{streak.length} sessions in a row"
        return flags

    @cached_property
    def guard_is_saturated(self) -> bool:
        """Whether some category is overrepresented so often that the flag means little."""
        steering = self.settings.steering
        size = steering.diversity_window
        recent = self.sessions[-(_REPLAYED_WINDOWS + size) :]
        windows = [recent[end - size : end] for end in range(size, len(recent))]
        fired = sum(bool(measure_diversity(w, (), steering).overrepresented) for w in windows)
        return len(windows) >= steering.window and fired > _SATURATED_ABOVE * len(windows)

    def wait_of(self, candidate: Candidate) -> int:
        """Sessions since the category was last used, or since the task was created if fewer."""
        wait, sessions = self.waits[candidate.category], self.sessions
        if candidate.task and (created := candidate.task.created):
            return min(wait, len(sessions) - bisect_left(sessions, created, key=lambda s: s.time))
        return wait

    def has_run_dry(self, candidate: Candidate) -> bool:
        empty_visits = self.estimates[candidate.category].empty_visits
        return candidate.task is None and empty_visits >= _DRY_AFTER_VISITS

    def is_guess(self, candidate: Candidate) -> bool:
        """Whether the candidate has no task, and only the classifier names its category."""
        return candidate.task is None and candidate.category not in self.named

    def follows_a_task_system(self, candidate: Candidate) -> bool:
        """Whether this is a checklist or note item that ranks behind a task system's ready work."""
        return bool(candidate.task and candidate.task.position) and self._has_a_task_system

    @cached_property
    def _has_a_task_system(self) -> bool:
        return any(each.task and not each.task.position for each in self.candidates)

    def is_avoided(self, candidate: Candidate) -> bool:
        return candidate.lane_is_known and candidate.category in self.avoid

    def blocker_of(self, candidate: Candidate) -> Blocker | None:
        """The problem that blocks the candidate's category, if any.

        Tasks similar to the blocked work are not candidates, so this task may still be possible.
        """
        found = (each for each in self.blockers if candidate.category in each.categories)
        return next(found, None) if candidate.lane_is_known else None

    def level_of(self, lane: str) -> float | None:
        """The category's average as `trimtab heartbeat` shows it, or else from older grades."""
        level = self.lanes[lane].level if lane in self.lanes else None
        return self.estimates[lane].observed_mean if level is None else level

    def is_poor(self, candidate: Candidate) -> bool:
        level = self.level_of(candidate.category) if self.use_grades else None
        return level is not None and level <= self.settings.steering.drag_floor

    @cached_property
    def has_a_fair_lane(self) -> bool:
        """Whether any candidate's category has work to do, and grades that are not poor."""
        return any(
            self.level_of(each.category) and not (self.is_poor(each) or self.has_run_dry(each))
            for each in self.candidates
        )

    def is_outclassed(self, candidate: Candidate) -> bool:
        """Whether this category has no task or target, and grades low while a better one has work.

        Low means poor or, for a guess, anything short of healthy.
        """
        if candidate.task or self.targets.get(candidate.category):
            return False
        if self.is_poor(candidate) and self.has_a_fair_lane:
            return True
        is_weak_guess = self.is_guess(candidate) and not self._is_healthy(candidate)
        return is_weak_guess and any(map(self._is_healthy, self.candidates))

    def is_detour(self, candidate: Candidate) -> bool:
        return self.is_guess(candidate) and self.current_lane not in (None, candidate.category)

    def is_rare_detour(self, candidate: Candidate) -> bool:
        """Whether this guess has so little output that it may be misclassified main work."""
        few = _RARE_BELOW * self.recent_output.total()
        return self.is_detour(candidate) and self.recent_output[candidate.category] < few

    def can_probe(self, candidate: Candidate) -> bool:
        """Whether it may be a probe. Listed tasks, detours and blocked categories may not."""
        is_listed = candidate.task and (candidate.task.rank or candidate.task.position)
        is_held = is_listed or self.is_detour(candidate) or self.blocker_of(candidate)
        return candidate.lane_is_known and not is_held

    def deserves_a_boost(self, candidate: Candidate) -> bool:
        """Whether it may get bonus points: not if its category is avoided or out of work."""
        return not (self.is_avoided(candidate) or self.has_run_dry(candidate))

    def _is_healthy(self, candidate: Candidate) -> bool:
        mean = self.estimates[candidate.category].mean or 0
        is_unsound = self.is_poor(candidate) or self.has_run_dry(candidate)
        return mean >= self.settings.steering.threshold and not is_unsound


def _by_lane(sessions: Iterable[Session]) -> Counter[str]:
    return Counter(s.category for s in sessions if s.category not in NOT_LANES)


def _busiest(counts: Counter[str], share: float) -> str | None:
    least = max(share * counts.total(), _MAIN_LANE_SESSIONS)
    return next((lane for lane, n in counts.most_common(1) if n >= least), None)
