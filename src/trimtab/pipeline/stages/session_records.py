"""`session_records`. The file is rewritten as often as appended to, so lines go by content."""

from datetime import timedelta
from pathlib import Path

from trimtab.core.errors import InputError, Skipped
from trimtab.core.reach import absolute_path
from trimtab.core.text import plural
from trimtab.inputs import names
from trimtab.inputs.records.parse import numbered_lines, parse_record
from trimtab.inputs.records.record import Record
from trimtab.pipeline import ingest, kept_rows
from trimtab.pipeline.parsers import Job, Parsed, hash64
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.recommendation import Alert
from trimtab.storage.json_values import Row
from trimtab.storage.schema import HASH, TEXT, TIME
from trimtab.storage.warehouse import BATCH_ROWS, Warehouse

NAME = "session_records"
ROTATED_RECORDS = "rotated_records"
ROTATION_SHOWN_FOR = timedelta(days=3)
_IDENTITIES = ("source", "session_id, time")


def read_records(warehouse: Warehouse, run: Run) -> Facts:
    ingest.show_listing(warehouse, NAME, run.inventory.records)
    kept_rows.follow_a_move(
        warehouse, run, NAME, "trajectory_path", "transcript_names", "journal_names"
    )
    kept_rows.shelve_unasked(warehouse, NAME, "listed", run.inventory.asks_for_records)
    ingest.forget_missing(warehouse, NAME, "listed", keep="true")
    parsed = sum(
        _read_file(warehouse, run, job) for job in ingest.changed_files(warehouse, run, NAME)
    )
    _keep_rotated(warehouse, run)
    gone = kept_rows.unlisted_files(warehouse, NAME, "listed") + warehouse.column(
        "SELECT file FROM skipped WHERE stage = ? AND file IS NOT NULL AND line IS NULL", NAME
    )
    kept_rows.keep_missing(warehouse, run, NAME, "record", {f: f for f in gone}, *_IDENTITIES)
    unread = warehouse.pairs(
        f"SELECT warning, count(*) FROM {NAME} WHERE warning IS NOT NULL "
        "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3"
    )
    run.warnings += [f"Ignored in {plural(n, 'record')}: {fault}" for fault, n in unread.items()]
    return {"lines_parsed": parsed, "skipped": warehouse.count("skipped WHERE stage = ?", NAME)}


def _read_file(warehouse: Warehouse, run: Run, job: Job) -> int:
    """A file that cannot be read to its end changes no row."""
    path = names.relative_to(job.workspace, job.file)
    try:
        with warehouse.transaction():
            return _read_lines(warehouse, run, job, path)
    except InputError as error:
        fault = Skipped(path, None, error.reason, error.detail)
        with warehouse.transaction():
            ingest.mark_read(warehouse, run, NAME, [Parsed(job, [], [fault])], [0])
        return 0


def _read_lines(warehouse: Warehouse, run: Run, job: Job, path: str) -> int:
    warehouse.execute(
        "CREATE OR REPLACE TEMP TABLE earlier AS "
        f"SELECT rowid AS row, key, source, session_id, time FROM {NAME} "
        "WHERE file = ? AND rotated IS NULL",
        job.file,
    )
    # With no account of an earlier read, as after `--force`, every line is parsed again.
    was_read = warehouse.count("files_read WHERE stage = ? AND file = ?", NAME, job.file)
    stored = set(warehouse.column("SELECT key FROM earlier") if was_read else ())
    salt = hash64(job.file + run.versions[NAME])
    present: dict[int, int] = {}
    skipped: list[Skipped] = []
    rows: list[Row] = []
    for number, line in numbered_lines(Path(job.file)):
        source = hash64(line)
        key = source ^ salt
        if key in present:
            skipped.append(Skipped(path, number, "duplicate", f"repeats line {present[key]}"))
            continue
        if key not in stored:
            try:
                record = parse_record(line, run.settings.inputs.zone)
            except InputError as error:
                skipped.append(Skipped(path, number, error.reason, error.detail))
                continue
            rows.append({"key": key, "source": source, **_row(record, job)})
        present[key] = number
        if len(rows) == BATCH_ROWS:
            warehouse.insert(NAME, rows)
            rows = []
    warehouse.insert(NAME, rows)
    removed = stored - present.keys()
    if not was_read:
        _retire(warehouse, run, job, "earlier")
    elif removed:
        warehouse.as_view("removed", key=map(str, removed))
        _retire(warehouse, run, job, "earlier WHERE key IN (SELECT key::UBIGINT FROM removed)")
    lines = len(present) + len(skipped)
    ingest.mark_read(warehouse, run, NAME, [Parsed(job, [], skipped)], [lines])
    return len(present) - len(stored) + len(removed)


