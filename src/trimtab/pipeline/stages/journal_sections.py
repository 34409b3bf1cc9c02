"""`journal_sections`: the entries of each journal."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from trimtab.core.reach import root_of
from trimtab.inputs.journals.dates import first_committed
from trimtab.inputs.journals.entry import Entry
from trimtab.pipeline import ingest, kept_rows
from trimtab.pipeline.journal_rows import parse_journal_file
from trimtab.pipeline.parsers import Job, Parsed
from trimtab.pipeline.renames import FOLLOWED_TARGETS, remember_targets
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.pipeline.workers import parse_all
from trimtab.storage.json_values import from_json
from trimtab.storage.schema import HASH, TEXT, TIME
from trimtab.storage.warehouse import Warehouse

NAME = "journal_sections"
WARNINGS_SHOWN = 5
RUNNING_LOG_ENTRIES = 10


def parse_journals(warehouse: Warehouse, run: Run) -> Facts:
    roots = run.inventory.sources.journals
    kept_rows.follow_a_move(warehouse, run, NAME, "names")
    remember_targets(warehouse, run.state)
    kept_rows.shelve_unasked(warehouse, NAME, "raw_journals", lambda f: bool(root_of(f, roots)))
    gone = _gone_with_a_folder(warehouse, run)
    warehouse.as_view("gone", file=gone)
    ingest.forget_missing(warehouse, NAME, "raw_journals", keep="file IN (FROM gone)")
    jobs = ingest.changed_files(warehouse, run, NAME, "raw_journals")
    ingest.store_parsed(warehouse, run, NAME, _parsed(warehouse, run, jobs), len(jobs))
    gone |= {job.file: job.file for job in jobs if job.file in run.inventory.unread}
    kept_rows.keep_missing(warehouse, run, NAME, "session", gone, "source", "key")
    if run.settings.inputs.git:
        _date_from_other_repositories(warehouse, run)
    run.warnings += warehouse.column(
        f"SELECT key || ': ' || warning FROM {NAME} WHERE warning IS NOT NULL "
        f"ORDER BY key LIMIT {WARNINGS_SHOWN}"
    )
    return {
        "files_read": len(jobs),
        "skipped": warehouse.count("skipped WHERE stage = ?", NAME),
    }


def _parsed(warehouse: Warehouse, run: Run, jobs: list[Job]) -> Iterator[Parsed]:
    """Of a running log that this version has read before, only the changed entries are parsed."""
    warehouse.as_view("changed", file=(job.file for job in jobs))
    rows = warehouse.rows(
        f"""SELECT file, source, entry FROM {NAME} SEMI JOIN changed USING (file)
            SEMI JOIN (FROM files_read WHERE stage = ? AND ends_with(fingerprint, ?)) USING (file)
            QUALIFY count(*) OVER (PARTITION BY file) >= {RUNNING_LOG_ENTRIES}""",
        NAME,
        run.versions[NAME],
    )
    known: defaultdict[str, dict[int, Entry]] = defaultdict(dict)
    for row in rows:
        if entry := from_json(Entry, row["entry"]):
            known[row["file"]][row["source"]] = entry
    return chain(
        (parse_journal_file(job, known[job.file]) for job in jobs if job.file in known),
        parse_all(parse_journal_file, [job for job in jobs if job.file not in known]),
    )


def _gone_with_a_folder(warehouse: Warehouse, run: Run) -> dict[str, str]:
    """A journal that goes by itself was deleted. A folder that goes may only be unmounted."""
    unlisted = kept_rows.unlisted_files(warehouse, NAME, "raw_journals")
    if not unlisted:
        return {}
    places = warehouse.column("SELECT path FROM skipped WHERE stage = 'raw_journals'") + [
        root
        for root in run.inventory.sources.journals
        if not warehouse.count("raw_journals WHERE is_under(file, [?])", root)
    ]
    return {file: place for file in unlisted if (place := root_of(file, places))}


def _date_from_other_repositories(warehouse: Warehouse, run: Run) -> None:
    """Asked on every run, because committing an undated journal changes nothing in the file."""
    files = warehouse.column(f"SELECT DISTINCT file FROM {NAME} WHERE time_source = 'mtime'")
    if known := first_committed(files, str(run.workspace)):
        warehouse.as_view("committed", file=known, time=map(str, known.values()))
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
        "followed_targets": FOLLOWED_TARGETS,
        **kept_rows.with_shelf(
            NAME,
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
            },
        ),
    },
    settings=("inputs.timezone", "inputs.git"),
    preview="SELECT key, time, time_source, title FROM journal_sections ORDER BY time DESC LIMIT 5",
)
