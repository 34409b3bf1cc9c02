"""The terms of a pick's score. To add one, write its function and list it in `TERMS`."""

from collections.abc import Callable

from trimtab.core.taxonomy import mention
from trimtab.core.text import beside, plural
from trimtab.inputs.tasks.task import PRIORITIES
from trimtab.recommendation import Estimate
from trimtab.steering.selector.bandit import uncertainty
from trimtab.steering.selector.situation import Candidate, Situation, Term

_PRIORITY_NAMES = {level: name for name, level in PRIORITIES.items()}
_MOST_UNBLOCKED = 3  # More would let a long chain outrank a whole level of priority.

_LEAST_IDLE_RATE = 0.05

_SOFTENED = 0.25
_CROWDING_WINDOW = 20
_RESTED_FROM = 5


# Terms from the task itself


def priority(candidate: Candidate, situation: Situation) -> Term | None:
    if not (level := candidate.priority):
        return None
    return Term(level * situation.points.priority, f"{_PRIORITY_NAMES[level]} priority")


def unblocks(candidate: Candidate, situation: Situation) -> Term | None:
    if not (count := candidate.task.unblocks if candidate.task else 0):
        return None
    points = min(count, _MOST_UNBLOCKED) * situation.points.unblocks
    return Term(points, f"unblocks {plural(count, 'task')}")


# Terms from grades


def expected_grade(candidate: Candidate, situation: Situation) -> Term | None:
    if not situation.use_grades:
        return None
    estimate, settings = situation.estimates[candidate.category], situation.settings
    threshold = settings.steering.threshold
    level = threshold if estimate.mean is None else estimate.mean
    points = situation.points.quality * (level + uncertainty(estimate, settings) - threshold)
    return Term(points, f"{mention(candidate.category)} {_evidence(estimate, threshold)}")


def steering_weight(candidate: Candidate, situation: Situation) -> Term | None:
    lane = situation.lanes.get(candidate.category)
    if not situation.use_grades or lane is None or lane.weight == 1:
        return None
    if lane.weight > 1 and not situation.deserves_a_boost(candidate):
        return None
    verdict = "avoided" if candidate.category in situation.avoid else "preferred"
    return Term(situation.points.weight * (lane.weight - 1), f"{verdict} during drift")


def _evidence(estimate: Estimate, threshold: float) -> str:
    if estimate.observed_mean is None:
        return "has no graded work yet"
    text = (
        f"averages {beside(estimate.observed_mean, threshold)} over {plural(estimate.n, 'session')}"
    )
    if estimate.previous_mean is not None:
        text += f" ({estimate.previous_mean:.2f} before)"
    return f"{text} (stale: none since {estimate.last_graded:%Y-%m-%d})" if estimate.stale else text


# Terms for whether work can get done: its supply, the review queue and friction


def idle_discount(candidate: Candidate, situation: Situation) -> Term | None:
    """Finding nothing to do is sound work, and a reason to look less often."""
    rate = situation.estimates[candidate.category].idle_rate
    if candidate.task or rate < _LEAST_IDLE_RATE:
        return None
    return Term(-situation.points.idle * rate, f"about {rate:.0%} of recent visits found no work")


def review_queue(candidate: Candidate, situation: Situation) -> Term | None:
    queue, points = situation.pr_queue, situation.points
    cost = {"yellow": points.yellow_queue, "red": points.red_queue}.get(queue.status)
    in_review = candidate.task is not None and candidate.task.state == "ready_for_review"
    if not cost or in_review or candidate.tagged_internal:
        return None
    if candidate.category not in situation.settings.selector.pr_lanes:
        return None
    return Term(-cost, f"would add to a {queue.status} PR queue of {queue.open}")


def internal_work(candidate: Candidate, situation: Situation) -> Term | None:
    friction, selector = situation.friction, situation.settings.selector
    is_internal = candidate.tagged_internal or candidate.category in selector.internal_lanes
    if not (is_internal and _friction_counts(situation) and situation.deserves_a_boost(candidate)):
        return None
    if friction.blocked_rate > selector.friction.blocked:
        why = f"{friction.blocked_rate:.0%} of sessions are blocked"
    elif friction.noop_rate > selector.friction.noop:
        why = f"{friction.noop_rate:.0%} of sessions do nothing"
    else:
        return None
    return Term(situation.points.internal, f"internal work, while {why}")


def failing_lane(candidate: Candidate, situation: Situation) -> Term | None:
    friction = situation.friction
    here, total = friction.failures.get(candidate.category), sum(friction.failures.values())
    too_many = friction.failure_rate > situation.settings.selector.friction.failure
    if not (here and too_many and _friction_counts(situation)):
        return None
    points = -situation.points.failures * here / total
    return Term(points, f"{here} of {total} recent failures were in this lane")


def _friction_counts(situation: Situation) -> bool:
    return situation.friction.n >= situation.settings.steering.min_sessions


# Terms that keep the mix of work varied, and near its targets


def variety(candidate: Candidate, situation: Situation) -> Term | None:
    lane, points = candidate.category, situation.points
    if lane == situation.main_lane:
        return None
    if how := situation.overused.get(lane):
        # A flag that is nearly always up must not veto real tasks. Standing lanes still rotate.
        if candidate.task and situation.guard_is_saturated:
            return Term(-points.overused * _SOFTENED, f"overused, {how}, as is usual here")
        return Term(-points.overused, f"overused, {how}")
    window = situation.diversity.window
    if window and lane not in situation.diversity.counts and situation.deserves_a_boost(candidate):
        return Term(points.missing, f"missing from the last {window}")
    return None


def crowding(candidate: Candidate, situation: Situation) -> Term | None:
    """Penalise a busy lane: its best work goes first, and its grades may be wrong."""
    if candidate.task or candidate.category == situation.main_lane or not situation.use_grades:
        return None
    recent = situation.sessions[-_CROWDING_WINDOW:]
    if not (count := sum(session.category == candidate.category for session in recent)):
        return None
    points = -situation.points.crowding * (count / _CROWDING_WINDOW) ** 2
    return Term(points, f"diminishing returns after {count} of the last {len(recent)} sessions")


def rest(candidate: Candidate, situation: Situation) -> Term | None:
    """Favour a lane that was left alone: work has built up there, and its grades are old."""
    wait = situation.waits[candidate.category]
    if candidate.task or wait < _RESTED_FROM or not situation.use_grades:
        return None
    share = min(wait / (2 * situation.settings.selector.probe_after), 1)
    return Term(situation.points.rest * share, f"left alone for {wait} sessions")


def target_share(candidate: Candidate, situation: Situation) -> Term | None:
    target = situation.targets.get(candidate.category)
    if target is None or not situation.sessions:
        return None
    recent = situation.sessions[-situation.settings.selector.target_window :]
    share = sum(session.category == candidate.category for session in recent) / len(recent)
    lack = max((target - share) / target, -1) if target else -1
    if not lack or (lack > 0 and not situation.deserves_a_boost(candidate)):
        return None
    reason = f"{share:.0%} of sessions against a target of {target:.0%}"
    return Term(situation.points.target * lack, reason)


TERMS: dict[str, Callable[[Candidate, Situation], Term | None]] = {
    "priority": priority,
    "unblocks": unblocks,
    "quality": expected_grade,
    "weight": steering_weight,
    "idle": idle_discount,
    "pr_queue": review_queue,
    "internal": internal_work,
    "failures": failing_lane,
    "diversity": variety,
    "crowding": crowding,
    "rest": rest,
    "target": target_share,
}
