"""Finds patterns in commit times: runs on a schedule, and work with no break for sleep."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from trimtab.inputs.git.clues import (
    DAY,
    HOUR,
    LONGEST_GROUP,
    LONGEST_PAUSE,
    MINUTE,
    Revision,
    index,
)

PAUSES = (30 * MINUTE, 5 * MINUTE, MINUTE)
"""The pause lengths tried for splitting commits into runs. The longest to show a schedule wins."""
LATENESS, MOST_LATENESS = 0.25, 20 * MINUTE
"""How far a gap between runs may differ from the period: as a share of it, and in seconds."""
PATTERNS = ((12, 1, 0), (20, 4, 0), (5, 0, 3 * HOUR))
"""What counts as a schedule: (consecutive gaps, how many may be irregular, shortest period).

People's commits rarely fit any of these.
"""
LONGEST_NAP, SLEEPLESS_FROM = 4 * HOUR, 2 * DAY


def scheduled_runs(commits: Sequence[Revision]) -> Iterator[list[Revision]]:
    """The bursts of commits that come at a steady interval. `commits` are oldest first."""
    taken: set[Revision] = set()
    for pause in PAUSES:
        bursts = split_at_pauses(commits, pause)
        for place in _steady(np.array([burst[-1].time for burst in bursts])):
            burst = bursts[place]
            if taken.isdisjoint(burst) and burst[-1].time - burst[0].time <= LONGEST_PAUSE:
                taken.update(burst)
                yield burst


def sleepless(commits: Sequence[Revision]) -> Iterator[Revision]:
    for stretch in split_at_pauses(commits, LONGEST_NAP):
        if stretch[-1].time - stretch[0].time >= SLEEPLESS_FROM:
            yield from stretch


def round_the_clock(commits: Sequence[Revision]) -> Iterator[Revision]:
    """Yield the commits of each day whose surrounding week has no time of day free for sleep."""
    days = index((int(commit.time // DAY), commit) for commit in commits)
    clock = {day: [commit.time % DAY for commit in own] for day, own in days.items()}
    for day, own in days.items():
        week = sorted(chain(*(clock.get(near, ()) for near in range(day - 3, day + 4))))
        if all(b - a <= LONGEST_NAP for a, b in pairwise([*week, week[0] + DAY])):
            yield from own


def split_at_pauses(commits: Sequence[Revision], pause: float) -> list[list[Revision]]:
    bursts: list[list[Revision]] = []
    for commit in commits:
        if not bursts or commit.time - bursts[-1][-1].time > pause:
            bursts.append([])
        bursts[-1].append(commit)
    return bursts


def _steady(times: NDArray[np.float64]) -> Iterator[int]:
    """Yield the indexes of the `times` that keep a steady interval for longer than a session."""
    steady = np.zeros(len(times), dtype=bool)
    for beats, misses, shortest in PATTERNS:
        if len(times) > beats:
            gaps = sliding_window_view(np.diff(times), beats)
            period = np.median(gaps, axis=1, keepdims=True)
            late = abs(gaps - period) > np.minimum(LATENESS * period, MOST_LATENESS)
            # The first and last gap must be regular, or a long pause would pad out the window.
            fits = (late.sum(axis=1) <= misses) & ~late[:, 0] & ~late[:, -1]
            for start in np.flatnonzero(fits & (period[:, 0] >= shortest)):
                steady[start : start + beats + 1] = True
    edges = np.flatnonzero(np.diff(steady, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2):
        if np.median(np.diff(times[start:end])) * (end - start) >= LONGEST_GROUP:
            yield from range(start, end)
