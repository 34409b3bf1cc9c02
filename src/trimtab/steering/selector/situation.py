"""What the selector's terms can see, and what they answer."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from trimtab.core.session import Session
from trimtab.core.taxonomy import NOT_LANES
from trimtab.inputs.tasks.task import UNDER_WAY, Task
from trimtab.recommendation import Diversity, Estimate, Friction, Lane, PrQueue
from trimtab.settings import Settings
from trimtab.settings.selector import Points
from trimtab.steering.diversity import measure_diversity
from trimtab.steering.selector.routing import Route, route_lanes

_DRY_AFTER_VISITS = 2
_MAIN_LANE_SHARE, _MAIN_LANE_SESSIONS = 2 / 3, 10
_CURRENT_LANE_WINDOW, _CURRENT_LANE_SHARE = 60, 1 / 3
_RARE_BELOW = 0.15
_REPLAYED_WINDOWS = 60
_SATURATED_ABOVE = 1 / 3


class Candidate(NamedTuple):
    """A ready task or, without one, a standing lane."""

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
    def tagged_internal(self) -> bool:
        return self.task is not None and "internal" in self.task.tags


class Term(NamedTuple):
    points: float
    reason: str


@dataclass(frozen=True)
class Situation:
    sessions: Sequence[Session]
    candidates: Sequence[Candidate]
    named: Collection[str]
    """The lanes that the workspace itself names. The others are the classifier's guesses."""
    lanes: Mapping[str, Lane]
    avoid: Sequence[str]
    estimates: Mapping[str, Estimate]
    diversity: Diversity
    friction: Friction
    pr_queue: PrQueue
    targets: Mapping[str, float]
    settings: Settings
    use_grades: bool
    """False where the grades are too few or too old to steer by."""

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
    def main_lane(self) -> str | None:
        """The lane that the workspace is evidently for. Much work there is no fault."""
        recent = self.sessions[-self.settings.steering.lane_window :]
        return _busiest(_by_lane(recent), _MAIN_LANE_SHARE)

    @cached_property
    def recent_output(self) -> Counter[str]:
        return _by_lane(s for s in self.sessions[-_CURRENT_LANE_WINDOW:] if s.kind == "output")

    @cached_property
    def current_lane(self) -> str | None:
        """The busiest lane in `recent_output`, if it is healthy and a guessed lane rivals it."""
        lane = _busiest(self.recent_output, _CURRENT_LANE_SHARE)
        if lane is None or lane in self.avoid or Candidate(lane) not in self.candidates:
            return None
        has_rivals = any(self.is_guess(c) and c.category != lane for c in self.candidates)
        return lane if has_rivals and self._is_healthy(Candidate(lane)) else None

    @cached_property
    def waits(self) -> dict[str, int]:
        """Sessions since each candidate's lane was last worked in."""
        last = {session.category: at for at, session in enumerate(self.sessions)}
        newest = len(self.sessions) - 1
        return {lane: newest - last.get(lane, -1) for lane, _ in self.candidates}

    @cached_property
    def overused(self) -> dict[str, str]:
        """Each lane that the diversity tracker flags, and how."""
        counts, window = self.diversity.counts, self.diversity.window
        flags = {n: f"{counts[n]} of the last {window}" for n in self.diversity.overrepresented}
        if streak := self.diversity.streak:
            flags[streak.category] = f"{streak.length} in a row"
        return flags

    @cached_property
    def guard_is_saturated(self) -> bool:
        """Whether the overuse flag is up so often that it says little."""
        steering = self.settings.steering
        size = steering.diversity_window
        recent = self.sessions[-(_REPLAYED_WINDOWS + size) :]
        windows = [recent[end - size : end] for end in range(size, len(recent))]
        fired = sum(bool(measure_diversity(w, (), steering).overrepresented) for w in windows)
        return len(windows) >= steering.window and fired > _SATURATED_ABOVE * len(windows)

    def wait_of(self, candidate: Candidate) -> int:
        """A task has not been kept waiting for longer than it has existed."""
        wait, sessions = self.waits[candidate.category], self.sessions
        if candidate.task and (created := candidate.task.created):
            return min(wait, len(sessions) - bisect_left(sessions, created, key=lambda s: s.time))
        return wait

    def has_run_dry(self, candidate: Candidate) -> bool:
        empty_visits = self.estimates[candidate.category].empty_visits
        return candidate.task is None and empty_visits >= _DRY_AFTER_VISITS

    def is_guess(self, candidate: Candidate) -> bool:
        """Nobody asked for it: only the classifier says that there is such a lane."""
        return candidate.task is None and candidate.category not in self.named

    def is_poor_guess(self, candidate: Candidate) -> bool:
        """A guessed lane with low grades, while a healthy lane has work."""
        if not self.is_guess(candidate):
            return False
        healthy = [other.category for other in self.candidates if self._is_healthy(other)]
        return bool(healthy) and candidate.category not in healthy

    def is_detour(self, candidate: Candidate) -> bool:
        return self.is_guess(candidate) and self.current_lane not in (None, candidate.category)

    def is_rare_detour(self, candidate: Candidate) -> bool:
        """So few sessions are in its lane that they may be misclassified main work."""
        few = _RARE_BELOW * self.recent_output.total()
        return self.is_detour(candidate) and self.recent_output[candidate.category] < few

    def deserves_a_boost(self, candidate: Candidate) -> bool:
        """No nudge leads into an avoided lane, or into one that keeps coming up empty."""
        return candidate.category not in self.avoid and not self.has_run_dry(candidate)

    def _is_healthy(self, candidate: Candidate) -> bool:
        mean = self.estimates[candidate.category].mean or 0
        return mean >= self.settings.steering.threshold and not self.has_run_dry(candidate)


def _by_lane(sessions: Iterable[Session]) -> Counter[str]:
    return Counter(s.category for s in sessions if s.category not in NOT_LANES)


def _busiest(counts: Counter[str], share: float) -> str | None:
    least = max(share * counts.total(), _MAIN_LANE_SESSIONS)
    return next((lane for lane, count in counts.most_common(1) if count >= least), None)
