"""`trimtab health`: how sessions went, from the last run or straight from their files."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import cell_text, print_table, say
from trimtab.core.text import plural
from trimtab.grading.health_lookup import HealthLookup
from trimtab.report.dollars import session_cost_text, total_text
from trimtab.state import StateDir
from trimtab.storage.json_values import Row

_COLUMNS = {
    "Harness": "harness", "Health": "health_grade", "Score": "health_score", "Outcome": "outcome",
    "Calls": "tool_calls", "Failed": "tool_failures", "Cost $": "cost_usd",
}  # fmt: skip
_DETAILS = {
    "Harness": "harness", "Model": "model", "Project": "project", "Tokens": "tokens",
    "Seconds": "duration_seconds", "Tool calls": "tool_calls", "Failures": "tool_failures",
    "Longest failure streak": "max_failure_streak", "Retries": "retries",
    "Files edited repeatedly": "edit_churn", "Compactions": "compactions",
    "Mid-task compactions": "mid_task_compactions", "Most context used": "context_pressure_max",
}  # fmt: skip


@click.command("health")
@click.argument("targets", nargs=-1, metavar="[ID or FILE]...")
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    default=20,
    show_default=True,
    help="How many recent sessions to list; 0 lists all.",
)
@common_options
def command(
    targets: tuple[str, ...], limit: int, workspace: Path, state: StateDir, as_json: bool
) -> None:
    """Show how smoothly sessions ran: failed tool calls, retries, and how each ended.

    With no argument, lists the most recent. An id, or the start of one, shows that session in
    detail. Transcript files and folders are read directly, each file alone, and need no run.
    """
    lookup = HealthLookup(workspace, state, datetime.now(UTC))
    rows = (
        [row for name in targets for row in lookup.named(name)] if targets else lookup.recent(limit)
    )
    for line in lookup.skipped:
        say(str(line), "yellow", stderr=True)
    readable = [row for row in rows if not row["error"]]
    if as_json:
        print_json(rows)
    elif len(readable) == 1 and targets:
        _print_detail(readable[0])
    elif readable:
        _print_list(readable)
    elif not rows:
        say("No sessions with a transcript were found.")
    for row in rows:
        if row["error"]:
            say(f"{row['path']}: {row['error']}", "yellow", stderr=True)
    if rows and not readable:
        raise click.exceptions.Exit(1)


def _print_list(rows: Sequence[Row]) -> None:
    print_table(
        ["Session", "Time", *_COLUMNS],
        (
            [row["id"], f"{row['time']:%Y-%m-%d %H:%M}", *(row[key] for key in _COLUMNS.values())]
            for row in rows
        ),
    )
    say("Health is how smoothly a session ran, from 0 to 100. It is not its grade.", "dim")
    if costs := [row["cost_usd"] for row in rows if row["cost_usd"] is not None]:
        partial = sum(row["cost_source"] == "partial" for row in rows)
        say(total_text(sum(costs), len(costs), len(rows) - len(costs), partial), "dim")


def _print_detail(row: Row) -> None:
    say(f"{row['id']}  {row['title']}", "bold")
    say(row["path"], "dim")
    score = row["health_score"]
    headline = "Unscored" if score is None else f"Health {row['health_grade']} ({score} of 100)"
    say(f"\n{headline}: {row['outcome']}, with {row['outcome_confidence']} confidence\n")
    lines = {label: cell_text(row[key]) for label, key in _DETAILS.items()}
    lines["Cost"] = session_cost_text(row)
    lines["Scored on"] = ", ".join(row["basis"]) or cell_text(None)
    lines["Penalties"] = (
        ", ".join(f"{name} -{points}" for name, points in row["penalties"].items()) or "none"
    )
    if unknown := row["unknown_events"]:
        lines["Not understood"] = f"{plural(sum(unknown.values()), 'event')}: {', '.join(unknown)}"
    for label, value in lines.items():
        say(f"{label:<24}{value}")
