"""Detectors that find periods in which unusually many sessions are flagged.

A flag is any yes-or-no test, such as "the session failed". A slice is a group of sessions, named by
a subject such as `{"model": "opus"}`. Evidence is a log-likelihood ratio, which a CUSUM (cumulative
sum) adds up session by session.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from trimtab.alerts.check import Confirm, Detector, Hit, Predicate
from trimtab.alerts.fleet import WORK, Fleet, Grouping, Slice
from trimtab.alerts.statistics import Mask, Values, commonest, episodes, excess_evidence, flag_steps

NARROWING_COST = 2.0
"""The extra evidence needed for each key in a subject, so that broader groups are preferred."""
MOST_SLICES = 8
"""The most groups of sessions that one rule reports."""

Rates = tuple[float, float]
"""The share of sessions that are flagged in a healthy fleet, and the share during a fault."""

_RAREST, _LEAST_JUMP, _JUMP_SOUGHT = 0.03, 0.2, 0.4
_OPENING, _OPENING_LUCK = 20, 0.15
_SELECTION_CAUTION = 1.3
"""Evidence is divided by this, as picking the most extreme period exaggerates the contrast."""
_FAVOURITE, _STUCK = 0.55, 0.97
_TRIED_VALUES, _MANY_SLICES = 3, 3


@dataclass(frozen=True)
class Clusters:
    """Finds periods with more flags than a healthy fleet has, by a CUSUM over each group."""

    flags: Predicate
    rates: Sequence[Rates] = ()
    by: Sequence[Grouping] = WORK

    def __call__(self, fleet: Fleet, among: Mask, confirm: Confirm) -> list[Hit]:
        """Take the group with the most evidence, then repeat on the sessions that remain."""
        flags, left = self.flags(fleet) & among, among.copy()
        candidates = fleet.slices(self.by, among) if flags.any() else []
        found, everywhere = list[Hit](), list[Hit]()
        for turn in range(MOST_SLICES):
            scanned = [
                (evidence - NARROWING_COST * len(part.subject), part, hits)
                for part in candidates
                if np.count_nonzero(flags[part.rows]) > 1
                for rates in self._rates(fleet, flags, among, part)
                for evidence, hits in [self._scan(fleet, flags, among, part, rates, confirm)]
                if hits
            ]
            if not scanned:
                break
            if not turn:
                everywhere = next((hits for _, part, hits in scanned if not part.subject), [])
            for hit in max(scanned, key=lambda scan: scan[0])[2]:
                left[hit.span] = False
                found.append(hit)
            parts = {id(part): part for _, part, _ in scanned}.values()
            candidates = [Slice(part.subject, part.rows[left[part.rows]]) for part in parts]
        # Hits in many groups at once have one cause, so replace them with the fleet-wide hit.
        for whole in everywhere:
            inside = [np.isin(hit.flagged, whole.flagged).mean() > 0.5 for hit in found]
            if sum(inside) >= _MANY_SLICES:
                found = [whole, *compress(found, np.logical_not(inside))]
        return found

    def _rates(self, fleet: Fleet, flags: Mask, among: Mask, part: Slice) -> Sequence[Rates]:
        return self.rates

    def _contrasted(self, fleet: Fleet, flags: Mask, among: Mask, hit: Hit) -> Hit | None:
        return hit

    def _scan(
        self, fleet: Fleet, flags: Mask, among: Mask, part: Slice, rates: Rates, confirm: Confirm
    ) -> tuple[float, list[Hit]]:
        steps, threshold = flag_steps(flags[part.rows], *rates), fleet.limits.evidence
        evidence, hits = 0.0, list[Hit]()
        for number, episode in enumerate(episodes(steps, threshold)):
            # Extend the episode to the group's first or last session, unless there are enough
            # healthy sessions before or after it.
            from_outset = not number and steps[: episode.start].sum() > -threshold / 2
            start, stop = 0 if from_outset else episode.start, episode.stop
            span = part.rows[start : None if episode.ongoing else stop]
            rows = span[flags[span]]
            found = Hit(part.subject, rows, span[(span >= rows[0]) & (span <= rows[-1])])
            if not (hit := self._contrasted(fleet, flags, among, found)) or not confirm(hit):
                continue
            evidence += episode.evidence
            # Merge episodes that are close together, since they are one intermittent fault.
            if hits and rows[0] - hits[-1].span[-1] <= fleet.settings.steering.lane_window:
                last = hits.pop()
                both = np.r_[last.flagged, rows], np.r_[last.span, hit.span]
                hit = replace(last, flagged=both[0], span=both[1])
            hits.append(hit)
        return evidence, hits


@dataclass(frozen=True)
class Jumps(Clusters):
    """Finds a share of flags far above the group's earlier share, or the rest of the fleet's."""

    against: tuple[str, ...] = ("before",)
    ceiling: float = 0.7
    """The highest share of flags that can serve as a baseline."""
    fewest: int = 8

    def _rates(self, fleet: Fleet, flags: Mask, among: Mask, part: Slice) -> Sequence[Rates]:
        own = flags[part.rows]
        early = own[: max(len(own) // 4, _OPENING)]
        shares = [own.mean(), early.mean(), own[:_OPENING].mean() + _OPENING_LUCK]
        if "elsewhere" in self.against and (others := np.count_nonzero(among) - len(own)):
            shares.append((np.count_nonzero(flags) - np.count_nonzero(own)) / others)
        usual = min(max(min(shares), _RAREST), self.ceiling)
        return [(usual, usual + _JUMP_SOUGHT * (1 - usual))]

    def _contrasted(self, fleet: Fleet, flags: Mask, among: Mask, hit: Hit) -> Hit | None:
        inside = fleet.matching(hit.subject)
        controls = {
            "before": np.flatnonzero((among & inside)[: hit.span[0]]),
            "elsewhere": np.flatnonzero(among & ~inside & fleet.during(hit.span)),
        }
        for where in self.against if len(hit.flagged) >= self.fewest else ():
            control = flags[controls[where]]
            evidence = excess_evidence(flags[hit.span], control) / _SELECTION_CAUTION
            highest = min(hit.share - _LEAST_JUMP, self.ceiling)
            if evidence >= fleet.limits.evidence and control.mean() <= highest:
                facts = {"usual": f"{control.mean():.0%} {where}"}
                return replace(hit, control=controls[where], facts=facts)
        return None


@dataclass(frozen=True)
class Runs(Clusters):
    """Finds runs in which nearly every session is flagged, beyond what is usual for the group."""

    def _rates(self, fleet: Fleet, flags: Mask, among: Mask, part: Slice) -> Sequence[Rates]:
        habit = flags[part.rows[: len(part.rows) // 2]].mean()
        return [(habit if _FAVOURITE < habit < fleet.limits.flat_share else _FAVOURITE, _STUCK)]


@dataclass(frozen=True)
class Bunches:
    """Reports flagged sessions with no statistical test, for faults in which each one matters.

    A gap of more than `lane_window` sessions starts a new hit.
    """

    flags: Predicate
    fewest: int = 1

    def __call__(self, fleet: Fleet, among: Mask, confirm: Confirm) -> Iterator[Hit]:
        rows = np.flatnonzero(self.flags(fleet) & among)
        breaks = np.flatnonzero(np.diff(rows) > fleet.settings.steering.lane_window) + 1
        hits = (Hit({}, run, run) for run in np.split(rows, breaks) if len(run) >= self.fewest)
        return filter(confirm, hits)


@dataclass(frozen=True)
class OneValue:
    """Tries a detector on each of the commonest values of a measure."""

    measure: Callable[[Fleet], Values]
    detector: Callable[[Predicate], Detector]
    tolerance: float = 0.0005

    def __call__(self, fleet: Fleet, among: Mask, confirm: Confirm) -> Iterator[Hit]:
        values = self.measure(fleet)
        for value, _ in commonest(values[among], _TRIED_VALUES):
            alike = np.abs(values - value) <= self.tolerance
            yield from self.detector(fixed(alike))(fleet, among, confirm)


def fixed(mask: Mask) -> Predicate:
    return lambda _: mask