def _retire(warehouse: Warehouse, run: Run, job: Job, leaving: str) -> None:
    """Lines that an edit took out go. Those of a file that was rotated away stay.

    It was rotated if no line is left as it was, and most of its sessions are not there at all.
    """
    is_leaving = f"rowid IN (SELECT row FROM {leaving})"
    was_rotated = warehouse.value(
        f"""WITH now AS (FROM {NAME} WHERE file = ? AND rotated IS NULL AND NOT {is_leaving})
            SELECT NOT bool_or(source IN (SELECT source FROM now))
               AND count(*) > 2 * count(*) FILTER (
                   session_id IN (SELECT session_id FROM now) OR time IN (SELECT time FROM now))
            FROM earlier""",
        job.file,
    )
    if was_rotated:
        warehouse.execute(f"UPDATE {NAME} SET rotated = ? WHERE {is_leaving}", run.now)
    else:
        warehouse.execute(f"DELETE FROM {NAME} WHERE {is_leaving}")


def _keep_rotated(warehouse: Warehouse, run: Run) -> None:
    with warehouse.transaction():
        kept_rows.drop_copies(warehouse, NAME, "rotated IS NOT NULL", *_IDENTITIES)
        for file in kept_rows.newly_accepted(warehouse, run, NAME, ROTATED_RECORDS):
            warehouse.execute(f"DELETE FROM {NAME} WHERE rotated IS NOT NULL AND file = ?", file)
        counts = warehouse.pairs(
            f"SELECT file, count(rotated) FROM {NAME} "
            "GROUP BY 1 HAVING max(rotated) > ? ORDER BY 1",
            run.now - ROTATION_SHOWN_FOR,
        )
        alerts = [_rotation_alert(file, count) for file, count in counts.items()]
        kept_rows.raise_input_alerts(warehouse, NAME, ROTATED_RECORDS, alerts)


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


def _row(record: Record, job: Job) -> Row:
    transcript_names = names.by_id(record.session_id)
    journal_names = transcript_names + names.of_written(record.deliverables or ())
    trajectory = record.trajectory_path and absolute_path(job.workspace, record.trajectory_path)
    if trajectory:
        transcript_names += names.of_transcript(trajectory)
    if record.journal_path:
        journal_names += names.of_journal(absolute_path(job.workspace, record.journal_path))
    return {
        "file": job.file,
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
        "record": record.model_dump_json(exclude_defaults=True),
    }


STAGE = Stage(
    name=NAME,
    description=(
        "The lines of `session-records.jsonl`. A bad line is skipped, and previewed here."
    ),
    group="inputs",
    work=read_records,
    tables=kept_rows.with_shelf(
        NAME,
        {
            "key": HASH,
            "file": TEXT,
            "session_id": TEXT,
            "time": TIME,
            "written": TIME,
            "has_start": "BOOLEAN",
            "duration_seconds": "DOUBLE",
            "declared_category": TEXT,
            "is_graded": "BOOLEAN",
            "is_final": "BOOLEAN",
            "duplicate_of": TEXT,
            "warning": TEXT,
            "trajectory_path": TEXT,
            "transcript_names": "VARCHAR[]",
            "journal_names": "VARCHAR[]",
            "record": TEXT,
            "source": HASH,
            "rotated": TIME,
        },
    ),
    settings=("inputs.timezone",),
    preview="SELECT path, line, detail FROM skipped WHERE stage = 'session_records' LIMIT 10",
)
