"""`trimtab stats`."""

from pathlib import Path
from typing import Any

import click

from trimtab.cli.filters import filter_options, session_filter
from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import print_table, say
from trimtab.core.session import fields_of
from trimtab.grading.audit import audit_sentences
from trimtab.report.dollars import shares_text
from trimtab.report.spending import SpendingQueries
from trimtab.settings import load_settings
from trimtab.state import StateDir, read_document
from trimtab.storage.json_values import Row
from trimtab.storage.session_queries import GROUPINGS
from trimtab.storage.snapshot import open_snapshot
from trimtab.storage.status import GradeAudit

DAYS_SHOWN = 14
_COUNTS = {
    "sessions": "sessions", "graded": "graded", "mean grade": "mean_grade", "idle": "idle",
    "mean health": "mean_health",
}  # fmt: skip
_COSTS = {
    "cost $": "cost_usd", "$ per useful": "usd_per_useful", "wasted $": "wasted_usd",
    "unpriced": "unpriced",
}  # fmt: skip


@click.command("stats")
@click.option(
    "--by", multiple=True, type=click.Choice(list(GROUPINGS)), help="[default: all of them]"
)
@filter_options
@common_options
def command(
    workspace: Path, state: StateDir, as_json: bool, by: tuple[str, ...], **filters: Any
) -> None:
    """Count, average and price sessions by category, harness, model, project, duration and day."""
    chosen = session_filter(workspace, **filters)
    with open_snapshot(state.snapshot) as snapshot:
        accounts = SpendingQueries(snapshot, load_settings(workspace), chosen)
        total, spent, called = chosen.totals(snapshot), accounts.total(), accounts.by_model_called()
        tables = {name: accounts.table(name) for name in by or GROUPINGS}
    audited = (read_document(state.status) or {}).get("grade_audit")
    if as_json:
        named = {f"by_{name}": rows for name, rows in tables.items()}
        return print_json(
            {**total, **fields_of(spent), "cost_by_model": called, **named}
            | {"grade_audit": audited}
        )
    mean = "" if total["mean_grade"] is None else f", mean grade {total['mean_grade']:.2f}"
    say(f"Sessions: {total['sessions']:,}, of which {total['graded']:,} graded{mean}", "bold")
    for sentence in spent.sentences():
        say(sentence)
    if len(called) > 1:
        say(f"By the model called, sub-agents too: {shares_text(called)}")
    for name, rows in tables.items():
        shown = rows[-DAYS_SHOWN:] if name == "day" and not by else rows
        _print(shown, {name: name} | _COUNTS | (_COSTS if spent.priced else {}), name)
        if len(shown) < len(rows):
            say(f"The last {DAYS_SHOWN} of {len(rows):,} days. `--by day` lists all.", "dim")
    if audited:
        say()
        for sentence in audit_sentences(GradeAudit.model_validate(audited)):
            say(sentence)
    return None


def _print(rows: list[Row], columns: dict[str, str], name: str) -> None:
    if any(row[name] for row in rows):
        say()
        print_table(list(columns), ([row[key] for key in columns.values()] for row in rows))
