"""Timelines of cost: how many dollars a session spent on each model, and when."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

Timeline = dict[str, dict[str, float]]
"""Dollars by model, then by time. Charges in one minute are summed under the first one's time."""

Stretch = tuple[float, float]
"""A start and an end time, in seconds since the epoch."""

_DIGITS = 9  # Enough decimals that thousands of rounded entries still add up to their total.
_HOUR = 3600
_MAX_SLICES = 1000


def stamp(moment: datetime) -> str:
    """Format a time as a timeline key. Such strings sort by time, and need no parsing to load."""
    return moment.astimezone(UTC).isoformat(timespec="seconds").removesuffix("+00:00") + "Z"


def timeline_of(charges: Iterable[tuple[str, float, float]]) -> Timeline:
    """Build a timeline from charges, each given as (model, seconds since the epoch, dollars)."""
    minutes: dict[tuple[str, float], list[float]] = {}
    for model, at, usd in sorted(charges):
        minutes.setdefault((model, at // 60), [at, 0])[1] += usd
    timeline: Timeline = {}
    for (model, _), (at, usd) in minutes.items():
        timeline.setdefault(model, {})[stamp(datetime.fromtimestamp(at, UTC))] = round(usd, _DIGITS)
    return timeline


def scaled(timeline: Timeline, factor: float) -> Timeline:
    return {
        model: {at: round(usd * factor, _DIGITS) for at, usd in spent.items()}
        for model, spent in timeline.items()
    }


def spent_until(timeline: Timeline, moment: datetime) -> Timeline:
    last = stamp(moment)
    return {
        model: earlier
        for model, spent in timeline.items()
        if (earlier := {at: usd for at, usd in spent.items() if at <= last})
    }


def spread(stretches: Sequence[Stretch], count: int) -> Iterator[float]:
    """Yield `count` times spread evenly over the stretches, each in the middle of an equal part."""
    step = sum(end - start for start, end in stretches) / max(count, 1)
    index, passed = 0, 0.0
    for slice_number in range(count):
        due = (slice_number + 0.5) * step
        while index + 1 < len(stretches) and passed + _length(stretches[index]) < due:
            passed += _length(stretches[index])
            index += 1
        yield stretches[index][0] + due - passed


def hourly(stretches: Sequence[Stretch]) -> list[tuple[float, float]]:
    """Split the stretches into parts of about an hour or less, as (start, share of the time)."""
    slices = []
    for start, end in stretches:
        count = min(math.ceil((end - start) / _HOUR), _MAX_SLICES)
        slices += [(start + n * (end - start) / count, (end - start) / count) for n in range(count)]
    whole = sum(seconds for _, seconds in slices)
    return [(at, seconds / whole) for at, seconds in slices] or [(stretches[-1][1], 1.0)]


def _length(stretch: Stretch) -> float:
    return stretch[1] - stretch[0]
