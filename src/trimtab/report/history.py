"""Data for the heartbeat chart: its value after each recent session, and a mark for each change."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC
from itertools import groupby
from typing import NamedTuple

from trimtab.grading.drift import replay_heartbeat
from trimtab.insights.change import Change
from trimtab.insights.change_summary import entries_of
from trimtab.settings import Settings
from trimtab.storage.rows import Connection

MAX_SHOWN = 6


class Graded(NamedTuple):
    id: str
    time: str
    grade: float
    category: str
    is_idle: bool


@dataclass(frozen=True, slots=True)
class Beat:
    id: str
    time: str
    """UTC, as `YYYY-MM-DD HH:MM`."""
    grade: float
    mean: float
    trend: float
    drift: bool


def read_graded(
    connection: Connection, set_aside: Collection[str], settings: Settings
) -> list[Graded]:
    """The graded sessions that count towards the advice, oldest first."""
    newest = connection.execute(
        """
        SELECT id, strftime(time, '%Y-%m-%d %H:%M'), grade, category,
            kind IS NOT DISTINCT FROM 'restraint'
        FROM (SELECT id, time, grade, category, kind FROM sessions WHERE not_steering IS NULL
              ORDER BY time DESC, id DESC LIMIT ?)
        WHERE grade IS NOT NULL ORDER BY time, id""",
        [settings.steering.history],
    ).fetchall()
    return [Graded(*row) for row in newest if row[0] not in set_aside]


def replay_beats(graded: Sequence[Graded], settings: Settings) -> list[Beat]:
    """The heartbeat after each session on the chart.

    The replay starts before the chart does, so that the first points have a full window too.
    """
    grades, idle = [s.grade for s in graded], [s.is_idle for s in graded]
    shown = settings.report.heartbeat_sessions
    replay = replay_heartbeat(grades, idle, settings.steering).tail(shown)
    return [
        Beat(session.id, session.time, session.grade, *figures)
        for session, figures in zip(graded[-shown:], replay.itertuples(index=False), strict=True)
    ]


def drift_periods(beats: Sequence[Beat]) -> list[tuple[int, int]]:
    """The first and last position of each run of drift."""
    runs = (
        list(run) for drift, run in groupby(range(len(beats)), lambda i: beats[i].drift) if drift
    )
    return [(run[0], run[-1]) for run in runs]


class Mark(NamedTuple):
    position: int
    """The index, on the chart, of the first session after the change."""
    change: Change
    number: int | None
    """Its entry's number in the page's list of changes. Only an entry's newest change has one."""


def experiments_of(changes: Sequence[Change]) -> list[list[Change]]:
    return entries_of(changes, MAX_SHOWN)


def marks_on(beats: Sequence[Beat], changes: Sequence[Change]) -> list[Mark]:
    numbers = {id(entry[0]): n for n, entry in enumerate(experiments_of(changes), 1)}
    times = [beat.time for beat in beats]
    marks = []
    for change in changes:
        if position := bisect_left(times, f"{change.time.astimezone(UTC):%Y-%m-%d %H:%M}"):
            marks.append(Mark(min(position, len(beats) - 1), change, numbers.get(id(change))))
    return marks
