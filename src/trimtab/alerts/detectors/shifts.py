"""Lasting shifts in a mean, like for like: each session is compared with its own kind."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trimtab.alerts.check import Confirm, Hit
from trimtab.alerts.detectors.clusters import MOST_SLICES, NARROWING_COST
from trimtab.alerts.fleet import DAY, LIKE_WORK, WORK, Fleet, Grouping, Slice
from trimtab.alerts.statistics import (
    LEAST_SPREAD,
    Mask,
    Rows,
    Values,
    compare,
    episodes,
    group_means,
    known,
)

_SLIDE, _COLLAPSE = 0.4, 1.5
"""The two sizes of shift that are looked for, in standard deviations."""
_COLLAPSE_CAUTION = 1.2
"""A short unlucky run has many chances to appear, and a real collapse needs one more session."""
_OUTLIER = 2.5
_FEWEST, _TAIL_KNOWN_FROM = 10, 50
_BEYOND_LUCK, _FOR_EACH_DIMENSION = 3.6, 0.5
"""The evidence that must remain once good and bad days are allowed for."""
_DAILY_DOUBT, _MOST_DAILY = 1.5, 0.12
"""Variance between days, as a share of that between sessions: what is added while few days are
known, and the most that is allowed for. Beyond that, the past held faults and not just bad days."""
_LOCAL_SPREAD_CAP = 1.5
_WIDER_FROM = 1 / 3
"""The rest of the fleet shares a slice's shift if it moved by this much of it."""


class _Shift(NamedTuple):
    hit: Hit
    size: float
    merit: float
    ongoing: bool


class _Dip(NamedTuple):
    onset: int
    bottom: int
    ongoing: bool
    spread: float
    sought: float
    needed: float


class _Series(NamedTuple):
    values: Values
    strata: Rows
    surprises: Values
    days: Rows


