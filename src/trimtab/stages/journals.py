"""`raw_journals` and `journal_sections`."""

from pathlib import Path

from trimtab.journals.dates import fallback_times
from trimtab.stages import ingest
from trimtab.stages.parsers import parse_journal_file
from trimtab.stages.run import Facts, Run
from trimtab.stages.workers import parse_all
from trimtab.warehouse.store import Warehouse

SECTIONS = "journal_sections"
WARNINGS_SHOWN = 5


def list_journals(warehouse: Warehouse, run: Run) -> Facts:
    ingest.show_listing(warehouse, "raw_journals", run.survey.journals)
    with warehouse.transaction():
        warehouse.mirror("raw_journals", "listed", "file, stamp")
    return {"looked_in": ", ".join(run.survey.sources.journals)}


def parse_journals(warehouse: Warehouse, run: Run) -> Facts:
    ingest.forget_missing(warehouse, SECTIONS, "raw_journals")
    jobs = ingest.changed_files(warehouse, run, SECTIONS, "raw_journals")
    ingest.store_parsed(warehouse, run, SECTIONS, parse_all(parse_journal_file, jobs), len(jobs))
    _date_from_git(warehouse)
    run.warnings += warehouse.column(
        f"SELECT key || ': ' || warning FROM {SECTIONS} WHERE warning IS NOT NULL "
        f"ORDER BY key LIMIT {WARNINGS_SHOWN}"
    )
    return {
        "files_read": len(jobs),
        "skipped": warehouse.count("skipped WHERE stage = ?", SECTIONS),
    }


def _date_from_git(warehouse: Warehouse) -> None:
    """Asked on every run, because committing an undated journal changes nothing in the file."""
    files = warehouse.column(f"SELECT DISTINCT file FROM {SECTIONS} WHERE time_source = 'mtime'")
    times = fallback_times([Path(file) for file in files]) if files else {}
    known = {
        str(file): time.isoformat() for file, (time, source) in times.items() if source == "git"
    }
    if known:
        warehouse.lend("committed", file=known, time=known.values())
        warehouse.execute(
            f"UPDATE {SECTIONS} AS j "
            "SET time = c.time::TIMESTAMPTZ + to_milliseconds(position), time_source = 'git' "
            "FROM committed AS c WHERE j.file = c.file AND j.time_source = 'mtime'"
        )
