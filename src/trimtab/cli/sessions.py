"""`trimtab sessions`."""

from pathlib import Path
from typing import Any

import click

from trimtab.cli.filters import filter_options, session_filter
from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import print_table, say
from trimtab.core.text import one_line, plural
from trimtab.report.dollars import total_text
from trimtab.report.spending import SpendingQueries
from trimtab.settings import load_settings
from trimtab.state import StateDir
from trimtab.storage.snapshot import open_snapshot

DEFAULT_LIMIT = 20

_NOTE = (
    "The grade, from 0 to 1, is what the work was worth. Health, from A to F, is how smoothly it "
    "ran. `trimtab explain ID` gives the reasons."
)


@click.command("sessions")
@filter_options
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(0),
    help=f"How many, newest first; 0 for all.  [default: {DEFAULT_LIMIT}, or all in an export]",
)
@click.option(
    "--export",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write them to a .csv or .parquet file.",
)
@common_options
def command(
    workspace: Path,
    state: StateDir,
    as_json: bool,
    limit: int | None,
    export: Path | None,
    **filters: Any,
) -> None:
    """List, filter or export sessions."""
    chosen = session_filter(workspace, state, **filters)
    if limit is None and not export:
        limit = DEFAULT_LIMIT
    with open_snapshot(state.snapshot) as snapshot:
        if export:
            from trimtab.report.export import export_sessions

            count = export_sessions(snapshot, *chosen.newest(limit), export)
            if as_json:
                return print_json({"path": export, "sessions": count})
            return say(f"Wrote {plural(count, 'session')} to {export}")
        rows, total = chosen.rows(snapshot, limit), chosen.count(snapshot)
        spent = SpendingQueries(snapshot, load_settings(workspace), chosen).total()
    if as_json:
        return print_json(rows)
    if rows:
        known = {"cost $": spent.priced, "agent": any(row["agent"] for row in rows)}
        columns = [name for name in _cells(rows[0]) if known.get(name, True)]
        print_table(columns, ([cells[name] for name in columns] for cells in map(_cells, rows)))
    more = " `--limit 0` lists all." if len(rows) < total else ""
    say(f"{len(rows):,} of {plural(total, 'matching session')}.{more}", "dim")
    if rows:
        say(_NOTE, "dim")
    if spent.priced:
        say(total_text(spent.cost_usd, spent.priced, spent.unpriced, spent.partly_priced), "dim")
    return None


def _cells(row: dict[str, Any]) -> dict[str, object]:
    return {
        "time (UTC)": f"{row['time']:%Y-%m-%d %H:%M}",
        "id": row["id"] if len(row["id"]) <= 36 else "…" + row["id"][-35:],
        "agent": row["agent"] and one_line(row["agent"], 24),
        "category": row["category"] + (f"+{row['secondary']}" if row["secondary"] else ""),
        "grade": row["grade"],
        "cost $": row["cost_usd"],
        "health": " ".join(filter(None, (row["health_grade"], row["outcome"]))) or None,
        "title": one_line(row["title"], 50),
    }
