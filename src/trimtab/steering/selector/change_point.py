"""Has a lane's level changed? Averaging through a collapse would take dozens of sessions."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

_SHORTEST_RUN = 2  # One failure is noise.
_LEAST_PART_OF_THE_STEP = 0.25
_LEAST_NOISE = 0.12  # Grades come in steps, so a short run of equal ones understates the spread.


def split_at_last_change(
    grades: Sequence[float], least_z: float
) -> tuple[Sequence[float], Sequence[float]]:
    """The grades at the previous level (empty if there was none), and those at the present one."""
    noise = _noise(grades)
    before: Sequence[float] = ()
    while (at := _clearest_split(grades, least_z * noise)) is not None:
        before, grades = grades[:at], grades[at:]
    return before, grades


def _noise(grades: Sequence[float]) -> float:
    """The standard deviation, from neighbouring grades, so that a step barely inflates it."""
    steps = [(later - earlier) ** 2 for earlier, later in pairwise(grades)]
    return max(math.sqrt(sum(steps) / (2 * len(steps))) if steps else 0, _LEAST_NOISE)


def _clearest_split(grades: Sequence[float], least_contrast: float) -> int | None:
    n = len(grades)
    totals = list(accumulate(grades, initial=0.0))
    best, best_contrast = None, least_contrast
    for at in range(_SHORTEST_RUN, n - _SHORTEST_RUN + 1):
        before, after = totals[at] / at, (totals[n] - totals[at]) / (n - at)
        contrast = abs(after - before) * math.sqrt(at * (n - at) / n)
        if contrast > best_contrast and _all_moved(grades[at : at + _SHORTEST_RUN], before, after):
            best, best_contrast = at, contrast
    return best


def _all_moved(grades: Sequence[float], before: float, after: float) -> bool:
    """One extreme grade must not carry its ordinary neighbour over the line."""
    return all((grade - before) / (after - before) > _LEAST_PART_OF_THE_STEP for grade in grades)
