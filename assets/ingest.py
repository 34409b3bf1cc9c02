"""The assets that read the inputs. Only the files and commits that have changed are read."""

from functools import partial

import dagster as dg

from trimtab.assets.metadata import Result, result, schema_of
from trimtab.grading.tables.renames import remember_targets
from trimtab.inputs.loading.commits import load_commits
from trimtab.inputs.loading.entry_commits import trace_entries
from trimtab.inputs.loading.journals import list_journals, load_journals
from trimtab.inputs.loading.records import load_records
from trimtab.inputs.loading.transcripts import load_transcripts
from trimtab.inputs.workspace import Workspace
from trimtab.resources.warehouse import WarehouseResource
from trimtab.resources.workers import WorkersResource


@dg.asset(group_name="ingest", metadata=schema_of("raw_journals"))
def raw_journals(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """The journal files, with each one's size and time so that only changed ones are read again."""
    with warehouse.writing(context) as db:
        list_journals(db, workspace)
        return result(db, looked_in=", ".join(workspace.inventory.sources.journals))


@dg.asset(group_name="ingest", deps=[raw_journals], metadata=schema_of("journal_sections"))
def journal_sections(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
    workers: WorkersResource,
) -> Result:
    """Each journal entry, dated and split into title, outcome, deliverables and execution."""
    with warehouse.writing(context) as db:
        remember_targets(db, workspace.state)
        return result(
            db,
            files_read=load_journals(db, workspace, workers.pool),
            skipped=db.count("skipped WHERE asset = 'journal_sections'"),
            preview="SELECT key, time, title FROM journal_sections ORDER BY time DESC LIMIT 5",
        )


@dg.asset(group_name="ingest", metadata=schema_of("commits"))
def commits(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """Each commit in the workspace, with its files and any sign that an agent made it."""
    with warehouse.writing(context) as db:
        repository = workspace.inventory.repository
        return result(
            db,
            commits_read=load_commits(db, workspace),
            looked_in=repository and repository.root,
            preview="SELECT id, time, author, subject FROM commits ORDER BY time DESC LIMIT 5",
        )


@dg.asset(group_name="ingest", metadata=schema_of("session_records"))
def session_records(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """One row for each line of the JSONL or CSV files in which a runner logs its sessions."""
    with warehouse.writing(context) as db:
        skipped = "skipped WHERE asset = 'session_records'"
        return result(
            db,
            lines_parsed=load_records(db, workspace),
            skipped=db.count(skipped),
            preview=f"SELECT path, line, detail FROM {skipped} LIMIT 10",
        )


@dg.asset(
    group_name="ingest",
    deps=[journal_sections, session_records, commits],
    metadata=schema_of("entry_commits"),
)
def entry_commits(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """The commit that first added each journal entry or logged run. It dates the session."""
    with warehouse.writing(context) as db:
        trace_entries(db, workspace)
        return result(db, preview="SELECT key, id FROM entry_commits ORDER BY key DESC LIMIT 5")


@dg.asset(group_name="ingest", deps=[session_records], metadata=schema_of("transcripts"))
def transcripts(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
    workers: WorkersResource,
) -> Result:
    """The tool calls, errors and cost in each transcript, kept even if the file is deleted."""
    with warehouse.writing(context) as db:
        parse = partial(workers.parse_transcripts, warn=db.build.warnings.append)
        return result(
            db,
            files_read=load_transcripts(db, workspace, parse),
            not_understood=db.count("transcripts WHERE unreadable IS NOT NULL"),
            kept_after_deletion=db.count("transcripts ANTI JOIN listed USING (file)"),
        )
