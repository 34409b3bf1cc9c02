"""The heartbeat after each recent session, replayed as steering replays it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from trimtab.settings import Settings
from trimtab.steering.heartbeat import replay_drift, rolling_mean
from trimtab.storage.rows import Connection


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
    """The sessions whose grades steer, oldest first."""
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
    """The replay starts further back than the chart, so both ends are right."""
    if not graded:
        return []
    steering, grades = settings.steering, np.array([session.grade for session in graded])
    means = rolling_mean(grades, steering.window)
    trends = rolling_mean(grades, steering.trend_window)
    drift = replay_drift(grades, np.array([session.is_idle for session in graded]), steering)
    return [
        Beat(s.id, s.time, s.grade, float(means[i]), float(trends[i]), bool(drift[i]))
        for i, s in list(enumerate(graded))[-settings.report.heartbeat_sessions :]
    ]


def drift_periods(beats: Sequence[Beat]) -> list[tuple[int, int]]:
    """The first and last position of each run of drift."""
    runs = (
        list(run) for drift, run in groupby(range(len(beats)), lambda i: beats[i].drift) if drift
    )
    return [(run[0], run[-1]) for run in runs]
