"""`session_records`. The file is rewritten as often as appended to, so lines go by content."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from trimtab.core.errors import InputError, Skipped
from trimtab.core.text import plural
from trimtab.inputs import names
from trimtab.inputs.records.reading import numbered_lines, parse_record, read_records_text
from trimtab.inputs.records.record import Record
from trimtab.pipeline import ingest
from trimtab.pipeline.parsers import Job, Parsed, hash64
from trimtab.pipeline.run import Facts, Run, absolute_path
from trimtab.pipeline.stage import Stage
from trimtab.storage.json_values import Row
from trimtab.storage.schema import HASH, TEXT, TIME, Table
from trimtab.storage.warehouse import BATCH_ROWS, Warehouse

NAME = "session_records"


class _Seen(NamedTuple):
    """The text of a file when it was last read."""

    length: int
    digest: int

    @classmethod
    def of(cls, text: str, salt: int) -> "_Seen":
        return cls(len(text), hash64(text) ^ salt)

    def opens(self, text: str, salt: int) -> bool:
        opening = text[: self.length]
        return opening.endswith("\n") and _Seen.of(opening, salt) == self


class _Stretch(NamedTuple):
    """The lines to go through, and what is known of the file besides."""

    lines: list[tuple[int, str]]
    stored: set[int]
    """The keys that this stretch had when it was last read."""
    lines_before: int
    skipped: list[Skipped]


def read_records(warehouse: Warehouse, run: Run) -> Facts:
    ingest.show_listing(warehouse, NAME, run.inventory.records)
    ingest.forget_missing(warehouse, NAME, "listed")
    parsed = sum(
        _read_file(warehouse, run, job) for job in ingest.changed_files(warehouse, run, NAME)
    )
    unread = warehouse.pairs(
        f"SELECT warning, count(*) FROM {NAME} WHERE warning IS NOT NULL "
        "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3"
    )
    run.warnings += [f"Ignored in {plural(n, 'record')}: {fault}" for fault, n in unread.items()]
    return {"lines_parsed": parsed, "skipped": warehouse.count("skipped WHERE stage = ?", NAME)}


def _read_file(warehouse: Warehouse, run: Run, job: Job) -> int:
    path = names.relative_to(job.workspace, job.file)
    try:
        text, faults = read_records_text(Path(job.file)), []
    except InputError as error:
        text, faults = "", [error.skipped(path)]
    salt = hash64(job.file + run.versions[NAME])
    todo = _appended(warehouse, job, text, salt) or _whole(warehouse, job, text)
    skipped = todo.skipped + faults
    present: dict[int, int] = {}
    rows: list[Row] = []
    with warehouse.transaction():
        for number, line in todo.lines:
            source = hash64(line)
            key = source ^ salt
            if key in present:
                skipped.append(Skipped(path, number, "duplicate", f"repeats line {present[key]}"))
                continue
            if key not in todo.stored:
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
        if removed := todo.stored - present.keys():
            warehouse.execute(f"DELETE FROM {_with_keys(warehouse, removed)}")
        total = todo.lines_before + len(todo.lines)
        ingest.mark_read(warehouse, run, NAME, [Parsed(job, [], skipped)], [total])
        warehouse.put(f"text:{job.file}", _Seen, _Seen.of(text, salt))
    return len(present.keys() - todo.stored)


def _whole(warehouse: Warehouse, job: Job, text: str) -> _Stretch:
    stored = warehouse.column(f"SELECT key FROM {NAME} WHERE file = ?", job.file)
    return _Stretch(numbered_lines(text), set(stored), 0, [])


def _appended(warehouse: Warehouse, job: Job, text: str, salt: int) -> _Stretch | None:
    """The new lines, if the file has only grown by whole lines and none repeats an earlier one."""
    of_file = "WHERE stage = ? AND file = ?"
    seen = warehouse.get(f"text:{job.file}", _Seen)
    lines_before = warehouse.value(f"SELECT rows_read FROM files_read {of_file}", NAME, job.file)
    if not seen or not lines_before or not seen.opens(text, salt):
        return None
    lines = numbered_lines(text, seen.length)
    if warehouse.count(_with_keys(warehouse, (hash64(line) ^ salt for _, line in lines))):
        return None
    skipped = warehouse.rows(
        f"SELECT path, line, reason, detail FROM skipped {of_file}", NAME, job.file
    )
    return _Stretch(lines, set(), lines_before, [Skipped(**row) for row in skipped])


def _with_keys(warehouse: Warehouse, keys: Iterable[int]) -> str:
    warehouse.as_view("given_keys", key=map(str, keys))
    return f"{NAME} WHERE key IN (SELECT key::UBIGINT FROM given_keys)"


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
    tables={
        NAME: Table(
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
            }
        )
    },
    settings=("inputs.timezone",),
    preview="SELECT path, line, detail FROM skipped WHERE stage = 'session_records' LIMIT 10",
)
