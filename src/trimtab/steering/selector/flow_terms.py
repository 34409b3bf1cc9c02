"""Terms for whether work can get done: its supply, the review queue and friction."""

from trimtab.steering.selector.situation import Candidate, Situation, Term

_LEAST_IDLE_RATE = 0.05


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
