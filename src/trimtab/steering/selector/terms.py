"""The terms of a pick's score. To add one, write its function and list it here."""

from collections.abc import Callable

from trimtab.steering.selector import balance_terms, flow_terms, quality_terms, task_terms
from trimtab.steering.selector.situation import Candidate, Situation, Term

TERMS: dict[str, Callable[[Candidate, Situation], Term | None]] = {
    "priority": task_terms.priority,
    "unblocks": task_terms.unblocks,
    "quality": quality_terms.expected_grade,
    "weight": quality_terms.steering_weight,
    "idle": flow_terms.idle_discount,
    "pr_queue": flow_terms.review_queue,
    "internal": flow_terms.internal_work,
    "failures": flow_terms.failing_lane,
    "diversity": balance_terms.variety,
    "crowding": balance_terms.crowding,
    "rest": balance_terms.rest,
    "target": balance_terms.target_share,
}
