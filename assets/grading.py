"""The assets that give each session a category (its kind of work) and a grade."""

import dagster as dg

from trimtab.assets.metadata import Result, result, schema_of
from trimtab.assets.sessions import sessions
from trimtab.grading.ratings import WITHDRAWN, read_ratings
from trimtab.grading.tables.classifications import classify_sessions
from trimtab.grading.tables.grades import grade_sessions
from trimtab.grading.tables.novelty import compare_sessions
from trimtab.grading.tables.targets import latest_overrides
from trimtab.grading.tables.verdicts import collect_verdicts
from trimtab.inputs.workspace import Workspace
from trimtab.resources.model import ModelResource
from trimtab.resources.warehouse import WarehouseResource
from trimtab.resources.workers import WorkersResource
from trimtab.storage.snapshot import export_snapshot


@dg.asset(group_name="grading", deps=[sessions], metadata=schema_of("classifications"))
def classifications(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
    workers: WorkersResource,
) -> Result:
    """Each session's category, which is its kind of work, such as code or research."""
    with warehouse.writing(context) as db:
        return result(
            db,
            classified_now=classify_sessions(db, workspace, workers.pool),
            unknown=db.count("classifications WHERE category = 'unknown'"),
            labelled=db.count("classifications WHERE label IS NOT NULL"),
            workspace_model=db.value("SELECT summary FROM category_model"),
            preview="""
                SELECT category, count(*) AS sessions, avg(confidence) AS mean_confidence
                FROM classifications GROUP BY 1 ORDER BY 2 DESC LIMIT 20""",
        )


@dg.asset(group_name="grading", deps=[sessions], metadata=schema_of("novelty"))
def novelty(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
    workers: WorkersResource,
) -> Result:
    """How much of each session is new, and which earlier one it most resembles."""
    with warehouse.writing(context) as db:
        return result(
            db,
            compared_now=compare_sessions(db, workspace, workers.pool),
            preview="""
                SELECT id, novelty->>'phrases' AS phrases, novelty->>'new_phrases' AS new_phrases,
                       novelty->>'closest' AS closest
                FROM novelty JOIN sessions USING (id) ORDER BY time DESC LIMIT 10""",
        )


@dg.asset(group_name="grading", deps=[sessions], metadata=schema_of("ratings"))
def ratings(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
) -> Result:
    """The sessions that you have rated with `trimtab rate`."""
    with warehouse.writing(context) as db:
        rated = latest_overrides(db, workspace, "rating", read_ratings(workspace.state), WITHDRAWN)
        db.replace(
            "ratings", [{"id": id, "rating": r} for id, r in rated.items() if r != WITHDRAWN]
        )
        return result(db)


@dg.asset(group_name="grading", deps=[classifications], metadata=schema_of("judge_verdicts"))
def judge_verdicts(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
    workers: WorkersResource,
    model: ModelResource,
) -> Result:
    """The judge model's score for each session, cached between runs. Empty without a judge."""
    with warehouse.writing(context) as db:
        outcome = collect_verdicts(db, workspace, workers.pool, model.judge)
        return result(db, judged_now=outcome.judged, failed_now=outcome.failed)


@dg.asset(
    group_name="grading",
    deps=[classifications, novelty, judge_verdicts, ratings],
    metadata=schema_of("grades"),
)
def grades(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
    workers: WorkersResource,
) -> Result:
    """Each session's grade from 0 to 1 with its reasons, also saved as `sessions.parquet`."""
    with warehouse.writing(context) as db:
        graded_now = grade_sessions(db, workspace, workers.pool)
        export_snapshot(db.connection, "grades", workspace.state.snapshot)
        [totals] = db.rows(
            "SELECT count(grade) AS graded, round(avg(grade), 3) AS mean_grade FROM grades"
        )
        return result(
            db,
            graded_now=graded_now,
            **totals,
            preview="SELECT id, title, category, grade FROM grades ORDER BY time DESC LIMIT 10",
        )
