"""The few tests that the checks share. Evidence is always a log-likelihood ratio."""

import math
from typing import NamedTuple

import numpy as np

from trimtab.alerts.fleet import Mask, Values

LEAST_SPREAD = 0.03
"""Identical grades would make any difference infinitely significant."""


class Episode(NamedTuple):
    start: int
    stop: int
    evidence: float
    ongoing: bool


def episodes(steps: Values, threshold: float) -> list[Episode]:
    """The stretches in which evidence for a fault piles up: a CUSUM that also finds the end.

    An episode is called once the steps add up to `threshold`, and is over once they have lost as
    much again. The gap between the two keeps an alert from flickering.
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


def commonest(values: Values) -> tuple[float, float]:
    """The commonest value, to three decimals, and its share."""
    distinct, counts = np.unique(values.round(3), return_counts=True)
    return float(distinct[counts.argmax()]), float(counts.max() / len(values))


def known(values: Values) -> Values:
    return values[~np.isnan(values)]
