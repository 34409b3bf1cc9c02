"""Decides when to *probe*: to suggest a category (a "lane" in the code) that has gone unused.

A category that is never tried could never be seen to recover. Waits and intervals are counted in
sessions.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

from trimtab.core.taxonomy import mention
from trimtab.core.text import plural
from trimtab.inputs.tasks.task import PRIORITIES
from trimtab.recommendation import Estimate, Pick
from trimtab.steering.selector.hedges import chance_that_neglect_costs
from trimtab.steering.selector.situation import Candidate, Situation

_DECLINED_PROBE_CHANCE = 0.25
_SECOND_LOOK_AFTER = 3
_SETTLED_FROM = 8
"""After this many grades since a fall, the lower level counts as the category's normal one."""
_FAR_BEHIND = 0.1
_FAR_BEHIND_WAITS, _SETTLED_FLEET_WAITS = 2, 6
"""The range of multipliers for the probe interval of a category that is far behind the best. The
less evidence there is that a rest helps a category, the higher the multiplier."""
_SHORTEST_INTERVAL = 7

_LANES_NAMED = 3


class Probe(NamedTuple):
    lane: str
    wait: int
    interval: int
    reason: str


def due_probe(candidates: Sequence[Candidate], situation: Situation) -> Probe | None:
    """The probe to suggest now, if any: usually the due category that has waited longest."""
    selector = situation.settings.selector
    upkeep = _upkeep_interval(situation)
    probes = sorted({_probe(candidate, situation, upkeep) for candidate in candidates})
    overdue = [probe for probe in probes if probe.wait >= probe.interval]
    patience = max(selector.probe_until - selector.probe_after, 0)
    due = [
        probe
        for probe in overdue
        if probe.wait <= max(probe.interval, selector.probe_after) + patience
    ]
    # A probe that the agent keeps ignoring is offered only sometimes, or it would always be first.
    chance = random.Random(f"{situation.seed}/probe")
    if not due and overdue and chance.random() < _DECLINED_PROBE_CHANCE:
        return chance.choice(overdue)
    return max(due, key=lambda probe: probe.wait, default=None)


def _probe(candidate: Candidate, situation: Situation, upkeep: int) -> Probe:
    lane, wait = candidate.category, situation.wait_of(candidate)
    interval = _interval(candidate, situation)
    since = f"{mention(lane)} was last tried {plural(situation.waits[lane], 'session')} ago"
    is_upkeep = lane in situation.settings.selector.upkeep_lanes
    if is_upkeep and not situation.has_run_dry(candidate) and upkeep < interval:
        return Probe(lane, wait, upkeep, f"Upkeep is due every {upkeep} sessions, and {since}")
    return Probe(lane, wait, interval, f"This is a trial: {since}, and may go differently now")


def _interval(candidate: Candidate, situation: Situation) -> int:
    selector, lane = situation.settings.selector, candidate.category
    estimate = situation.estimates[lane]
    usual = selector.probe_unsettled_after if lane in situation.avoid else selector.probe_after
    was, now, latest = estimate.previous_mean, estimate.observed_mean, estimate.last_grade
    if not situation.use_grades or now is None or latest is None:
        return usual
    if was is not None and was > now:
        if latest > (was + now) / 2 and not estimate.empty_visits:
            # The category's grades fell, but its latest was good, so check again soon.
            return _SECOND_LOOK_AFTER
        if estimate.n < _SETTLED_FROM:
            return selector.probe_unsettled_after
    if candidate.task or not _is_far_behind(estimate, situation):
        return usual
    faded = 0 if lane in situation.avoid else 1 - situation.hedge
    return round(usual * (_FAR_BEHIND_WAITS + faded * (_SETTLED_FLEET_WAITS - _FAR_BEHIND_WAITS)))


def _is_far_behind(estimate: Estimate, situation: Situation) -> bool:
    best = max(other.mean or 0 for other in situation.estimates.values())
    is_known = estimate.n >= situation.settings.steering.lane_min_sessions
    return is_known and best - (estimate.mean or 0) > _FAR_BEHIND


def _upkeep_interval(situation: Situation) -> int:
    """Sessions between probes of a maintenance category, whose benefit shows in other work."""
    selector = situation.settings.selector
    sessions = situation.sessions if situation.use_grades else ()
    chance = chance_that_neglect_costs(sessions, selector.upkeep_lanes)
    rate = chance / _SHORTEST_INTERVAL + (1 - chance) / selector.upkeep_every
    return min(round(1 / rate), selector.upkeep_every)


def starvation_note(picks: Sequence[Pick], situation: Situation) -> str | None:
    """A note for the owner if tasks keep crowding out a category, which probes cannot prevent."""
    tasks = {candidate.task.id: candidate for candidate in situation.candidates if candidate.task}
    if not picks or picks[0].probe or not (first := tasks.get(picks[0].task or "")):
        return None
    is_pressing = first.priority >= PRIORITIES["high"]
    starved = {
        candidate.category: situation.waits[candidate.category]
        for candidate in situation.candidates
        if candidate.category != first.category
        and situation.can_probe(candidate)
        and (candidate.task or (is_pressing and not situation.has_run_dry(candidate)))
        and situation.wait_of(candidate) >= situation.settings.selector.probe_until
    }
    if not starved:
        return None
    longest_first = sorted(starved, key=lambda lane: (-starved[lane], lane))
    named = [
        f"{mention(n)} for {plural(starved[n], 'session')}" for n in longest_first[:_LANES_NAMED]
    ]
    more = (
        f" and {plural(len(starved) - _LANES_NAMED, 'more category', 'more categories')}"
        if len(starved) > _LANES_NAMED
        else ""
    )
    cause = "High-priority tasks" if is_pressing else "Other tasks"
    return f"{cause} come first, and no session has worked in {', '.join(named)}{more}"
