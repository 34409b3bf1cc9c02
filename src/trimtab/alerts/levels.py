"""Lasting shifts in a mean, like for like: each session is compared with its own kind."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from trimtab.alerts.fleet import Fleet, Grouping, Mask, Rows, Slice, Values
from trimtab.alerts.search import MOST_SLICES, NARROWING_COST
from trimtab.alerts.statistics import LEAST_SPREAD, episodes

LIKE_WORK: Grouping = ("harness", "model", "category")

_SLIDE, _COLLAPSE = 0.4, 1.5
"""The two sizes of fall that are looked for, in standard deviations."""
_OUTLIER = 2.5
_FEWEST = 10


@dataclass(frozen=True, slots=True)
class Fall:
    subject: dict[str, str]
    before: Rows
    rows: Rows
    was: float
    """What these sessions would have averaged at their kinds' earlier means."""
    now: float
    evidence: float

    @property
    def size(self) -> float:
        return self.was - self.now


def comparable(fleet: Fleet, check: str) -> Mask:
    """Sound, graded work, since the last change that was accepted as a new baseline."""
    mask = fleet.sound & fleet.graded & ~fleet.kind.among("restraint")
    for acceptance in fleet.accepted:
        if acceptance.moves_grades or acceptance.check == check:
            work = {key: name for key, name in acceptance.subject.items() if key in LIKE_WORK}
            mask &= ~(fleet.matching(work) & (fleet.time < acceptance.since.timestamp()))
    return mask


def falls(
    fleet: Fleet,
    values: Values,
    among: Mask,
    groupings: Iterable[Grouping],
    fleet_evidence: float,
    also_alike: Grouping = (),
) -> Iterator[Fall]:
    """Falls that are still going on, each under the slice that explains it best."""
    strata = fleet.strata(LIKE_WORK + also_alike)
    residuals = _surprises(values, strata, np.flatnonzero(among))
    candidates = fleet.slices(groupings, among)
    for _ in range(MOST_SLICES):
        found = []
        for part in candidates:
            evidence = fleet.settings.alerts.evidence
            tests = ((_SLIDE, evidence if part.subject else fleet_evidence), (_COLLAPSE, evidence))
            for shift, needed in tests:
                fall = _fall_in(part, values, strata, residuals, shift, needed)
                if fall and fall.size >= fleet.settings.alerts.min_shift:
                    found.append((part, fall))
        if not found:
            return
        best = max(
            (f for _, f in found), key=lambda f: f.evidence - NARROWING_COST * len(f.subject)
        )
        yield best
        rest = ~fleet.matching(best.subject)
        parts = {id(part): part for part, _ in found}.values()
        candidates = [Slice(part.subject, part.rows[rest[part.rows]]) for part in parts]


def like_for_like(fleet: Fleet, values: Values, before: Rows, after: Rows) -> tuple[float, float]:
    """The means of `values` before and after, both at the later mix of work. NaN if unknown."""
    before, after = before[~np.isnan(values[before])], after[~np.isnan(values[after])]
    expected, _ = _expected(values, fleet.strata(LIKE_WORK), before, after)
    if not (matched := ~np.isnan(expected)).any():
        return math.nan, math.nan
    return float(expected[matched].mean()), float(values[after[matched]].mean())


def _surprises(values: Values, strata: Rows, rows: Rows) -> Values:
    """Each value less the mean of the earlier ones in its stratum, scaled to equal variance.

    These recursive residuals are uncorrelated, so a CUSUM of them needs no training period.
    """
    order = rows[np.argsort(strata[rows], kind="stable")]
    first = np.searchsorted(strata[order], strata[order])
    earlier = np.arange(len(order)) - first
    totals = np.cumsum(values[order]) - values[order]
    means = (totals - totals[first]) / np.maximum(earlier, 1)
    residuals = np.full(len(values), np.nan)
    scaled = (values[order] - means) * np.sqrt(earlier / (earlier + 1))
    residuals[order] = np.where(earlier > 0, scaled, np.nan)
    return residuals


def _fall_in(
    part: Slice, values: Values, strata: Rows, residuals: Values, shift: float, needed: float
) -> Fall | None:
    rows = part.rows[~np.isnan(residuals[part.rows])]
    if len(rows) < _FEWEST:
        return None
    spread = max(math.sqrt(residuals[rows] @ residuals[rows] / len(rows)), LEAST_SPREAD)
    found = episodes(_steps(residuals[rows] / spread, shift), needed)
    if not found:
        return None
    # From the onset on, hold the baseline still: a running mean would come to accept the fall.
    onset = rows[found[-1].start]
    before, after = part.rows[part.rows < onset], part.rows[part.rows >= onset]
    expected, counts = _expected(values, strata, before, after)
    after, expected = after[~np.isnan(expected)], expected[~np.isnan(expected)]
    gaps = values[after] - expected
    held = episodes(_steps(gaps / spread, shift), needed)
    if not found[-1].ongoing and not (len(held) == 1 and held[0].ongoing):
        return None
    # A deep fall is over as soon as grades are nearer their old level than its bottom.
    depth = -gaps[after <= rows[found[-1].stop - 1]].sum() / spread
    depth /= max(found[-1].stop - found[-1].start, 1)
    deep = episodes(_steps(gaps / spread, float(np.clip(depth, shift, _OUTLIER))), needed)
    if deep and not deep[-1].ongoing:
        return None
    # The baseline's own error is shared by every session that is compared with it.
    later = np.bincount(strata[after], minlength=len(counts))
    variance = spread**2 * (len(after) + (later**2 / np.maximum(counts, 1)).sum())
    evidence = float(gaps.sum() ** 2 / variance / 2) if len(after) else 0.0
    if evidence < (needed / 2 if found[-1].ongoing else needed):
        return None
    was, now = float(expected.mean()), float(values[after].mean())
    return Fall(part.subject, before, after, was, now, evidence)


def _steps(scores: Values, shift: float) -> Values:
    return -shift * (np.clip(scores, -_OUTLIER, _OUTLIER) + shift / 2)


def _expected(values: Values, strata: Rows, before: Rows, after: Rows) -> tuple[Values, Rows]:
    """For each later session, its stratum's earlier mean or NaN; and each stratum's count."""
    counts = np.bincount(strata[before], minlength=strata.max() + 1)
    totals = np.bincount(strata[before], values[before], len(counts))
    means = np.divide(totals, counts, out=np.full(len(counts), np.nan), where=counts > 0)
    return means[strata[after]], counts
