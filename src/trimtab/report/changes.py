"""Which changes the page shows, and where they fall on the heartbeat."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC
from itertools import groupby
from typing import NamedTuple

from trimtab.insights.change import Change
from trimtab.report.history import Beat

MAX_SHOWN = 6


class Mark(NamedTuple):
    position: int
    """That of the first session after it."""
    change: Change
    number: int | None
    """That of its experiment in the list, on the newest of its changes."""


def experiments_of(changes: Sequence[Change]) -> list[list[Change]]:
    """Changes that were judged as one, newest first: the latest, then others with a verdict."""
    groups = [list(group) for _, group in groupby(changes, lambda change: change.group)]
    ranked = sorted(range(len(groups)), key=lambda n: n > 0 and groups[n][0].verdict == "unclear")
    return [groups[n] for n in sorted(ranked[:MAX_SHOWN])]


def marks_on(beats: Sequence[Beat], changes: Sequence[Change]) -> list[Mark]:
    numbers = {group[0].group: n for n, group in enumerate(experiments_of(changes), 1)}
    times = [beat.time for beat in beats]
    marks = []
    for change in changes:
        if position := bisect_left(times, f"{change.time.astimezone(UTC):%Y-%m-%d %H:%M}"):
            marks.append(
                Mark(min(position, len(beats) - 1), change, numbers.pop(change.group, None))
            )
    return marks
