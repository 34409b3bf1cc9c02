"""The *terms* that add up to a pick's score. To add one, write a function and list it in `TERMS`.

Each function returns points and a reason, or None if it does not apply. In names, a "lane" is a
category.
"""

from collections.abc import Callable

from trimtab.core.taxonomy import mention
from trimtab.core.text import beside, plural
from trimtab.inputs.tasks.task import PRIORITIES
from trimtab.steering.selector.bandit import uncertainty
from trimtab.steering.selector.draw import draw
from trimtab.steering.selector.hedges import CROWDING_WINDOW
from trimtab.steering.selector.situation import Candidate, Situation, Term

_PRIORITY_NAMES = {level: name for name, level in PRIORITIES.items()}
_MOST_UNBLOCKED = 3  # More would let a long chain outrank a whole level of priority.

_LEAST_IDLE_RATE = 0.05

_SOFTENED = 0.25
_RESTED_FROM = 5


# Terms from the task itself


def priority(candidate: Candidate, situation: Situation) -> Term | None:
    if not (level := candidate.priority):
        return None
    # A listed task's position already reflects its priority, and how well its list is maintained.
    points = 0 if candidate.task and candidate.task.position else level * situation.points.priority
    return Term(points, f"Its priority is {_PRIORITY_NAMES[level]}")


def unblocks(candidate: Candidate, situation: Situation) -> Term | None:
    if not (count := candidate.task.unblocks if candidate.task else 0):
        return None
    points = min(count, _MOST_UNBLOCKED) * situation.points.unblocks
    return Term(points, f"It unblocks {plural(count, 'task')}")


def listed_order(candidate: Candidate, situation: Situation) -> Term | None:
    if not (above := situation.places.get(candidate.task.id) if candidate.task else 0):
        return None
    points = -above * situation.points.order
    return Term(
        points, f"It counts against it that your task lists put {plural(above, 'other task')} first"
    )


# Terms from grades


def expected_grade(candidate: Candidate, situation: Situation) -> Term | None:
    if not situation.use_grades:
        return None
    mean, threshold = (
        situation.estimates[candidate.category].mean,
        situation.settings.steering.threshold,
    )
    points = 0 if mean is None else situation.points.quality * (mean - threshold)
    return Term(points, _how_it_went(candidate, situation))


def spread_of(candidate: Candidate, situation: Situation) -> float:
    """The standard deviation of the candidate's random draw, in points."""
    estimate = situation.estimates[candidate.category]
    return situation.points.quality * uncertainty(estimate, situation.settings)


def thompson_draw(candidate: Candidate, situation: Situation) -> Term | None:
    """Random points that turn the `quality` term into a sample. A category's tasks share one."""
    if not situation.use_grades:
        return None
    return Term(draw(spread_of(candidate, situation), situation.seed, candidate.category), None)


def padding(candidate: Candidate, situation: Situation) -> Term | None:
    """Cancel the lead of a category whose grades may be inflated over the best of the others."""
    if candidate.task or not situation.use_grades or candidate.category not in situation.padded:
        return None
    means = {lane: each.mean for lane, each in situation.estimates.items() if each.mean}
    own = means.get(candidate.category, 0)
    best = max((mean for lane, mean in means.items() if lane not in situation.padded), default=own)
    reason = "Its good grades come with over twice the usual commits, so they may be inflated"
    return Term(-situation.points.quality * (own - best), reason) if own > best else None


def steering_weight(candidate: Candidate, situation: Situation) -> Term | None:
    lane = situation.lanes.get(candidate.category)
    if not situation.use_grades or lane is None or lane.weight == 1:
        return None
    if lane.weight > 1 and not situation.deserves_a_boost(candidate):
        return None
    verdict = "avoided" if candidate.category in situation.avoid else "preferred"
    return Term(
        situation.points.weight * (lane.weight - 1),
        f"This kind of work is {verdict} while the heartbeat is low",
    )


def _how_it_went(candidate: Candidate, situation: Situation) -> str:
    """A sentence on the category's grades, using the same figures as `trimtab heartbeat`."""
    name, level = mention(candidate.category), situation.level_of(candidate.category)
    if level is None:
        return f"No session of this kind of work ({name}) has been graded yet"
    threshold, lane = situation.settings.steering.threshold, situation.lanes.get(candidate.category)
    verdict = "went well" if level >= threshold else "graded a little low"
    verdict = "went poorly" if situation.is_poor(candidate) else verdict
    average = f"average {beside(level, threshold)}"
    if lane is None or lane.mean is None:
        last = f"{situation.estimates[candidate.category].last_graded:%Y-%m-%d}"
        return f"Earlier {name} sessions {verdict} ({average}), but none is graded since {last}"
    if lane.state == "insufficient_data":
        return f"There are too few recent {name} sessions to judge ({average} over {lane.n})"
    if level != lane.mean:
        overall = beside(lane.mean, threshold)
        return f"The latest few {name} sessions {verdict} ({average}, against {overall} overall)"
    return f"Recent {name} sessions {verdict} ({average})"


# Terms for whether work can get done: its supply, the review queue and friction