@dataclass(frozen=True)
class Shifts:
    """The latest falls, or rises, each under the slice that explains it best."""

    measure: Callable[[Fleet], Values]
    least: float = 0.0
    rises: bool = False
    by: Sequence[Grouping] = WORK
    alike: Grouping = LIKE_WORK
    even_if_over: bool = False
    eager: bool = False
    """The whole fleet is one test, so it needs only `fleet_fall_evidence`."""

    def __call__(self, fleet: Fleet, among: Mask, confirm: Confirm) -> Iterator[Hit]:
        sign, limits = -1 if self.rises else 1, fleet.limits
        values = sign * self.measure(fleet)
        among = among & ~np.isnan(values) & since_accepted(fleet)
        strata = fleet.strata((*self.alike, "scale"))
        surprises = _surprises(values, strata, np.flatnonzero(among))
        series = _Series(values, strata, surprises, (fleet.time // DAY).astype(np.intp))
        candidates = fleet.slices(self.by, among)
        for _ in range(MOST_SLICES):
            found = []
            for part in candidates:
                is_eager = self.eager and not part.subject
                slide = limits.fleet_fall_evidence if is_eager else limits.evidence
                tests = (_SLIDE, slide), (_COLLAPSE, _COLLAPSE_CAUTION * limits.evidence)
                found += [
                    (part, shift)
                    for sought, needed in tests
                    for shift in _shifts_in(part, series, sought, needed, sign)
                    if shift.size >= limits.min_shift
                ]
            if not found:
                return
            best = max((shift for _, shift in found), key=lambda shift: shift.merit)
            best = next((s for _, s in found if _is_wider(fleet, series, s.hit, best)), best)
            if (
                (best.ongoing or self.even_if_over)
                and best.size >= self.least
                and confirm(best.hit)
            ):
                yield best.hit
            # One that is over explains its echo in a small slice, but nothing that came later.
            rest = ~(
                fleet.matching(best.hit.subject) & (fleet.during(best.hit.span) | best.ongoing)
            )
            parts = {id(part): part for part, _ in found}.values()
            candidates = [Slice(part.subject, part.rows[rest[part.rows]]) for part in parts]


def since_accepted(fleet: Fleet) -> Mask:
    """Sessions from before an accepted change are no baseline for later ones."""
    mask = np.ones(fleet.size, dtype=bool)
    for acceptance in fleet.accepted:
        if acceptance.moves_grades:
            work = {key: name for key, name in acceptance.subject.items() if key in LIKE_WORK}
            mask &= ~(fleet.matching(work) & (fleet.time < acceptance.since.timestamp()))
    return mask


def _is_wider(fleet: Fleet, series: _Series, hit: Hit, best: _Shift) -> bool:
    """Whether the whole fleet moved, and `best` is only the slice that had the worst luck."""
    rest = hit.span[~fleet.matching(best.hit.subject)[hit.span]]
    if hit.subject or len(rest) < _FEWEST:
        return False
    return compare(series.values, series.strata, hit.control, rest).fell_by(_WIDER_FROM * best.size)


def _shifts_in(
    part: Slice, series: _Series, sought: float, needed: float, sign: int
) -> Iterator[_Shift]:
    rows = part.rows[~np.isnan(series.surprises[part.rows])]
    if len(rows) < _FEWEST:
        return
    spread = _spread(series.surprises[rows])
    steps = _steps(series.surprises[rows] / spread, sought)
    if found := episodes(steps, needed):
        found = episodes(steps - _tail_allowance(steps[: found[0].start], sought), needed)
    # A later dip, which may be chance, must not hide a deeper shift that has lasted.
    for episode in dict.fromkeys(sorted(found, key=lambda e: e.evidence)[-1:] + found[-1:]):
        dip = _Dip(
            rows[episode.start], rows[episode.stop - 1], episode.ongoing, spread, sought, needed
        )
        if shift := _measured(part, series, dip, sign):
            yield shift


def _measured(part: Slice, series: _Series, dip: _Dip, sign: int) -> _Shift | None:
    """From the onset on, the baseline is held still: a running mean would accept the shift."""
    values, strata, surprises, days = series
    onset, bottom, ongoing, spread, sought, needed = dip
    before = part.rows[part.rows < onset]
    counts = np.bincount(strata[before], minlength=strata.max() + 1)
    usual = group_means(values[before], strata[before], len(counts))
    after = part.rows[(part.rows >= onset) & (counts[strata[part.rows]] > 0)]
    scores = (values[after] - usual[strata[after]]) / spread
    if len(before) < _FEWEST / 2 or not (after <= bottom).any():
        return None
    # Scanned again at its own depth, a shift is over once values are nearer their old level.
    depth = float(np.clip(-scores[after <= bottom].mean(), sought, _OUTLIER))
    held = [e for e in episodes(_steps(scores, depth), needed) if after[e.start] <= bottom]
    if held:
        ongoing = held[-1].ongoing
        lasted = slice(held[-1].start, None if ongoing else held[-1].stop)
        after, scores = after[lasted], scores[lasted]
    # An error in the baseline, or a day's luck, is shared by every session that it touches.
    taken = np.arange(1, len(after) + 1)
    variance = taken + np.cumsum((2 * _earlier(strata[after]) + 1) / counts[strata[after]])
    crowding = (2 * _earlier(days[before]) + 1).sum() / len(before) ** 2
    shared_days = np.cumsum(2 * _earlier(days[after]) + 1) + crowding * taken**2
    luck = _daily_variance(surprises[:onset], days[:onset]) * shared_days
    shortfall = np.maximum(-np.cumsum(scores), 0) ** 2 / 2
    # Its strongest moment counts, so that an alert does not flicker.
    if (shortfall / (variance + luck)).max() < _BEYOND_LUCK + _FOR_EACH_DIMENSION * len(
        part.subject
    ):
        return None
    was, now = float(usual[strata[after]].mean()), float(values[after].mean())
    facts = {"was": sign * was, "now": sign * now, "size": was - now}
    hit = Hit(part.subject, after[scores <= scores.mean() + 1e-9], after, before, facts)
    # Slices compete on one scale, whatever their own spreads.
    merit = shortfall[-1] / variance[-1] * (spread / _spread(known(surprises))) ** 2
    return _Shift(hit, was - now, merit - NARROWING_COST * len(part.subject), ongoing)


def _earlier(codes: Rows) -> Rows:
    """How many before each have the same code."""
    order = np.argsort(codes, kind="stable")
    earlier = np.empty(len(codes), dtype=np.intp)
    earlier[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return earlier


def _surprises(values: Values, strata: Rows, rows: Rows) -> Values:
    """Each value less the mean of the earlier ones in its stratum, scaled to equal variance.

    These recursive residuals are uncorrelated, so a CUSUM of them needs no training period.
    """
    order = rows[np.argsort(strata[rows], kind="stable")]
    earlier = _earlier(strata[order])
    totals = np.cumsum(values[order]) - values[order]
    means = (totals - totals[np.arange(len(order)) - earlier]) / np.maximum(earlier, 1)
    surprises = np.full(len(values), np.nan)
    scaled = (values[order] - means) * np.sqrt(earlier / (earlier + 1))
    surprises[order] = np.where(earlier > 0, scaled, np.nan)
    return surprises


def _spread(surprises: Values) -> float:
    """A collapse must not hide in the spread that it adds. It adds little between neighbours."""
    jumps = np.diff(surprises)
    overall, local = surprises @ surprises / len(surprises), jumps @ jumps / len(jumps) / 2
    return max(math.sqrt(min(overall, _LOCAL_SPREAD_CAP * local)), LEAST_SPREAD)


def _daily_variance(surprises: Values, days: Rows) -> float:
    """How much whole days differ beyond chance. Until enough are known, they are assumed to."""
    days, surprises = days[~np.isnan(surprises)], known(surprises)
    _, day, counts = np.unique(days, return_inverse=True, return_counts=True)
    if not 1 < len(counts) <= len(days) / 2:
        return _MOST_DAILY
    means, freedom = group_means(surprises, day), len(counts) - 1
    within = ((surprises - means[day]) ** 2).sum() / (len(days) - len(counts))
    between = (counts * (means - surprises.mean()) ** 2).sum() / freedom
    seen = (between / max(within, LEAST_SPREAD**2) - 1) / counts.mean()
    return min(max(float(seen), 0) + _DAILY_DOUBT / freedom**2, _MOST_DAILY)


def _steps(scores: Values, sought: float) -> Values:
    return np.asarray(-sought * (scores.clip(-_OUTLIER, _OUTLIER) + sought / 2))


def _tail_allowance(earlier_steps: Values, sought: float) -> float:
    """What to take off each step where very low values were always commoner than a bell curve has.

    Steps are honest evidence only if their exponentials average 1 or less in sound times.
    """
    if len(earlier_steps) < _TAIL_KNOWN_FROM:
        return 0.0
    centred = earlier_steps - earlier_steps.mean() - sought**2 / 2
    return max(math.log(np.exp(centred).mean()), 0.0)
