"""Terms that keep the mix of work varied, and near its targets."""

from trimtab.steering.selector.situation import Candidate, Situation, Term

_SOFTENED = 0.25
_CROWDING_WINDOW = 20
_RESTED_FROM = 5


def variety(candidate: Candidate, situation: Situation) -> Term | None:
    lane, points = candidate.category, situation.points
    if lane == situation.mainstay:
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
    """A lane's best work is taken first, and no one lane's grades are trusted with everything."""
    if candidate.task or candidate.category == situation.mainstay or not situation.use_grades:
        return None
    recent = situation.sessions[-_CROWDING_WINDOW:]
    if not (count := sum(session.category == candidate.category for session in recent)):
        return None
    points = -situation.points.crowding * (count / _CROWDING_WINDOW) ** 2
    return Term(points, f"diminishing returns after {count} of the last {len(recent)} sessions")


def rest(candidate: Candidate, situation: Situation) -> Term | None:
    """Work gathers in a lane that is left alone, and its old grades say less."""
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
