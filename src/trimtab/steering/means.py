"""A rounded mean, so that floating-point error cannot change a comparison with a threshold."""

import math
from collections.abc import Sequence

from trimtab.grading.drift import DIGITS


def mean(values: Sequence[float]) -> float:
    return round(math.fsum(values) / len(values), DIGITS)