def idle_discount(candidate: Candidate, situation: Situation) -> Term | None:
    """Penalise a category whose sessions often find nothing to do, so that it is tried less."""
    rate = situation.estimates[candidate.category].idle_rate
    if candidate.task or rate < _LEAST_IDLE_RATE:
        return None
    return Term(
        -situation.points.idle * rate,
        f"About {rate:.0%} of recent sessions of this kind found nothing to do",
    )


def review_queue(candidate: Candidate, situation: Situation) -> Term | None:
    queue, points = situation.pr_queue, situation.points
    cost = {"yellow": points.yellow_queue, "red": points.red_queue}.get(queue.status)
    in_review = candidate.task is not None and candidate.task.state == "ready_for_review"
    if not cost or in_review or candidate.tagged_internal:
        return None
    if candidate.category not in situation.settings.selector.pr_lanes:
        return None
    return Term(-cost, f"It would add to the {queue.open} pull requests that wait for review")


def internal_work(candidate: Candidate, situation: Situation) -> Term | None:
    friction, selector = situation.friction, situation.settings.selector
    is_internal = candidate.tagged_internal or candidate.category in selector.internal_lanes
    if not (is_internal and _friction_counts(situation) and situation.deserves_a_boost(candidate)):
        return None
    if situation.is_poor(candidate):
        return None
    if friction.blocked_rate > selector.friction.blocked:
        why = f"{friction.blocked_rate:.0%} of recent sessions were blocked"
    elif friction.noop_rate > selector.friction.noop:
        why = f"{friction.noop_rate:.0%} of recent sessions produced nothing"
    else:
        return None
    return Term(
        situation.points.internal,
        f"{why}, so work of a kind that seldom waits on other people is favoured",
    )


def failing_lane(candidate: Candidate, situation: Situation) -> Term | None:
    friction = situation.friction
    here, total = friction.failures.get(candidate.category), sum(friction.failures.values())
    too_many = friction.failure_rate > situation.settings.selector.friction.failure
    if not (here and too_many and _friction_counts(situation)):
        return None
    points = -situation.points.failures * here / total
    return Term(points, f"This kind of work had {here} of the {total} recent failures")


def _friction_counts(situation: Situation) -> bool:
    return situation.friction.n >= situation.settings.steering.min_sessions


# Terms that keep the mix of work varied, and near its targets


def variety(candidate: Candidate, situation: Situation) -> Term | None:
    lane, points = candidate.category, situation.points
    if lane == situation.main_lane:
        return None
    if how := situation.overused.get(lane):
        # If overuse is nearly always flagged, soften the penalty, but only for real tasks.
        if candidate.task and situation.guard_is_saturated:
            return Term(
                -points.overused * _SOFTENED,
                f"This kind of work has had {how}, which is usual here",
            )
        return Term(-points.overused, f"This kind of work has had {how}")
    window = situation.diversity.window
    if window and lane not in situation.diversity.counts and situation.deserves_a_boost(candidate):
        return Term(
            points.missing,
            f"This kind of work was not done in the last {plural(window, 'session')}",
        )
    return None


def crowding(candidate: Candidate, situation: Situation) -> Term | None:
    """Penalise a busy category: its best work may be done already, or its grades inflated."""
    if candidate.task or candidate.category == situation.main_lane or not situation.use_grades:
        return None
    recent = situation.sessions[-CROWDING_WINDOW:]
    if not (count := sum(session.category == candidate.category for session in recent)):
        return None
    hedge = 1 if candidate.category in situation.padded else situation.hedge
    points = -hedge * situation.points.crowding * (count / CROWDING_WINDOW) ** 2
    return Term(
        points,
        f"There may be little left to do, as this kind of work had {count} of the last "
        f"{len(recent)} sessions",
    )


def rest(candidate: Candidate, situation: Situation) -> Term | None:
    """Favour a category that has gone unused, since work may have built up there."""
    wait = situation.waits[candidate.category]
    if candidate.task or wait < _RESTED_FROM or not situation.use_grades:
        return None
    share = min(wait / (2 * situation.settings.selector.probe_after), 1)
    return Term(
        situation.hedge * situation.points.rest * share,
        f"Work may have built up in the {wait} sessions since this kind was last done",
    )


def target_share(candidate: Candidate, situation: Situation) -> Term | None:
    target = situation.targets.get(candidate.category)
    if target is None or not situation.sessions:
        return None
    recent = situation.sessions[-situation.settings.selector.target_window :]
    share = sum(session.category == candidate.category for session in recent) / len(recent)
    lack = max((target - share) / target, -1) if target else -1
    if not lack or (lack > 0 and not situation.deserves_a_boost(candidate)):
        return None
    reason = f"This kind of work has {share:.0%} of sessions, against a target of {target:.0%}"
    return Term(situation.points.target * lack, reason)


TERMS: dict[str, Callable[[Candidate, Situation], Term | None]] = {
    "priority": priority,
    "unblocks": unblocks,
    "order": listed_order,
    "quality": expected_grade,
    "draw": thompson_draw,
    "padding": padding,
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
BY_LANE_HISTORY = frozenset({"quality", "draw", "weight", "failures", "diversity"})
"""The terms that a task does not get if its category is only a default."""
