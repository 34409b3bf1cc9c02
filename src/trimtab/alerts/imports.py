"""Records whose timestamps tell when they were written, not when the sessions ran."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import DAY_SECONDS, Fleet, Rows
from trimtab.alerts.statistics import known
from trimtab.core.taxonomy import NOT_LANES
from trimtab.core.text import plural

_DENSE_ROWS, _DENSE_SECONDS = 30, 14
_PAUSE_SECONDS = 300
_SETTLED_FROM = 100
_LOOP_SECONDS = 0.001


@check
def bulk_import(fleet: Fleet) -> Iterator[Finding]:
    """Many records were stamped at once, so their order says nothing about what is recent."""
    bursts = _bursts(fleet)
    for rows in bursts:
        seconds = fleet.time[rows[-1]] - fleet.time[rows[0]]
        durations = known(fleet.duration[rows])
        ungraded = sum(fleet.sessions[row].recorded_grade is None for row in rows.tolist())
        unsorted = int(fleet.category.among(*NOT_LANES)[rows].sum())
        # Parallel launches are as dense, but fewer, complete, slower than a loop, and a habit.
        looks_imported = (
            len(rows) >= fleet.settings.alerts.import_rows
            or (len(bursts) == 1 and rows[0] >= _SETTLED_FROM and seconds > 0)
            or min(ungraded, unsorted) > len(rows) / 2
            or (
                0 < np.median(np.diff(fleet.time[rows])) < _LOOP_SECONDS
                and len(rows) >= 2 * _DENSE_ROWS
            )
        )
        if not looks_imported or (len(durations) and durations.sum() <= 10 * seconds):
            continue
        lasting = f", yet they ran for up to {_length(durations.max())}" if len(durations) else ""
        yield Finding(
            "measurement",
            {},
            rows,
            f"{len(rows):,} records look like a bulk import: all are stamped within "
            f"{_length(max(seconds, 1))}{lasting}. {ungraded:,} have no grade of their own and "
            f"{unsorted:,} have no category. Their order says nothing about recent work.",
            "Give each record its `start_time`, or point Trimtab at the transcripts.",
            set_aside=True,
        )


def _bursts(fleet: Fleet) -> list[Rows]:
    from_record = np.array([session.time_source == "record" for session in fleet.sessions])
    # A date without a time of day is coarse, not wrong.
    rows = np.flatnonzero(from_record & (fleet.time % DAY_SECONDS != 0))
    times = fleet.time[rows]
    ends = np.searchsorted(times, times + _DENSE_SECONDS, side="right")
    starts = np.flatnonzero(ends - np.arange(len(rows)) >= _DENSE_ROWS)
    groups = np.split(starts, np.flatnonzero(np.diff(times[starts]) > _PAUSE_SECONDS) + 1)
    return [rows[group[0] : ends[group[-1]]] for group in groups if len(group)]


def _length(seconds: float) -> str:
    if seconds < 120:
        return plural(round(seconds), "second")
    if seconds < 7200:
        return plural(round(seconds / 60), "minute")
    return plural(round(seconds / 3600), "hour")
