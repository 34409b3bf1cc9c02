"""Detects lasting shifts in the average of a measure, comparing only similar sessions.

- A stratum is a set of similar sessions: by default, the same category, harness, model and agent.
- A slice is a group in which a shift is sought, such as one model's sessions.
- A surprise is a session's value minus the earlier average of its stratum.
- Evidence is a log-likelihood ratio, which a CUSUM (cumulative sum) adds up session by session.
- Luck is the ordinary variation between good and bad days.
"""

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
"""A collapse needs this many times the usual evidence.

Short unlucky runs are common, and the extra delays a real alert by only about one session.
"""
_OUTLIER = 2.5
_FEWEST, _TAIL_KNOWN_FROM = 10, 50
_BEYOND_LUCK, _FOR_EACH_DIMENSION = 3.7, 0.45
"""The evidence needed after allowing for luck, and the extra for each key in the subject."""
_LASTING_FROM, _LASTING_SHARE = 100, 0.8
"""A lasting shift needs this many sessions on each side of its onset. Its evidence already allows
for good and bad days, so it needs only this share of a CUSUM's."""
_DAILY_DOUBT, _MOST_DAILY = 1.5, 0.12
"""Two variances between days, each as a share of the variance between sessions.

The first is added to the estimate while few days are known. The second caps the estimate, because
more variance than that means past faults and not just bad days.
"""
_LOCAL_SPREAD_CAP = 1.5
_WIDER_FROM = 1 / 3
"""A group's shift is fleet-wide if the rest of the fleet moved by this share of it."""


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
    """Finds the latest falls (or rises), and reports each for the group that explains it best."""

    measure: Callable[[Fleet], Values]
    least: float = 0.0
    rises: bool = False
    by: Sequence[Grouping] = WORK
    alike: Grouping = LIKE_WORK
    even_if_over: bool = False
    eager: bool = False
    """Whether to look harder for a fleet-wide shift, including a shallow but lasting one.

    The whole fleet is one test instead of many, so it needs only `fleet_fall_evidence`.
    """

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
                    # Drop dips that seemed to end during the lasting shift: they are part of it.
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
            # Remove the sessions that this shift explains, so that no smaller group reports it
            # again. If the shift has ended, later sessions stay.
            rest = ~(
                fleet.matching(best.hit.subject) & (fleet.during(best.hit.span) | best.ongoing)
            )
            parts = {id(part): part for part, _ in found}.values()
            candidates = [Slice(part.subject, part.rows[rest[part.rows]]) for part in parts]


def since_accepted(fleet: Fleet) -> Mask:
    """A mask without the sessions that precede an accepted change, and so are no baseline."""
    mask = np.ones(fleet.size, dtype=bool)
    for acceptance in fleet.accepted:
        if acceptance.moves_grades:
            work = {key: name for key, name in acceptance.subject.items() if key in LIKE_WORK}
            mask &= ~(fleet.matching(work) & (fleet.time < acceptance.since.timestamp()))
    return mask


def _is_wider(fleet: Fleet, series: _Series, hit: Hit, best: _Shift) -> bool:
    """Whether `hit` shows that the whole fleet moved, and `best` is just its unluckiest group."""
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
    # Scan again for a shift of the measured size, so that it ends once values are nearer their old
    # level than their new one.
    depth = float(np.clip(-scores[after <= bottom].mean(), sought, _OUTLIER))
    held = [e for e in episodes(_steps(scores, depth), needed) if after[e.start] <= bottom]
    if held:
        ongoing = held[-1].ongoing
        after = after[held[-1].start : None if ongoing else held[-1].stop]
    # Use the peak of the evidence, so that an alert does not turn on and off between runs.
    if past.evidence(after).max() < _BEYOND_LUCK + _FOR_EACH_DIMENSION * len(part.subject):
        return None
    return past.shift(after, ongoing)


def _lasting_shift(part: Slice, series: _Series, needed: float) -> _Shift | None:
    """Find a shift by comparing all sessions since the likeliest onset with all before it.

    A CUSUM loses track of a shallow shift: one good day looks like a recovery, and the low days
    before it then become part of the baseline.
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
    """A group's sessions before a shift began, used as a fixed baseline.

    A running average would move towards the new level and hide the shift.
    """

    def __init__(self, part: Slice, series: _Series, onset: int, spread: float) -> None:
        self.subject, self.series, self.onset, self.spread = part.subject, series, onset, spread
        self.rows, strata = part.rows[part.rows < onset], series.strata
        self.counts = np.bincount(strata[self.rows], minlength=strata.max() + 1)
        self.usual = group_means(series.values[self.rows], strata[self.rows], len(self.counts))
        self.later = part.rows[(part.rows >= onset) & (self.counts[strata[part.rows]] > 0)]
        """The sessions from the onset on whose stratum also has sessions before the onset."""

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
        # Rescale to the fleet's spread, so that groups with different spreads can be ranked.
        scale = (self.spread / _spread(known(surprises))) ** 2
        merit = self._shortfall(rows)[-1] / self._variance(rows)[-1] * scale
        return _Shift(hit, was - now, merit - NARROWING_COST * len(self.subject), ongoing)

    def _shortfall(self, rows: Rows) -> Values:
        return np.asarray(np.maximum(-np.cumsum(self.scores(rows)), 0) ** 2 / 2)

    def _variance(self, rows: Rows) -> Values:
        """After each of `rows`, the variance of the sum of the scores so far.

        It includes the baseline's error, which is shared by every session compared with it.
        """
        strata = self.series.strata[rows]
        return np.cumsum(1 + (2 * _earlier(strata) + 1) / self.counts[strata])


def _shared(days: Rows) -> Rows:
    """After each session, the number of ordered pairs of sessions so far that share a day."""
    return np.cumsum(2 * _earlier(days) + 1)


def _earlier(codes: Rows) -> Rows:
    """For each item, the number of earlier items with the same code."""
    order = np.argsort(codes, kind="stable")
    earlier = np.empty(len(codes), dtype=np.intp)
    earlier[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return earlier


def _surprises(values: Values, strata: Rows, rows: Rows) -> Values:
    """Each value minus the mean of the earlier ones in its stratum, scaled to equal variance.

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
    """The standard deviation of the surprises, capped by how much neighbouring ones differ.

    A collapse inflates the overall spread, which could hide it, but barely affects neighbours.
    """
    jumps = np.diff(surprises)
    overall, local = surprises @ surprises / len(surprises), jumps @ jumps / len(jumps) / 2
    return max(math.sqrt(min(overall, _LOCAL_SPREAD_CAP * local)), LEAST_SPREAD)


def _daily_variance(surprises: Values, days: Rows) -> float:
    """The variance between days beyond chance, as a share of the variance within a day.

    While few days are known, the estimate is deliberately high.
    """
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
    """The amount to subtract from each CUSUM step if the group's past has a heavy low tail.

    Steps are valid evidence only if their exponentials average 1 or less in healthy periods.
    """
    if len(earlier_steps) < _TAIL_KNOWN_FROM:
        return 0.0
    centred = earlier_steps - earlier_steps.mean() - sought**2 / 2
    return max(math.log(np.exp(centred).mean()), 0.0)
