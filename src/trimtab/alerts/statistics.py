"""The statistical tests that the checks share. Evidence is always a log-likelihood ratio."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Values = NDArray[np.float64]

LEAST_SPREAD = 0.03
"""The minimum standard deviation. Without it, identical grades make any difference significant."""
SURE = 2.0
"""A difference counts once it exceeds this many standard errors."""


class Episode(NamedTuple):
    start: int
    stop: int
    evidence: float
    ongoing: bool


def episodes(steps: Values, threshold: float) -> list[Episode]:
    """The periods in which evidence for a fault builds up: a CUSUM that also finds the end.

    An episode is detected once the steps add up to `threshold`, and is over once the sum has fallen
    that far from its peak. The margin keeps an alert from turning on and off.
    """
    found: list[Episode] = []
    total = np.concatenate(([0.0], np.cumsum(steps)))
    origin = 0
    while True:
        rest = total[origin:]
        called = rest - np.minimum.accumulate(rest) >= threshold
        if not called.any():
            return found
        alarm = origin + int(called.argmax())
        start = alarm - int(total[origin : alarm + 1][::-1].argmin())
        after = total[alarm:]
        over = np.maximum.accumulate(after) - after >= threshold
        ongoing = not over.any()
        end = len(total) if ongoing else alarm + int(over.argmax())
        origin = alarm + int(total[alarm:end].argmax())
        found.append(Episode(start, origin, float(total[origin] - total[start]), ongoing))
        if ongoing:
            return found


def flag_steps(flags: Mask, usual: float, faulty: float) -> Values:
    """Each session's evidence that flags come at the faulty rate and not at the usual one."""
    return np.where(flags, math.log(faulty / usual), math.log((1 - faulty) / (1 - usual)))


def excess_evidence(flags: Mask, control: Mask) -> float:
    """Evidence that `flags` is true more often than `control`."""
    if not len(flags) or not len(control) or flags.mean() <= control.mean():
        return 0.0
    return _fit(flags) + _fit(control) - _fit(np.concatenate((flags, control)))


def _fit(flags: Mask) -> float:
    hits = int(flags.sum())
    return sum(n * math.log(n / len(flags)) for n in (hits, len(flags) - hits) if n)


def difference_evidence(one: Values, other: Values) -> float:
    """Evidence that two samples have different means."""
    if min(len(one), len(other)) < 2:
        return 0.0
    size = len(one) + len(other)
    within = max((one.var() * len(one) + other.var() * len(other)) / size, LEAST_SPREAD**2)
    between = (one.mean() - other.mean()) ** 2 * len(one) * len(other) / size**2
    return (size - 2) / 2 * math.log1p(between / within)


class Comparison(NamedTuple):
    """Two means and the standard error of their difference.

    All are NaN if either side has no values, so `fell_by` and `rose_by` are then false.
    """

    was: float
    now: float
    error: float

    @property
    def fall(self) -> float:
        return self.was - self.now

    def fell_by(self, least: float) -> bool:
        return self.fall > max(least, SURE * self.error)

    def rose_by(self, least: float) -> bool:
        return -self.fall > max(least, SURE * self.error)


def compare(values: Values, kinds: Rows, control: Rows, rows: Rows) -> Comparison:
    """Compare the mean of `rows` with that of `control`, weighted to the same mix of `kinds`.

    For a kind that `control` lacks, its overall mean is used.
    """
    control, rows = control[~np.isnan(values[control])], rows[~np.isnan(values[rows])]
    if not len(control) or not len(rows):
        return Comparison(math.nan, math.nan, math.nan)
    means = group_means(values[control], kinds[control], kinds.max() + 1)
    usual = np.nan_to_num(means, nan=values[control].mean())
    within = sum(values[side].var() * len(side) for side in (rows, control))
    error = math.sqrt(within / (len(rows) * len(control)))
    return Comparison(float(usual[kinds[rows]].mean()), float(values[rows].mean()), error)


def group_means(values: Values, codes: Rows, size: int = 0) -> Values:
    """The mean for each code, of at least `size` codes. It is NaN for a code that has no values."""
    with np.errstate(invalid="ignore"):
        totals = np.bincount(codes, values, size)
        return np.asarray(totals / np.bincount(codes, minlength=size), dtype=np.float64)


def commonest(values: Values, count: int = 1) -> list[tuple[float, float]]:
    """The commonest values, to three decimals, each with its share."""
    distinct, counts = np.unique(known(values).round(3), return_counts=True)
    top = np.argsort(-counts, kind="stable")[:count]
    return [(float(distinct[at]), float(counts[at] / len(values))) for at in top]


def modal_share(values: Values) -> float:
    return max((share for _, share in commonest(values)), default=0.0)


def mean(values: Values | Mask) -> float:
    """The mean of the values that are not NaN, or NaN if there are none."""
    return float(found.mean()) if len(found := known(values.astype(float))) else math.nan


def spread(values: Values) -> float:
    return float(found.std()) if len(found := known(values)) else math.nan


def known(values: Values) -> Values:
    return values[~np.isnan(values)]
