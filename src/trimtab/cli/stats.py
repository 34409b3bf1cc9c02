"""`trimtab stats`."""

from pathlib import Path
from typing import Any

import click

from trimtab.cli.filters import filter_options, where_clause
from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import print_table, say
from trimtab.state import StateDir
from trimtab.storage.rows import fetch_dicts
from trimtab.storage.snapshot import open_snapshot

_COLUMNS = {
    "category": "category",
    "harness": "harness",
    "model": "model",
    "project": "project",
    "duration": "duration_bucket",
}
_FIGURES = """
    count(*) AS sessions, count(grade) AS graded, round(avg(grade), 4) AS mean_grade,
    count(*) FILTER (kind = 'restraint') AS idle, round(avg(health_score), 1) AS mean_health"""


@click.command("stats")
@click.option(
    "--by", multiple=True, type=click.Choice(list(_COLUMNS)), help="[default: all of them]"
)
@filter_options
@common_options
def command(
    workspace: Path, state: StateDir, as_json: bool, by: tuple[str, ...], **filters: Any
) -> None:
    """Count and average sessions by category, harness, model and duration."""
    where, parameters = where_clause(workspace, filters)
    with open_snapshot(state.snapshot) as snapshot:
        [total] = fetch_dicts(
            snapshot, f"SELECT {_FIGURES} FROM sessions WHERE {where}", *parameters
        )
        tables = {
            name: fetch_dicts(
                snapshot,
                f"SELECT {_COLUMNS[name]} AS {name}, {_FIGURES} FROM sessions "
                f"WHERE {where} GROUP BY 1 "
                f"ORDER BY {'min(duration_seconds)' if name == 'duration' else '2 DESC, 1'}",
                *parameters,
            )
            for name in by or _COLUMNS
        }
    if as_json:
        return print_json({**total, **{f"by_{name}": rows for name, rows in tables.items()}})
    mean = "" if total["mean_grade"] is None else f", mean grade {total['mean_grade']:.2f}"
    say(f"Sessions: {total['sessions']:,}, of which {total['graded']:,} graded{mean}", "bold")
    for name, rows in tables.items():
        if any(row[name] for row in rows):
            say()
            print_table(
                [key.replace("_", " ") for key in rows[0]], (list(r.values()) for r in rows)
            )
    return None
