"""`journal_sections`: the entries of each journal."""

from pathlib import Path

from trimtab.inputs.journals.dates import fallback_times
from trimtab.pipeline import ingest
from trimtab.pipeline.journal_rows import parse_journal_file
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.pipeline.workers import parse_all
from trimtab.storage.schema import HASH, TEXT, TIME, Table
from trimtab.storage.warehouse import Warehouse

NAME = "journal_sections"
WARNINGS_SHOWN = 5


def parse_journals(warehouse: Warehouse, run: Run) -> Facts:
    ingest.forget_missing(warehouse, NAME, "raw_journals")
    jobs = ingest.changed_files(warehouse, run, NAME, "raw_journals")
    ingest.store_parsed(warehouse, run, NAME, parse_all(parse_journal_file, jobs), len(jobs))
    _date_from_git(warehouse)
    run.warnings += warehouse.column(
        f"SELECT key || ': ' || warning FROM {NAME} WHERE warning IS NOT NULL "
        f"ORDER BY key LIMIT {WARNINGS_SHOWN}"
    )
    return {
        "files_read": len(jobs),
        "skipped": warehouse.count("skipped WHERE stage = ?", NAME),
    }


def _date_from_git(warehouse: Warehouse) -> None:
    """Asked on every run, because committing an undated journal changes nothing in the file."""
    files = warehouse.column(f"SELECT DISTINCT file FROM {NAME} WHERE time_source = 'mtime'")
    times = fallback_times([Path(file) for file in files]) if files else {}
    known = {
        str(file): time.isoformat() for file, (time, source) in times.items() if source == "git"
    }
    if known:
        warehouse.as_view("committed", file=known, time=known.values())
        warehouse.execute(
            f"UPDATE {NAME} AS j "
            "SET time = c.time::TIMESTAMPTZ + to_milliseconds(position), time_source = 'git' "
            "FROM committed AS c WHERE j.file = c.file AND j.time_source = 'mtime'"
        )


STAGE = Stage(
    name=NAME,
    description=(
        "Each journal entry, dated and split into title, outcome, deliverables and execution."
    ),
    group="inputs",
    work=parse_journals,
    deps=("raw_journals",),
    tables={
        NAME: Table(
            {
                "key": TEXT,
                "file": TEXT,
                "title": TEXT,
                "time": TIME,
                "time_source": TEXT,
                "has_clock_time": "BOOLEAN",
                "position": "BIGINT",
                "warning": TEXT,
                "declared_category": TEXT,
                "names": "VARCHAR[]",
                "line_hashes": "BIGINT[]",
                "entry": TEXT,
                "source": HASH,
                "fingerprint": HASH,
            }
        )
    },
    settings=("inputs.timezone",),
    preview="SELECT key, time, time_source, title FROM journal_sections ORDER BY time DESC LIMIT 5",
)
