"""Means that compare with a threshold the same way in any order of addition."""

import math
from collections.abc import Sequence

DIGITS = 6


def mean(values: Sequence[float]) -> float:
    return round(math.fsum(values) / len(values), DIGITS)
