"""Loads session records into the warehouse.

A records file is rewritten as often as it is appended to, so a line is identified by a hash of its
content and not by its position.
"""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import orjson

from trimtab.core.errors import InputError, Skipped
from trimtab.core.reach import absolute_path
from trimtab.core.text import plural
from trimtab.inputs import names
from trimtab.inputs.agent_names import DECLARED, declared_names
from trimtab.inputs.git.origins import title_hash
from trimtab.inputs.journals.agents import agent_hints
from trimtab.inputs.journals.parse import parse_account
from trimtab.inputs.loading import files, kept_rows
from trimtab.inputs.loading.parsers import InputFile, Parsed, hash64
from trimtab.inputs.records.parse import as_written, numbered_lines, parse_record
from trimtab.inputs.records.record import Record
from trimtab.inputs.workspace import Workspace
from trimtab.recommendation import Alert
from trimtab.storage.json_values import Row
from trimtab.storage.warehouse import BATCH_ROWS, Warehouse

NAME = "session_records"
ROTATED_RECORDS = "rotated_records"
ROTATION_SHOWN_FOR = timedelta(days=3)
_IDENTITIES = ("source", "session_id, time")


def load_records(warehouse: Warehouse, workspace: Workspace) -> int:
    """Returns how many lines were parsed."""
    files.show_listing(warehouse, workspace.inventory.records)
    kept_rows.archive_unselected_rows(warehouse, "listed", workspace.inventory.asks_for_records)
    files.forget_missing(warehouse, "listed", keep="true")
    changed = files.changed_files(warehouse, workspace)
    parsed = sum(_read_file(warehouse, workspace, input_file) for input_file in changed)
    _keep_rotated(warehouse, workspace)
    gone = kept_rows.unlisted_files(warehouse, "listed") + warehouse.column(
        "SELECT file FROM skipped WHERE asset = ? AND file IS NOT NULL AND line IS NULL", NAME
    )
    kept_rows.keep_missing(warehouse, workspace, "record", {f: f for f in gone}, *_IDENTITIES)
    unread = warehouse.pairs(
        f"SELECT warning, count(*) FROM {NAME} WHERE warning IS NOT NULL "
        "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3"
    )
    for fault, count in unread.items():
        warehouse.build.warnings.append(f"Ignored in {plural(count, 'record')}: {fault}")
    return parsed


def _read_file(warehouse: Warehouse, workspace: Workspace, input_file: InputFile) -> int:
    """Reads one file, and returns how many lines were parsed. If reading fails, no row changes."""
    path = names.relative_to(input_file.workspace, input_file.path)
    try:
        with warehouse.transaction():
            return _read_lines(warehouse, workspace, input_file, path)
    except InputError as error:
        fault = Skipped(path, None, error.reason, error.detail)
        with warehouse.transaction():
            files.mark_read(warehouse, workspace, [Parsed(input_file, [], [fault])], [0])
        return 0


def _read_lines(
    warehouse: Warehouse, workspace: Workspace, input_file: InputFile, path: str
) -> int:
    warehouse.execute(
        "CREATE OR REPLACE TEMP TABLE earlier AS "
        f"SELECT rowid AS row, key, source, session_id, time FROM {NAME} "
        "WHERE file = ? AND rotated IS NULL",
        input_file.path,
    )
    # If no earlier read is recorded, as after `--force`, every line is parsed again.
    was_read = warehouse.count("files_read WHERE asset = ? AND file = ?", NAME, input_file.path)
    stored = set(warehouse.column("SELECT key FROM earlier") if was_read else ())
    salt = hash64(input_file.path + workspace.readers_version)
    present: dict[int, int] = {}
    skipped: list[Skipped] = []
    rows: list[Row] = []
    for number, line in numbered_lines(Path(input_file.path)):
        source = hash64(line)
        key = source ^ salt
        if key in present:
            skipped.append(Skipped(path, number, "duplicate", f"repeats line {present[key]}"))
            continue
        if key not in stored:
            try:
                record = parse_record(line, workspace.settings.inputs.zone)
            except InputError as error:
                skipped.append(Skipped(path, number, error.reason, error.detail))
                continue
            rows.append({"key": key, "source": source, **_row(record, input_file)})
            rows[-1] |= _words(record, line, input_file)
        present[key] = number
        if len(rows) == BATCH_ROWS:
            warehouse.insert(NAME, rows)
            rows = []
    warehouse.insert(NAME, rows)
    removed = stored - present.keys()
    if not was_read:
        _retire(warehouse, workspace, input_file, "earlier")
    elif removed:
        warehouse.as_view("removed", key=map(str, removed))
        _retire(
            warehouse,
            workspace,
            input_file,
            "earlier WHERE key IN (SELECT key::UBIGINT FROM removed)",
        )
    lines = len(present) + len(skipped)
    files.mark_read(warehouse, workspace, [Parsed(input_file, [], skipped)], [lines])
    return len(present) - len(stored) + len(removed)


