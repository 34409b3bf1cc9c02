"""Terms that come from the task itself."""

from trimtab.core.text import plural
from trimtab.inputs.tasks.task import PRIORITIES
from trimtab.steering.selector.situation import Candidate, Situation, Term

_PRIORITY_NAMES = {level: name for name, level in PRIORITIES.items()}
_MOST_UNBLOCKED = 3  # More would let a long chain outrank a whole level of priority.


def priority(candidate: Candidate, situation: Situation) -> Term | None:
    if not (level := candidate.priority):
        return None
    return Term(level * situation.points.priority, f"{_PRIORITY_NAMES[level]} priority")


def unblocks(candidate: Candidate, situation: Situation) -> Term | None:
    if not (count := candidate.task.unblocks if candidate.task else 0):
        return None
    points = min(count, _MOST_UNBLOCKED) * situation.points.unblocks
    return Term(points, f"unblocks {plural(count, 'task')}")
