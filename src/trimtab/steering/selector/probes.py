"""Which lane is due a visit. A lane that is never tried could never be seen to recover."""

import random
from bisect import bisect_left
from collections.abc import Sequence

from trimtab.steering.selector.situation import Candidate, Situation

_DECLINED_PROBE_CHANCE = 0.25
_SECOND_LOOK_AFTER = 3


def lane_to_probe(candidates: Sequence[Candidate], situation: Situation) -> str | None:
    """The lane of these candidates that has waited longest, if it has waited long enough."""
    selector = situation.settings.selector
    waits: dict[str, int] = {}
    for candidate in candidates:
        lane, wait = candidate.category, _wait(candidate, situation)
        if wait >= _probe_interval(lane, situation):
            waits[lane] = max(wait, waits.get(lane, 0))
    due = [lane for lane, wait in waits.items() if wait <= selector.probe_until]
    # A lane that the agent cannot or will not take must not hold the first place for ever.
    chance = random.Random(f"{situation.seed}/probe")
    if not due and waits and chance.random() < _DECLINED_PROBE_CHANCE:
        return chance.choice(sorted(waits))
    return max(sorted(due), key=waits.__getitem__, default=None)


def _probe_interval(lane: str, situation: Situation) -> int:
    selector, estimate = situation.settings.selector, situation.estimates[lane]
    was, now, latest = estimate.previous_mean, estimate.observed_mean, estimate.last_grade
    if not situation.use_grades or was is None or now is None or latest is None:
        return selector.probe_unsettled_after if lane in situation.avoid else selector.probe_after
    if latest > (was + now) / 2 > now and not estimate.empty_visits:
        return _SECOND_LOOK_AFTER  # It fell, but its last visit was good: one more would tell.
    return selector.probe_unsettled_after


def _wait(candidate: Candidate, situation: Situation) -> int:
    """A task has not been kept waiting for longer than it has existed."""
    wait, sessions = situation.waits[candidate.category], situation.sessions
    if candidate.task and (created := candidate.task.created):
        return min(wait, len(sessions) - bisect_left(sessions, created, key=lambda s: s.time))
    return wait
