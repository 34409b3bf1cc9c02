"""Lasting shifts in a mean, like for like: each session is compared with its own kind."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from trimtab.alerts.fleet import DAY_SECONDS, Fleet, Grouping, Mask, Rows, Slice, Values
from trimtab.alerts.search import MOST_SLICES, NARROWING_COST
from trimtab.alerts.statistics import LEAST_SPREAD, episodes, known

LIKE_WORK: Grouping = ("harness", "model", "category")

_SLIDE, _COLLAPSE = 0.4, 1.5
"""The two sizes of fall that are looked for, in standard deviations."""
_COLLAPSE_CAUTION = 1.2
"""A short unlucky run has many chances to appear, and a real collapse needs one more session."""
_OUTLIER = 2.5
_FEWEST = 10
_TAIL_KNOWN_FROM = 50
_MOST_DAILY_VARIANCE = 0.1
"""Beyond this, the past held faults and not just bad days."""


@dataclass(frozen=True, slots=True)
class Fall:
    subject: dict[str, str]
    before: Rows
    rows: Rows
    was: float
    """What these sessions would have averaged at their kinds' earlier means."""
    now: float
    shortfall: float
    """The total fall over its standard error, in the units of the values."""
    ongoing: bool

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
    *,
    even_if_over: bool = False,
) -> Iterator[Fall]:
    """The latest falls, each under the slice that explains it best."""
    # A grade with a judge's score in it is on another scale than one without.
    strata = 2 * fleet.strata(LIKE_WORK + also_alike) + fleet.score_is_part
    residuals = _surprises(values, strata, np.flatnonzero(among))
    days = np.unique(fleet.time // DAY_SECONDS, return_inverse=True)[1]
    candidates = fleet.slices(groupings, among)

    def merit(fall: Fall) -> float:
        # Slices compete on one scale, whatever their own spreads.
        evidence = (fall.shortfall / _spread(known(residuals))) ** 2 / 2
        return evidence - NARROWING_COST * len(fall.subject)

    for _ in range(MOST_SLICES):
        found = []
        for part in candidates:
            evidence = fleet.settings.alerts.evidence
            tests = (
                (_SLIDE, evidence if part.subject else fleet_evidence),
                (_COLLAPSE, _COLLAPSE_CAUTION * evidence),
            )
            for shift, needed in tests:
                fall = _fall_in(part, values, strata, residuals, days, shift, needed)
                if (
                    fall
                    and (fall.ongoing or even_if_over)
                    and fall.size >= fleet.settings.alerts.min_shift
                ):
                    found.append((part, fall))
        if not found:
            return
        best = max((fall for _, fall in found), key=merit)
        best = next((fall for _, fall in found if _is_wider(fleet, values, fall, best)), best)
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


def _is_wider(fleet: Fleet, values: Values, fall: Fall, best: Fall) -> bool:
    """Whether the whole fleet fell, and `best` is only the slice that had the worst luck."""
    if fall.subject or not best.subject:
        return False
    rest = fall.rows[~fleet.matching(best.subject)[fall.rows]]
    was, now = like_for_like(fleet, values, fall.before, rest)
    return len(rest) >= 2 * _FEWEST and was - now >= best.size / 3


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
    part: Slice,
    values: Values,
    strata: Rows,
    residuals: Values,
    days: Rows,
    shift: float,
    needed: float,
) -> Fall | None:
    rows = part.rows[~np.isnan(residuals[part.rows])]
    if len(rows) < _FEWEST:
        return None
    spread = _spread(residuals[rows])
    steps = _steps(residuals[rows] / spread, shift)
    found = episodes(steps, needed)
    if found:
        found = episodes(steps - _tail_allowance(steps[: found[0].start], shift), needed)
    if not found:
        return None
    # From the onset on, hold the baseline still: a running mean would come to accept the fall.
    latest = found[-1]
    onset, bottom = rows[latest.start], rows[latest.stop - 1]
    before, after = part.rows[part.rows < onset], part.rows[part.rows >= onset]
    expected, counts = _expected(values, strata, before, after)
    after, expected = after[~np.isnan(expected)], expected[~np.isnan(expected)]
    scores = (values[after] - expected) / spread
    if len(before) < _FEWEST / 2 or not (after <= bottom).any():
        return None
    # Scanned again at its own depth, a fall is over once grades are nearer their old level.
    depth = float(np.clip(-scores[after <= bottom].mean(), shift, _OUTLIER))
    held = episodes(_steps(scores, depth), needed)
    ongoing = held[-1].ongoing if held else latest.ongoing
    if held:
        lasted = slice(held[0].start, None if ongoing else held[-1].stop)
        after, expected, scores = after[lasted], expected[lasted], scores[lasted]
    # The baseline's own error is shared by every session that is compared with it.
    later = np.bincount(strata[after], minlength=len(counts))
    variance = len(after) + (later**2 / np.maximum(counts, 1)).sum()
    significance = float(-scores.sum() / math.sqrt(variance))
    # So is a day's luck, by every session of that day.
    daily = _daily_variance(residuals[:onset], days[:onset])
    variance += daily * len(after) ** 2 * (_crowding(days[before]) + _crowding(days[after]))
    if scores.sum() ** 2 / variance / 2 < (needed / 2 if latest.ongoing else needed):
        return None
    was, now = float(expected.mean()), float(values[after].mean())
    return Fall(part.subject, before, after, was, now, significance * spread, ongoing)


