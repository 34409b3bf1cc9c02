"""Which lane is due a visit. A lane that is never tried could never be seen to recover."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from trimtab.core.taxonomy import mention
from trimtab.core.text import plural
from trimtab.recommendation import Estimate
from trimtab.steering.selector.situation import Candidate, Situation

_DECLINED_PROBE_CHANCE = 0.25
_SECOND_LOOK_AFTER = 3
_SETTLED_FROM = 8
"""Grades since a fall, after which the lower level is taken to be the lane's own."""
_FAR_BEHIND = 0.1
_FAR_BEHIND_WAITS = 2


class Probe(NamedTuple):
    lane: str
    wait: int
    interval: int
    reason: str


def due_probe(candidates: Sequence[Candidate], situation: Situation) -> Probe | None:
    """Of these candidates' lanes, the one that has waited longest, if that is long enough."""
    selector = situation.settings.selector
    probes = sorted({_probe(candidate, situation) for candidate in candidates})
    overdue = [probe for probe in probes if probe.wait >= probe.interval]
    patience = max(selector.probe_until - selector.probe_after, 0)
    due = [
        probe
        for probe in overdue
        if probe.wait <= max(probe.interval, selector.probe_after) + patience
    ]
    # A lane that the agent cannot or will not take must not hold the first place for ever.
    chance = random.Random(f"{situation.seed}/probe")
    if not due and overdue and chance.random() < _DECLINED_PROBE_CHANCE:
        return chance.choice(overdue)
    return max(due, key=lambda probe: probe.wait, default=None)


def _probe(candidate: Candidate, situation: Situation) -> Probe:
    lane, wait = candidate.category, situation.wait_of(candidate)
    interval = _interval(candidate, situation)
    since = f"{mention(lane)} was last tried {plural(situation.waits[lane], 'session')} ago"
    is_upkeep = lane in situation.settings.selector.upkeep_lanes
    if is_upkeep and not situation.has_run_dry(candidate) and situation.upkeep_interval < interval:
        interval = situation.upkeep_interval
        return Probe(lane, wait, interval, f"upkeep: {since}, and is due every {interval}")
    return Probe(lane, wait, interval, f"probe: {since}, and may have changed")


def _interval(candidate: Candidate, situation: Situation) -> int:
    selector, lane = situation.settings.selector, candidate.category
    estimate = situation.estimates[lane]
    usual = selector.probe_unsettled_after if lane in situation.avoid else selector.probe_after
    was, now, latest = estimate.previous_mean, estimate.observed_mean, estimate.last_grade
    if not situation.use_grades or now is None or latest is None:
        return usual
    if was is not None and was > now:
        if latest > (was + now) / 2 and not estimate.empty_visits:
            return _SECOND_LOOK_AFTER  # It fell, but its last visit was good: one more would tell.
        if estimate.n < _SETTLED_FROM:
            return selector.probe_unsettled_after
    is_costly = candidate.task is None and _is_far_behind(estimate, situation)
    return usual * _FAR_BEHIND_WAITS if is_costly else usual


def _is_far_behind(estimate: Estimate, situation: Situation) -> bool:
    best = max(other.mean or 0 for other in situation.estimates.values())
    is_known = estimate.n >= situation.settings.steering.lane_min_sessions
    return is_known and best - (estimate.mean or 0) > _FAR_BEHIND
