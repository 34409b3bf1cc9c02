"""The report's aggregates over all sessions. DuckDB computes them, so they stay fast at scale."""

from dataclasses import dataclass
from typing import Any

from trimtab.core.session import DURATION_BUCKETS
from trimtab.storage.rows import Connection, fetch_dicts

Row = dict[str, Any]

MAX_PERIODS = 45
OTHERS = "all others"
_UNITS = ("hour", "day", "week", "month", "quarter", "year")
_HEALTH = """
    count(*) AS n, count(health_score) AS scored, avg(health_score) AS score,
    avg((outcome = 'completed')::INT) AS completion,
    coalesce(sum(tool_calls), 0) AS calls, coalesce(sum(tool_failures), 0) AS failures,
    sum(tool_failures) / nullif(sum(tool_calls), 0) AS failure_rate,
    coalesce(sum(compactions), 0) AS compactions,
    coalesce(sum(mid_task_compactions), 0) AS mid_task,
    count(*) FILTER (compactions > 0) AS compacted"""


@dataclass(frozen=True, slots=True)
class Matrix:
    """Average grades by category and one other column. A key of None is the total."""

    rows: list[str]
    columns: list[str]
    cells: dict[tuple[str | None, str | None], Row]


@dataclass(frozen=True, slots=True)
class HealthFigures:
    overall: Row
    letters: dict[str | None, int]
    outcomes: dict[str, int]
    by_harness: list[Row]
    by_project: list[Row]


@dataclass(frozen=True, slots=True)
class Figures:
    totals: Row
    unit: str
    periods: list[Row]
    """One row for each period (one `unit` long) that has a session, oldest first."""
    mix: dict[str, list[int]]
    """Each category's number of sessions in each period. The commonest category comes first."""
    by_model: Matrix
    by_duration: Matrix
    health: HealthFigures | None


def measure(connection: Connection, threshold: float) -> Figures | None:
    # Read the snapshot once. Rounding to the hour by arithmetic avoids a time zone conversion per
    # row.
    connection.execute(
        """
        CREATE TEMP TABLE facts AS
        SELECT make_timestamp(epoch_us(time) // 3600000000 * 3600000000) AS hour, category, grade,
            grade < ? AS low, kind IS DISTINCT FROM 'restraint' AS worked,
            duration_bucket, coalesce(model, 'not recorded') AS model,
            coalesce(harness, 'not recorded') AS harness,
            coalesce(project, 'not recorded') AS project,
            outcome, health_score, health_grade, tool_calls, tool_failures, compactions,
            mid_task_compactions
        FROM sessions""",
        [threshold],
    )
    [totals] = fetch_dicts(connection, "SELECT count(*) AS n, count(grade) AS graded FROM facts")
    if not totals["n"]:
        return None
    unit = _finest_unit(connection)
    periods = fetch_dicts(
        connection,
        f"""
        SELECT date_trunc('{unit}', hour) AS start, count(*) AS n, avg(grade) AS grade,
            avg(health_score) AS score
        FROM facts GROUP BY 1 ORDER BY 1""",
    )
    return Figures(
        totals=totals,
        unit=unit,
        periods=periods,
        mix=_mix(connection, unit, periods),
        # Leave out idle sessions, or a model that is given the routine checks would look weak.
        by_model=_matrix(connection, "model", 7, among="worked"),
        by_duration=_matrix(connection, "duration_bucket", len(DURATION_BUCKETS)),
        health=_health(connection),
    )


def _finest_unit(connection: Connection) -> str:
    counts = ", ".join(f"count(DISTINCT date_trunc('{unit}', hour)) AS {unit}" for unit in _UNITS)
    [row] = fetch_dicts(connection, f"SELECT {counts} FROM (SELECT DISTINCT hour FROM facts)")
    units = _UNITS if row["day"] <= 2 else _UNITS[1:]
    return next((unit for unit in units if row[unit] <= MAX_PERIODS), _UNITS[-1])


def _commonest(column: str, limit: int, where: str = "true") -> str:
    """SQL for `column`, with its rarer values pooled so that no table grows without bound."""
    return f"""CASE WHEN {column} IN (
        SELECT {column} FROM facts WHERE {where} GROUP BY 1
        QUALIFY row_number() OVER (ORDER BY count(*) DESC, {column}) < {limit}
            OR count(*) OVER () <= {limit}
    ) THEN {column} ELSE '{OTHERS}' END"""


def _by_size(sizes: dict[str, int]) -> list[str]:
    return sorted(sizes, key=lambda name: (name == OTHERS, -sizes[name], name))


def _mix(connection: Connection, unit: str, periods: list[Row]) -> dict[str, list[int]]:
    position = {period["start"]: index for index, period in enumerate(periods)}
    mix: dict[str, list[int]] = {}
    for category, start, count in connection.execute(
        f"SELECT {_commonest('category', 8)}, date_trunc('{unit}', hour), count(*) "
        "FROM facts GROUP BY 1, 2"
    ).fetchall():
        mix.setdefault(category, [0] * len(periods))[position[start]] = count
    return {name: mix[name] for name in _by_size({name: sum(n) for name, n in mix.items()})}


def _matrix(connection: Connection, column: str, width: int, among: str = "true") -> Matrix:
    where = f"{among} AND grade IS NOT NULL AND {column} IS NOT NULL"
    found = fetch_dicts(
        connection,
        f"""
        SELECT down, across, count(*) AS n, avg(grade) AS mean, avg(low::INT) AS low
        FROM (SELECT {_commonest("category", 16, where)} AS down,
                {_commonest(column, width, where)} AS across, grade, low
              FROM facts WHERE {where})
        GROUP BY CUBE (down, across)""",
    )
    cells = {(row["down"], row["across"]): row for row in found}
    rows = {a: cell["n"] for (a, b), cell in cells.items() if b is None and a is not None}
    columns = {b: cell["n"] for (a, b), cell in cells.items() if a is None and b is not None}
    in_order = [name for name in DURATION_BUCKETS if name in columns]
    return Matrix(
        _by_size(rows), in_order if column == "duration_bucket" else _by_size(columns), cells
    )


def _health(connection: Connection) -> HealthFigures | None:
    where = "outcome IS NOT NULL"
    [overall] = fetch_dicts(connection, f"SELECT {_HEALTH} FROM facts WHERE {where}")
    if not overall["n"]:
        return None

    def tally(column: str) -> dict[Any, int]:
        query = f"SELECT {column}, count(*) FROM facts WHERE {where} GROUP BY 1"
        return dict(connection.execute(query).fetchall())

    def table(column: str) -> list[Row]:
        return fetch_dicts(
            connection,
            f"SELECT {_commonest(column, 12, where)} AS name, {_HEALTH} FROM facts WHERE {where} "
            f"GROUP BY 1 ORDER BY name = '{OTHERS}', n DESC, name",
        )

    return HealthFigures(
        overall, tally("health_grade"), tally("outcome"), table("harness"), table("project")
    )
