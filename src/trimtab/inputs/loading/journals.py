"""Lists the journal files, and loads their entries into the warehouse."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from trimtab.core.reach import root_of
from trimtab.core.worker_pool import WorkerPool
from trimtab.inputs.journals.dates import first_committed
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.loading import files, kept_rows
from trimtab.inputs.loading.parsers import InputFile, Parsed, parse_journal_file, shards_of
from trimtab.inputs.workspace import Workspace
from trimtab.storage.json_values import from_json
from trimtab.storage.warehouse import Warehouse

WARNINGS_SHOWN = 5
RUNNING_LOG_ENTRIES = 10


def list_journals(warehouse: Warehouse, workspace: Workspace) -> None:
    files.show_listing(warehouse, workspace.inventory.journals)
    with warehouse.transaction():
        warehouse.mirror("raw_journals", "listed", "file, stamp")


def load_journals(warehouse: Warehouse, workspace: Workspace, workers: WorkerPool) -> int:
    """Returns how many files were read."""
    roots = workspace.inventory.sources.journals
    kept_rows.archive_unselected_rows(warehouse, "raw_journals", lambda f: bool(root_of(f, roots)))
    gone = _gone_with_a_folder(warehouse, workspace)
    warehouse.as_view("gone", file=gone)
    files.forget_missing(warehouse, "raw_journals", keep="file IN (FROM gone)")
    changed = files.changed_files(warehouse, workspace, "raw_journals")
    parsed = _parsed(warehouse, workspace, workers, changed)
    gone |= {file: file for file in files.store_parsed(warehouse, workspace, parsed, len(changed))}
    kept_rows.keep_missing(warehouse, workspace, "session", gone, "source", "key")
    if workspace.settings.inputs.git:
        _date_from_other_repositories(warehouse, workspace)
    warehouse.build.warnings += warehouse.column(
        "SELECT key || ': ' || warning FROM journal_sections WHERE warning IS NOT NULL "
        f"ORDER BY key LIMIT {WARNINGS_SHOWN}"
    )
    return len(changed)


def _parsed(
    warehouse: Warehouse, workspace: Workspace, workers: WorkerPool, changed: list[InputFile]
) -> Iterator[Parsed]:
    """Parses the changed files. In a long log that this version has read, it reuses old entries."""
    warehouse.as_view("changed", file=(input_file.path for input_file in changed))
    rows = warehouse.rows(
        f"""SELECT file, source, entry FROM journal_sections SEMI JOIN changed USING (file)
            SEMI JOIN (FROM files_read WHERE asset = ? AND ends_with(fingerprint, ?)) USING (file)
            QUALIFY count(*) OVER (PARTITION BY file) >= {RUNNING_LOG_ENTRIES}""",
        warehouse.build.asset,
        workspace.readers_version,
    )
    known: defaultdict[str, dict[int, Entry]] = defaultdict(dict)
    for row in rows:
        if entry := from_json(Entry, row["entry"]):
            known[row["file"]][row["source"]] = entry
    return chain(
        (
            parse_journal_file(input_file, known[input_file.path])
            for input_file in changed
            if input_file.path in known
        ),
        workers.map(parse_journal_file, shards_of([it for it in changed if it.path not in known])),
    )


def _gone_with_a_folder(warehouse: Warehouse, workspace: Workspace) -> dict[str, str]:
    """Maps each file that vanished with its folder, or became unreadable, to the path at fault.

    A journal that vanishes alone was deleted, but a folder that vanishes may only be unmounted.
    """
    unlisted = kept_rows.unlisted_files(warehouse, "raw_journals")
    if not unlisted:
        return {}
    places = warehouse.column("SELECT path FROM skipped WHERE asset = 'raw_journals'") + [
        root
        for root in workspace.inventory.sources.journals
        if not warehouse.count("raw_journals WHERE is_under(file, [?])", root)
    ]
    return {file: place for file in unlisted if (place := root_of(file, places))}


def _date_from_other_repositories(warehouse: Warehouse, workspace: Workspace) -> None:
    """Dates undated journals from the git history of other repositories.

    This happens on every run, because committing a journal does not change the file.
    """
    files = warehouse.column(
        "SELECT DISTINCT file FROM journal_sections WHERE time_source = 'mtime'"
    )
    if known := first_committed(files, str(workspace.root)):
        warehouse.as_view("committed", file=known, time=map(str, known.values()))
        warehouse.execute(
            "UPDATE journal_sections AS j "
            "SET time = c.time::TIMESTAMPTZ + to_milliseconds(position), time_source = 'git' "
            "FROM committed AS c WHERE j.file = c.file AND j.time_source = 'mtime'"
        )
