"""`session_records`. The file is rewritten as often as appended to, so lines go by content."""

from pathlib import Path

from trimtab.errors import InputError, Skipped
from trimtab.records.reading import parse_record, read_lines
from trimtab.records.record import Record
from trimtab.stages import ingest, names
from trimtab.stages.parsers import Job, Parsed, hash64
from trimtab.stages.provenance import stage_version
from trimtab.stages.run import Facts, Run, absolute_path
from trimtab.text import plural
from trimtab.warehouse.store import BATCH_ROWS, Row, Warehouse

STAGE = "session_records"


def read_records(warehouse: Warehouse, run: Run) -> Facts:
    ingest.show_listing(warehouse, STAGE, run.survey.records)
    ingest.forget_missing(warehouse, STAGE, "listed")
    parsed = sum(
        _read_file(warehouse, run, job) for job in ingest.changed_files(warehouse, run, STAGE)
    )
    unread = warehouse.pairs(
        f"SELECT warning, count(*) FROM {STAGE} WHERE warning IS NOT NULL "
        "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3"
    )
    run.warnings += [f"Ignored in {plural(n, 'record')}: {fault}" for fault, n in unread.items()]
    return {"lines_parsed": parsed, "skipped": warehouse.count("skipped WHERE stage = ?", STAGE)}


def _read_file(warehouse: Warehouse, run: Run, job: Job) -> int:
    path = names.relative_to(job.workspace, job.file)
    skipped = []
    try:
        lines = read_lines(Path(job.file))
    except InputError as error:
        lines, skipped = [], [error.skipped(path)]
    salt = hash64(job.file + stage_version(STAGE, run))
    stored = set(warehouse.column(f"SELECT key FROM {STAGE} WHERE file = ?", job.file))
    present: dict[int, int] = {}
    rows: list[Row] = []
    with warehouse.transaction():
        for number, line in lines:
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
                warehouse.insert(STAGE, rows)
                rows = []
        warehouse.insert(STAGE, rows)
        if removed := stored - present.keys():
            warehouse.lend("removed", key=map(str, removed))
            warehouse.execute(
                f"DELETE FROM {STAGE} WHERE key IN (SELECT key::UBIGINT FROM removed)"
            )
        ingest.mark_read(warehouse, run, STAGE, [Parsed(job, [], skipped)], [len(lines)])
    return len(present.keys() - stored)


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
