"""`trimtab stats`."""

from pathlib import Path
from typing import Any

import click

from trimtab.cli.filters import filter_options, session_filter
from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import print_table, say
from trimtab.state import StateDir
from trimtab.storage.session_queries import GROUPINGS
from trimtab.storage.snapshot import open_snapshot


@click.command("stats")
@click.option(
    "--by", multiple=True, type=click.Choice(list(GROUPINGS)), help="[default: all of them]"
)
@filter_options
@common_options
def command(
    workspace: Path, state: StateDir, as_json: bool, by: tuple[str, ...], **filters: Any
) -> None:
    """Count and average sessions by category, harness, model and duration."""
    chosen = session_filter(workspace, **filters)
    with open_snapshot(state.snapshot) as snapshot:
        total = chosen.totals(snapshot)
        tables = {name: chosen.totals_by(snapshot, name) for name in by or GROUPINGS}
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
