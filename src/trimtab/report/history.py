"""The heartbeat after each recent session, replayed as steering replays it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from trimtab.settings import Settings
from trimtab.steering.heartbeat import replay_drift, rolling_mean
from trimtab.storage.rows import Connection


@dataclass(frozen=True, slots=True)
class Beat:
    id: str
    time: str
    """UTC, as `YYYY-MM-DD HH:MM`."""
    grade: float
    mean: float
    trend: float
    drift: bool


def read_beats(
    connection: Connection, set_aside: Collection[str], settings: Settings
) -> list[Beat]:
    """Oldest first. The replay starts further back than the chart, so both ends are right."""
    steering = settings.steering
    newest = connection.execute(
        """
        SELECT id, strftime(time, '%Y-%m-%d %H:%M'), grade, kind IS NOT DISTINCT FROM 'restraint'
        FROM (SELECT id, time, grade, kind FROM sessions WHERE not_steering IS NULL
              ORDER BY time DESC, id DESC LIMIT ?)
        WHERE grade IS NOT NULL ORDER BY time, id""",
        [steering.history],
    ).fetchall()
    rows = [row for row in newest if row[0] not in set_aside]
    if not rows:
        return []
    grades, restraint = np.array([row[2] for row in rows]), np.array([row[3] for row in rows])
    means = rolling_mean(grades, steering.window)
    trends = rolling_mean(grades, steering.trend_window)
    drift = replay_drift(grades, restraint, steering)
    return [
        Beat(rows[i][0], rows[i][1], rows[i][2], float(means[i]), float(trends[i]), bool(drift[i]))
        for i in range(len(rows))[-settings.report.heartbeat_sessions :]
    ]


def drift_periods(beats: Sequence[Beat]) -> list[tuple[int, int]]:
    """The first and last position of each run of drift."""
    runs = (
        list(run) for drift, run in groupby(range(len(beats)), lambda i: beats[i].drift) if drift
    )
    return [(run[0], run[-1]) for run in runs]
