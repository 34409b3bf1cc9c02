"""Lasting shifts in a mean, like for like: each session is compared with its own kind."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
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
_BEYOND_LUCK, _FOR_EACH_DIMENSION = 3.7, 0.45
"""The evidence that must remain once good and bad days are allowed for."""
_LASTING_FROM, _LASTING_SHARE = 100, 0.8
"""A lasting shift needs this many sessions on each side of its onset. Its evidence already allows
for good and bad days, so it needs only this share of a CUSUM's."""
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
    sign: int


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
    """Every agent is one test, so it needs only `fleet_fall_evidence`, however shallow."""

    def __call__(self, fleet: Fleet, among: Mask, confirm: Confirm) -> Iterator[Hit]:
        sign, limits = -1 if self.rises else 1, fleet.limits
        values = sign * self.measure(fleet)
        among = among & ~np.isnan(values) & since_accepted(fleet)
        strata = fleet.strata((*self.alike, "scale"))
        surprises = _surprises(values, strata, np.flatnonzero(among))
        series = _Series(values, strata, surprises, (fleet.time // DAY).astype(np.intp), sign)
        candidates = fleet.slices(self.by, among)
        for _ in range(MOST_SLICES):
            found = []
            for part in candidates:
                is_eager = self.eager and not part.subject
                slide = limits.fleet_fall_evidence if is_eager else limits.evidence
                tests = (_SLIDE, slide), (_COLLAPSE, _COLLAPSE_CAUTION * limits.evidence)
                shifts = [s for test in tests for s in _shifts_in(part, series, *test)]
                lasting = _lasting_shift(part, series, slide) if is_eager else None
                if lasting and lasting.size >= limits.min_shift:
                    # A dip inside it only seemed to end.
                    onset = lasting.hit.span[0]
                    shifts = [lasting, *(s for s in shifts if s.ongoing or s.hit.span[-1] < onset)]
                found += [(part, shift) for shift in shifts if shift.size >= limits.min_shift]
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


def _shifts_in(part: Slice, series: _Series, sought: float, needed: float) -> Iterator[_Shift]:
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
        if shift := _measured(part, series, dip):
            yield shift


def _measured(part: Slice, series: _Series, dip: _Dip) -> _Shift | None:
    onset, bottom, ongoing, spread, sought, needed = dip
    past = _Past(part, series, onset, spread)
    after, scores = past.later, past.scores(past.later)
    if len(past.rows) < _FEWEST / 2 or not (after <= bottom).any():
        return None
    # Scanned again at its own depth, a shift is over once values are nearer their old level.
    depth = float(np.clip(-scores[after <= bottom].mean(), sought, _OUTLIER))
    held = [e for e in episodes(_steps(scores, depth), needed) if after[e.start] <= bottom]
    if held:
        ongoing = held[-1].ongoing
        after = after[held[-1].start : None if ongoing else held[-1].stop]
    # Its strongest moment counts, so that an alert does not flicker.
    if past.evidence(after).max() < _BEYOND_LUCK + _FOR_EACH_DIMENSION * len(part.subject):
        return None
    return past.shift(after, ongoing)


def _lasting_shift(part: Slice, series: _Series, needed: float) -> _Shift | None:
    """All that follows the likeliest onset, against all that came before it.

    A CUSUM loses a shallow shift: one good day passes for a recovery, and the days before that
    then join the baseline.
    """
    rows = part.rows[~np.isnan(series.surprises[part.rows])]
    if len(rows) < 2 * _LASTING_FROM:
        return None
    values, strata = series.values[rows], series.strata[rows]
    # The onset is where the earlier sessions lead the later ones by the most standard errors.
    lead, count = np.cumsum(values - group_means(values, strata)[strata]), np.arange(1, len(rows))
    onset = rows[1 + np.argmax(lead[:-1] / np.sqrt(count * count[::-1]))]
    past = _Past(part, series, onset, _spread(series.surprises[rows]))
    after, scores = past.later, past.scores(past.later)
    if min(len(past.rows), len(after)) < _LASTING_FROM:
        return None
    evidence = past.evidence(after)
    if evidence.max() < _LASTING_SHARE * needed or evidence[-1] < _BEYOND_LUCK:
        return None
    # A recovery, like a shift, must be more than the luck of a few days.
    depth = -scores[: evidence.argmax() + 1].mean()
    taken = np.arange(1, len(after) + 1)
    luck = past.daily * _shared(series.days[after][::-1]) / taken
    recovery = -np.cumsum(_steps(scores, min(depth, _OUTLIER))[::-1]) / (1 + luck)
    return past.shift(after, ongoing=True) if recovery.max() < needed else None


class _Past:
    """A slice before an onset. It is held still, since a running mean would accept the shift."""

    def __init__(self, part: Slice, series: _Series, onset: int, spread: float) -> None:
        self.subject, self.series, self.onset, self.spread = part.subject, series, onset, spread
        self.rows, strata = part.rows[part.rows < onset], series.strata
        self.counts = np.bincount(strata[self.rows], minlength=strata.max() + 1)
        self.usual = group_means(series.values[self.rows], strata[self.rows], len(self.counts))
        self.later = part.rows[(part.rows >= onset) & (self.counts[strata[part.rows]] > 0)]
        """The sessions from the onset on that have earlier ones of their kind."""

    @cached_property
    def daily(self) -> float:
        return _daily_variance(self.series.surprises[: self.onset], self.series.days[: self.onset])

    def scores(self, rows: Rows) -> Values:
        usual = self.usual[self.series.strata[rows]]
        return np.asarray((self.series.values[rows] - usual) / self.spread)

    def evidence(self, rows: Rows) -> Values:
        """After each of `rows`, the evidence of a shift so far, beyond good and bad days."""
        days, taken = self.series.days, np.arange(1, len(rows) + 1)
        crowding = _shared(days[self.rows])[-1] / len(self.rows) ** 2
        luck = self.daily * (_shared(days[rows]) + crowding * taken**2)
        return np.asarray(self._shortfall(rows) / (self._variance(rows) + luck))

    def shift(self, rows: Rows, ongoing: bool) -> _Shift:
        values, strata, surprises, _, sign = self.series
        was, now = float(self.usual[strata[rows]].mean()), float(values[rows].mean())
        facts = {"was": sign * was, "now": sign * now, "size": was - now}
        scores = self.scores(rows)
        hit = Hit(self.subject, rows[scores <= scores.mean() + 1e-9], rows, self.rows, facts)
        # Slices compete on one scale, whatever their own spreads.
        scale = (self.spread / _spread(known(surprises))) ** 2
        merit = self._shortfall(rows)[-1] / self._variance(rows)[-1] * scale
        return _Shift(hit, was - now, merit - NARROWING_COST * len(self.subject), ongoing)

    def _shortfall(self, rows: Rows) -> Values:
        return np.asarray(np.maximum(-np.cumsum(self.scores(rows)), 0) ** 2 / 2)

    def _variance(self, rows: Rows) -> Values:
        """An error in the baseline is shared by every session that is compared with it."""
        strata = self.series.strata[rows]
        return np.cumsum(1 + (2 * _earlier(strata) + 1) / self.counts[strata])


def _shared(days: Rows) -> Rows:
    """After each session, how many ordered pairs so far have one day's luck in common."""
    return np.cumsum(2 * _earlier(days) + 1)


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