def _retire(
    warehouse: Warehouse, workspace: Workspace, input_file: InputFile, leaving: str
) -> None:
    """Deletes the rows whose lines have left the file, or marks and keeps them if it was rotated.

    A file counts as rotated if none of its old lines is intact and most of its old sessions are
    gone.
    """
    is_leaving = f"rowid IN (SELECT row FROM {leaving})"
    was_rotated = warehouse.value(
        f"""WITH now AS (FROM {NAME} WHERE file = ? AND rotated IS NULL AND NOT {is_leaving})
            SELECT NOT bool_or(source IN (SELECT source FROM now))
               AND count(*) > 2 * count(*) FILTER (
                   session_id IN (SELECT session_id FROM now) OR time IN (SELECT time FROM now))
            FROM earlier""",
        input_file.path,
    )
    if was_rotated:
        warehouse.execute(f"UPDATE {NAME} SET rotated = ? WHERE {is_leaving}", workspace.now)
    else:
        warehouse.execute(f"DELETE FROM {NAME} WHERE {is_leaving}")


def _keep_rotated(warehouse: Warehouse, workspace: Workspace) -> None:
    with warehouse.transaction():
        kept_rows.drop_copies(warehouse, "rotated IS NOT NULL", *_IDENTITIES)
        for file in kept_rows.newly_accepted(warehouse, workspace, ROTATED_RECORDS):
            warehouse.execute(f"DELETE FROM {NAME} WHERE rotated IS NOT NULL AND file = ?", file)
        counts = warehouse.pairs(
            f"SELECT file, count(rotated) FROM {NAME} "
            "GROUP BY 1 HAVING max(rotated) > ? ORDER BY 1",
            workspace.now - ROTATION_SHOWN_FOR,
        )
    warehouse.build.alerts += [_rotation_alert(file, count) for file, count in counts.items()]


def _rotation_alert(file: str, count: int) -> Alert:
    return Alert(
        kind="operational",
        check=ROTATED_RECORDS,
        subject={"path": file},
        message=f"{file} was rotated or replaced. "
        f"The advice still uses {plural(count, 'record')} that it used to hold.",
        action="Nothing is needed, unless they should go: "
        f"`trimtab checks --accept {ROTATED_RECORDS}`.",
    )


def _row(record: Record, input_file: InputFile) -> Row:
    transcript_names = names.by_id(record.session_id)
    journal_names = transcript_names + names.of_written(record.deliverables or ())
    trajectory = record.trajectory_path and absolute_path(
        input_file.workspace, record.trajectory_path
    )
    if trajectory:
        transcript_names += names.of_transcript(trajectory)
    if record.journal_path:
        journal_names += names.of_journal(absolute_path(input_file.workspace, record.journal_path))
    return {
        "file": input_file.path,
        "session_id": record.session_id,
        "time": record.time,
        "written": record.timestamp or record.time,
        "has_start": record.start_time is not None,
        "duration_seconds": record.duration,
        "declared_category": record.category,
        "is_graded": record.is_graded,
        "is_final": record.is_graded or record.outcome is not None or record.end_time is not None,
        "duplicate_of": record.duplicate_of if record.duplicate_of != record.session_id else None,
        "warning": next(iter(record.unread_fields), None),
        "trajectory_path": trajectory,
        "transcript_names": transcript_names,
        "journal_names": sorted(set(journal_names)),
        "agent_hints": [f"{DECLARED}\t{name}" for name in declared_names(record.agent)],
        "record": record.model_dump_json(exclude_defaults=True),
    }


def _words(record: Record, line: str, input_file: InputFile) -> Row:
    """The columns for treating a run log's row like a journal entry, and finding its commit."""
    if not record.account:
        return {"account": None, "line_hash": None}
    entry = parse_account(record.session_name or "", record.account)
    written = as_written(line, Path(input_file.path))
    path = names.relative_to(input_file.workspace, input_file.path)
    return {
        "account": orjson.dumps(entry).decode(),
        "line_hash": title_hash(written),
        "agent_hints": agent_hints(replace(entry, agent=record.agent), path),
    }
