"""From joined sessions to grades, and the checks that block a broken grader."""

from collections.abc import Iterator

import dagster as dg

from trimtab.assets.stage import Result, check_results, materialise, recorded, stage_asset
from trimtab.publishing.gate import BLOCKING_CHECKS, run_blocking_checks
from trimtab.publishing.publish import hold
from trimtab.resources.judge import JudgeResource
from trimtab.resources.warehouse import WarehouseResource
from trimtab.stages.classifications import classify_sessions
from trimtab.stages.grades import grade_sessions
from trimtab.stages.sessions import join_sessions
from trimtab.stages.verdicts import collect_verdicts


@stage_asset("grading", ["journal_sections", "session_records", "session_health"])
def sessions(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """One row a session: its record, journal and transcript, joined where the match is sure."""
    return materialise(context, warehouse, join_sessions)


@stage_asset("grading", ["sessions"])
def classifications(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """Each session's category: by label, declaration, the workspace's model, or the rules."""
    preview = """
        SELECT category, count(*) AS sessions, avg(confidence) AS mean_confidence
        FROM classifications GROUP BY 1 ORDER BY 2 DESC LIMIT 20"""
    return materialise(context, warehouse, classify_sessions, preview=preview)


@stage_asset("grading", ["classifications"])
def judge_verdicts(
    context: dg.AssetExecutionContext, warehouse: WarehouseResource, judge: JudgeResource
) -> Result:
    """An LLM judge's score for each session, paid for once. Empty until a judge is configured."""
    return materialise(context, warehouse, collect_verdicts, judge.judge)


@stage_asset("grading", ["classifications", "judge_verdicts"])
def grades(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """Each session's grade from 0 to 1, with its parts, source and reasons, or why it has none."""
    preview = "SELECT id, title, category, grade, kind FROM grades ORDER BY time DESC LIMIT 10"
    return materialise(context, warehouse, grade_sessions, preview=preview)


@dg.multi_asset_check(
    specs=[
        dg.AssetCheckSpec(name, asset="grades", description=check.description, blocking=True)
        for name, check in BLOCKING_CHECKS.items()
    ],
    can_subset=True,
)
def grader_checks(
    context: dg.AssetCheckExecutionContext, warehouse: WarehouseResource
) -> Iterator[dg.AssetCheckResult]:
    with recorded(warehouse, "checks"):
        results = run_blocking_checks(warehouse.store, warehouse.run)
        if not all(result.passed for result in results):
            hold(warehouse.store, warehouse.run)
    yield from check_results(context, results)
