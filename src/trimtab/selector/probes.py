"""Which lane is due a visit. A lane that is never tried could never be seen to recover."""

import random
from bisect import bisect_left
from collections.abc import Sequence

from trimtab.selector.situation import Candidate, Situation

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
    was, now, latest = estimate.previous_mean or 0, estimate.observed_mean or 0, estimate.last_grade
    has_fallen = situation.use_grades and was > now
    if has_fallen and latest and latest > (was + now) / 2 and not estimate.empty_visits:
        return _SECOND_LOOK_AFTER  # Its last visit was like the old days: one more would tell.
    if has_fallen or lane in situation.avoid:
        return selector.probe_fallen_after
    return selector.probe_after


def _wait(candidate: Candidate, situation: Situation) -> int:
    """A task has not been kept waiting for longer than it has existed."""
    wait, sessions = situation.waits[candidate.category], situation.sessions
    if candidate.task and (created := candidate.task.created):
        return min(wait, len(sessions) - bisect_left(sessions, created, key=lambda s: s.time))
    return wait
