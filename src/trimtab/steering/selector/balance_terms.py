"""Terms that keep the mix of work varied, and near its targets."""

from trimtab.steering.selector.situation import Candidate, Situation, Term

_SOFTENED = 0.25


def variety(candidate: Candidate, situation: Situation) -> Term | None:
    lane, points = candidate.category, situation.points
    if how := situation.overused.get(lane):
        # A flag that is nearly always up must not veto real tasks. Standing lanes still rotate.
        if candidate.task and situation.guard_is_saturated:
            return Term(-points.overused * _SOFTENED, f"overused, {how}, as is usual here")
        return Term(-points.overused, f"overused, {how}")
    window = situation.diversity.window
    if window and lane not in situation.diversity.counts and situation.deserves_a_boost(candidate):
        return Term(points.missing, f"missing from the last {window}")
    return None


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
