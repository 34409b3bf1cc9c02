"""The assets that agents and the owner read: the recommendation, search index and report."""

from datetime import timedelta

import dagster as dg

from trimtab.alerts.blocking.losses import note_published
from trimtab.alerts.blocking.regrade import adopt_live_grader
from trimtab.assets.checks import require_blocking_checks
from trimtab.assets.metadata import Result, result
from trimtab.assets.sessions import sessions
from trimtab.assets.steering import (
    changes,
    diversity,
    friction,
    pr_queue,
    problems,
    steering_weights,
    tasks,
)
from trimtab.inputs.workspace import Workspace
from trimtab.report.render import write_report
from trimtab.resources.warehouse import WarehouseResource
from trimtab.resources.workers import WorkersResource
from trimtab.runs.advice import make_recommendation, publish
from trimtab.runs.status import record_published
from trimtab.search.updating import update_index

# The schedule refreshes hourly, and the advice expires after a day.
FRESHNESS = dg.FreshnessPolicy.time_window(timedelta(hours=24), warn_window=timedelta(hours=2))


@dg.asset(
    group_name="outputs",
    deps=[steering_weights, diversity, friction, tasks, pr_queue, problems, changes],
    kinds={"json"},
    freshness_policy=FRESHNESS,
)
def recommendation(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """`recommendation.json`, the advice. It is replaced only if every blocking check passes."""
    with warehouse.writing(context) as db:
        require_blocking_checks(context, db, workspace)
        shifts = adopt_live_grader(db, workspace)
        advice = make_recommendation(db, workspace)
        note_published(db, workspace)
        publish(workspace.state, advice)
        record_published(db, workspace, advice, shifts)
        return result(
            db,
            file=workspace.state.recommendation,
            heartbeat=advice.heartbeat.mean,
            status="idle" if advice.heartbeat.idle else advice.heartbeat.status,
            picks=", ".join(pick.task or pick.category for pick in advice.picks[:3]),
            avoid=", ".join(advice.avoid),
            prefer=", ".join(advice.prefer),
            alerts=len(advice.alerts),
        )


@dg.asset(group_name="outputs", deps=[sessions], kinds={"sqlite"})
def search_index(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
    workers: WorkersResource,
) -> Result:
    """The words of every session, which `trimtab search` and the report's search box look in."""
    with warehouse.writing(context) as db:
        indexed_now = update_index(db, workspace, workers.pool)
        file, content = workspace.state.search_index, db.checksum("sessions")
        return result(db, file=file, content=content, indexed_now=indexed_now)


@dg.asset(group_name="outputs", deps=[recommendation, problems, search_index], kinds={"html"})
def report(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """`report.html`, one page with all the results. It is updated even when advice is on hold."""
    with warehouse.writing(context) as db:
        page = write_report(workspace.state, workspace.settings, workspace.now)
        return result(db, file=page, kilobytes=page.stat().st_size // 1024)
