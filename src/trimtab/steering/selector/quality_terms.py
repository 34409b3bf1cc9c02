"""Terms that come from grades."""

from trimtab.core.taxonomy import mention
from trimtab.core.text import beside, plural
from trimtab.recommendation import Estimate
from trimtab.steering.selector.bandit import doubt
from trimtab.steering.selector.situation import Candidate, Situation, Term


def expected_grade(candidate: Candidate, situation: Situation) -> Term | None:
    if not situation.use_grades:
        return None
    estimate, settings = situation.estimates[candidate.category], situation.settings
    threshold = settings.steering.threshold
    level = threshold if estimate.mean is None else estimate.mean
    points = situation.points.quality * (level + doubt(estimate, settings) - threshold)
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