def _spread(residuals: Values) -> float:
    """A collapse must not hide in the spread that it adds. It adds little between neighbours."""
    jumps = np.diff(residuals)
    overall, local = residuals @ residuals / len(residuals), jumps @ jumps / len(jumps) / 2
    return max(math.sqrt(min(overall, 1.5 * local)), LEAST_SPREAD)


def _daily_variance(residuals: Values, days: Rows) -> float:
    """How much whole days differ beyond chance, as a share of the variance between sessions."""
    days, residuals = days[~np.isnan(residuals)], known(residuals)
    counts = np.bincount(days)
    means = np.bincount(days, residuals) / np.maximum(counts, 1)
    freedom = np.count_nonzero(counts) - 1
    if freedom < 2 or len(days) < 2 * (freedom + 1):
        return 0.0
    within = ((residuals - means[days]) ** 2).sum() / (len(days) - freedom - 1)
    between = (counts * (means - residuals.mean()) ** 2).sum() / freedom
    ratio = between / max(within, LEAST_SPREAD**2)
    # A steady fleet must not be made slower to warn by a ratio that chance explains.
    if ratio < 1 + math.sqrt(2 / freedom):
        return 0.0
    return float(min((ratio - 1) * (freedom + 1) / len(days), _MOST_DAILY_VARIANCE))


def _crowding(days: Rows) -> float:
    """The chance that two of these sessions ran on the same day."""
    return float(((np.bincount(days) / len(days)) ** 2).sum())


def _steps(scores: Values, shift: float) -> Values:
    return -shift * (np.clip(scores, -_OUTLIER, _OUTLIER) + shift / 2)


def _tail_allowance(earlier_steps: Values, shift: float) -> float:
    """What to take off each step where very low grades were always commoner than a bell curve has.

    Steps are honest evidence only if their exponentials average 1 or less in sound times.
    """
    if len(earlier_steps) < _TAIL_KNOWN_FROM:
        return 0.0
    centred = earlier_steps - earlier_steps.mean() - shift**2 / 2
    return max(math.log(np.exp(centred).mean()), 0.0)


def _expected(values: Values, strata: Rows, before: Rows, after: Rows) -> tuple[Values, Rows]:
    """For each later session, its stratum's earlier mean or NaN; and each stratum's count."""
    counts = np.bincount(strata[before], minlength=strata.max() + 1)
    totals = np.bincount(strata[before], values[before], len(counts))
    means = np.divide(totals, counts, out=np.full(len(counts), np.nan), where=counts > 0)
    return means[strata[after]], counts
