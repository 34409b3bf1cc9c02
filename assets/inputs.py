"""What agents leave behind."""

from functools import partial

import dagster as dg

from trimtab.assets.stage import Result, materialise, stage_asset
from trimtab.resources.cluster import ClusterResource
from trimtab.resources.warehouse import WarehouseResource
from trimtab.stages.health import score_health
from trimtab.stages.journals import list_journals, parse_journals
from trimtab.stages.records import read_records
from trimtab.stages.transcripts import read_transcripts


@stage_asset("inputs")
def raw_journals(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """The Markdown files in the journal folders, each with a stamp that shows a change."""
    return materialise(context, warehouse, list_journals)


@stage_asset("inputs", ["raw_journals"])
def journal_sections(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """Each journal entry, dated and split into title, outcome, deliverables and execution."""
    preview = (
        "SELECT key, time, time_source, title FROM journal_sections ORDER BY time DESC LIMIT 5"
    )
    return materialise(context, warehouse, parse_journals, preview=preview)


@stage_asset("inputs")
def session_records(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """The lines of `session-records.jsonl`. A bad line is skipped, and previewed here."""
    preview = "SELECT path, line, detail FROM skipped WHERE stage = 'session_records' LIMIT 10"
    return materialise(context, warehouse, read_records, preview=preview)


@stage_asset("inputs", ["session_records"])
def transcripts(
    context: dg.AssetExecutionContext, warehouse: WarehouseResource, cluster: ClusterResource
) -> Result:
    """Signals from each transcript file, and from those that records point to. They outlive it."""
    parse = partial(cluster.parse, run=warehouse.run, instance=context.instance)
    return materialise(context, warehouse, read_transcripts, parse)


@stage_asset("inputs", ["transcripts"])
def session_health(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """Each session's outcome, tool health and context pressure, scored from A to F."""
    preview = """
        SELECT harness, count(*) AS sessions, avg(health_score) AS mean_score
        FROM session_health GROUP BY 1 ORDER BY 2 DESC"""
    return materialise(context, warehouse, score_health, preview=preview)
