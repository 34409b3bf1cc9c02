"""Means that compare with a threshold the same way in any order of addition."""

import math
from collections.abc import Sequence

from trimtab.grading.drift import DIGITS


def mean(values: Sequence[float]) -> float:
    return round(math.fsum(values) / len(values), DIGITS)
