"""`trimtab health`: how sessions went, from the last run or straight from their files."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import cell_text, print_table, say
from trimtab.core.errors import InputError, TrimtabError
from trimtab.core.session import Session
from trimtab.core.text import plural
from trimtab.inputs.inventory import Inventory, Sources
from trimtab.inputs.transcripts.combine import combine
from trimtab.inputs.transcripts.health.score import Health, assess
from trimtab.inputs.transcripts.locations import is_candidate
from trimtab.inputs.transcripts.parse import read_transcript
from trimtab.inputs.transcripts.transcript import Transcript
from trimtab.settings.root import Settings, load_settings
from trimtab.state import StateDir

Row = dict[str, Any]

_HEALTH_FIELDS = [field.name for field in fields(Health)]
_COLUMNS = {
    "Harness": "harness", "Grade": "health_grade", "Score": "health_score", "Outcome": "outcome",
    "Calls": "tool_calls", "Failed": "tool_failures",
}  # fmt: skip
_DETAILS = {
    "Harness": "harness", "Model": "model", "Project": "project", "Tokens": "tokens",
    "Seconds": "duration_seconds", "Tool calls": "tool_calls", "Failures": "tool_failures",
    "Longest failure streak": "max_failure_streak", "Retries": "retries",
    "Files churned": "edit_churn", "Compactions": "compactions",
    "Mid-task compactions": "mid_task_compactions", "Context pressure": "context_pressure_max",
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
    """Show sessions' outcomes and health scores.

    With no argument, lists the most recent. An id, or the start of one, shows that session in
    detail. Transcript files and folders are read directly, each file alone, and need no run.
    """
    rows = [row for target in targets for row in _rows_for(target, workspace, state)]
    if not targets:
        rows = _recent(state, limit)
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


def _rows_for(target: str, workspace: Path, state: StateDir) -> list[Row]:
    path = next((path for path in (Path(target), workspace / target) if path.exists()), None)
    if path is None:
        if not is_candidate(target):
            return [_row_of_session(_find(state, target))]
        return [_row_of_error(Path(target), InputError("unreadable", "no such file"))]
    settings = load_settings(workspace)
    if not path.is_dir():
        return _read(path, settings)
    found = Inventory(Sources([], [], [str(path)], [], [], [], str(state.root))).transcripts
    rows = [row for file in sorted(found.stamps) for row in _read(Path(file), settings)]
    return [row for row in rows if row["ungraded_reason"] != "not_a_transcript"]


def _read(path: Path, settings: Settings) -> list[Row]:
    try:
        reading = read_transcript(path, settings.inputs.zone)
    except InputError as error:
        return [_row_of_error(path, error)]
    for line in reading.skipped:
        say(str(line), "yellow", stderr=True)
    return [_row_of_transcript(each, path, settings) for each in combine(reading.parts)]


def _row_of_transcript(transcript: Transcript, path: Path, settings: Settings) -> Row:
    # A log in an unknown time zone can seem to end in the future; its file cannot.
    last_active = min(transcript.end.timestamp(), path.stat().st_mtime)
    quiet_minutes = (datetime.now(UTC).timestamp() - last_active) / 60
    settled = transcript.finished or quiet_minutes >= settings.health.settle_minutes
    health = assess(transcript, settings.health, settled=settled)
    about = {"path": str(path), "time": transcript.start, "project": transcript.cwd}
    return _row(transcript, **about, **asdict(health))


def _row_of_session(session: Session) -> Row:
    is_unreadable = session.outcome is None
    error = "its transcript could not be read" if is_unreadable else None
    return _row(session, path=session.transcript_path, error=error)


def _row_of_error(path: Path, error: InputError) -> Row:
    return _row(
        None,
        path=str(path),
        error=error.detail,
        ungraded_reason=error.reason,
        penalties={},
        basis=[],
    )


def _row(source: object, **known: object) -> Row:
    """Every row has the same keys, whatever it was made from."""
    names = (
        "id", "path", "time", "title", "harness", "model", "project", "tokens", "duration_seconds",
        *_HEALTH_FIELDS, "unknown_events", "ungraded_reason", "error",
    )  # fmt: skip
    return {name: getattr(source, name, None) for name in names} | known


def _select(state: StateDir, source: str, *parameters: object) -> list[Session]:
    from trimtab.storage.snapshot import open_snapshot, select_sessions  # Files need no DuckDB.

    with open_snapshot(state.snapshot) as connection:
        return select_sessions(connection, source, *parameters)


def _recent(state: StateDir, limit: int) -> list[Row]:
    source = "sessions WHERE outcome IS NOT NULL ORDER BY time DESC, id DESC LIMIT ?"
    return [_row_of_session(session) for session in _select(state, source, limit or None)]


def _find(state: StateDir, name: str) -> Session:
    if not state.snapshot.exists():
        raise TrimtabError(f"{name} is not a file, and no run has listed sessions yet.")
    source = "sessions WHERE starts_with(id, ?) ORDER BY id <> ?, id LIMIT 5"
    found = _select(state, source, name, name)
    if not found:
        raise TrimtabError(f"{name} is neither a file nor the start of a session's id.")
    if len(found) > 1 and found[0].id != name:
        raise TrimtabError(f"{name} begins several ids: {', '.join(each.id for each in found)}")
    if found[0].transcript_path is None:
        raise TrimtabError(f"Session {found[0].id} has no transcript, so it has no health score.")
    return found[0]


def _print_list(rows: Sequence[Row]) -> None:
    print_table(
        ["Session", "Time", *_COLUMNS],
        (
            [row["id"], f"{row['time']:%Y-%m-%d %H:%M}", *(row[key] for key in _COLUMNS.values())]
            for row in rows
        ),
    )


def _print_detail(row: Row) -> None:
    say(f"{row['id']}  {row['title']}", "bold")
    say(row["path"], "dim")
    score = row["health_score"]
    verdict = "Unscored" if score is None else f"Health {row['health_grade']} ({score} of 100)"
    say(f"\n{verdict}: {row['outcome']}, with {row['outcome_confidence']} confidence\n")
    lines = {label: cell_text(row[key]) for label, key in _DETAILS.items()}
    lines["Scored on"] = ", ".join(row["basis"]) or cell_text(None)
    lines["Penalties"] = (
        ", ".join(f"{name} -{points}" for name, points in row["penalties"].items()) or "none"
    )
    if unknown := row["unknown_events"]:
        lines["Not understood"] = f"{plural(sum(unknown.values()), 'event')}: {', '.join(unknown)}"
    for label, value in lines.items():
        say(f"{label:<24}{value}")
