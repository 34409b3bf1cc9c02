"""Means that compare with a threshold the same way in any order of addition."""

import math
from collections.abc import Sequence

DIGITS = 6


def mean(values: Sequence[float]) -> float:
    return round(math.fsum(values) / len(values), DIGITS)


def standard_error(values: Sequence[float]) -> float | None:
    if len(values) < 2:
        return None
    centre = mean(values)
    variance = math.fsum((value - centre) ** 2 for value in values) / (len(values) - 1)
    return round(math.sqrt(variance / len(values)), DIGITS)
