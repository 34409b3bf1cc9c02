"""The Dagster asset checks.

Blocking checks test the grader, and a failure stops new advice from being published (a hold).
Warning checks look for trouble in the sessions, and only raise alerts.
"""

from collections.abc import Iterator
from inspect import getdoc
from typing import Any

import dagster as dg

from trimtab.alerts.blocking import checks
from trimtab.alerts.results import DESCRIPTIONS, warning_results
from trimtab.assets.grading import grades
from trimtab.assets.review import review
from trimtab.assets.sessions import sessions
from trimtab.assets.steering import (
    alerts,
    changes,
    diversity,
    friction,
    pr_queue,
    problems,
    steering_weights,
)
from trimtab.inputs.workspace import Workspace
from trimtab.resources.warehouse import WarehouseResource
from trimtab.review.reviewing import QUOTES_CHECK_DESCRIPTION, check_quotes
from trimtab.storage.status import CheckResult
from trimtab.storage.warehouse import Warehouse


@dg.asset_check(asset=sessions, blocking=True, description=getdoc(checks.lost_sessions))
def lost_sessions(
    workspace: dg.ResourceParam[Workspace], warehouse: WarehouseResource
) -> dg.AssetCheckResult:
    return _evaluate(checks.lost_sessions, warehouse, workspace)


@dg.asset_check(asset=grades, blocking=True, description=getdoc(checks.reference_cases))
def reference_cases(
    workspace: dg.ResourceParam[Workspace], warehouse: WarehouseResource
) -> dg.AssetCheckResult:
    return _evaluate(checks.reference_cases, warehouse, workspace)


@dg.asset_check(asset=grades, blocking=True, description=getdoc(checks.invariance))
def invariance(
    workspace: dg.ResourceParam[Workspace], warehouse: WarehouseResource
) -> dg.AssetCheckResult:
    return _evaluate(checks.invariance, warehouse, workspace)


@dg.asset_check(asset=grades, blocking=True, description=getdoc(checks.grades_in_range))
def grades_in_range(
    workspace: dg.ResourceParam[Workspace], warehouse: WarehouseResource
) -> dg.AssetCheckResult:
    return _evaluate(checks.grades_in_range, warehouse, workspace)


@dg.asset_check(asset=grades, blocking=True, description=getdoc(checks.rows_reconcile))
def rows_reconcile(
    workspace: dg.ResourceParam[Workspace], warehouse: WarehouseResource
) -> dg.AssetCheckResult:
    return _evaluate(checks.rows_reconcile, warehouse, workspace)


@dg.asset_check(asset=grades, blocking=True, description=getdoc(checks.regrade_shift))
def regrade_shift(
    workspace: dg.ResourceParam[Workspace], warehouse: WarehouseResource
) -> dg.AssetCheckResult:
    return _evaluate(checks.regrade_shift, warehouse, workspace)


@dg.asset_check(
    asset=steering_weights,
    additional_deps=[diversity, friction, pr_queue, problems, changes],
    blocking=True,
    description=getdoc(checks.provenance),
)
def provenance(
    workspace: dg.ResourceParam[Workspace], warehouse: WarehouseResource
) -> dg.AssetCheckResult:
    return _evaluate(checks.provenance, warehouse, workspace)


@dg.multi_asset_check(
    specs=[
        dg.AssetCheckSpec(name, asset=alerts, description=it) for name, it in DESCRIPTIONS.items()
    ],
    can_subset=True,
)
def warning_checks(
    context: dg.AssetCheckExecutionContext, warehouse: WarehouseResource
) -> Iterator[dg.AssetCheckResult]:
    """Reports each warning check's result.

    The `alerts` asset runs these checks together, so that one cause gives one alert.
    """
    selected = {key.name for key in context.selected_asset_check_keys}
    with warehouse.reading() as db:
        results = warning_results(db)
    yield from (_shown(result) for result in results if result.name in selected)


@dg.asset_check(asset=review, description=QUOTES_CHECK_DESCRIPTION)
def review_quotations(workspace: dg.ResourceParam[Workspace]) -> dg.AssetCheckResult:
    return _shown(check_quotes(workspace))


def require_blocking_checks(
    context: dg.AssetExecutionContext, db: Warehouse, workspace: Workspace
) -> None:
    """Run any blocking check that this run has not run yet, and raise if any has failed.

    Dagster skips the checks that are not selected for a run, so publishing cannot rely on it.
    """
    assets = {"lost_sessions": sessions, "provenance": steering_weights}
    done = {result.name for result in checks.check_results(db)}
    for check in (check for check in checks.BLOCKING_CHECKS if check.__name__ not in done):
        shown = _shown(checks.evaluate(check, db, workspace))
        evaluation = dg.AssetCheckEvaluation(
            asset_key=assets.get(check.__name__, grades).key,
            check_name=check.__name__,
            passed=shown.passed,
            metadata=shown.metadata,
        )
        context.op_execution_context.log_event(evaluation)  # type: ignore[arg-type]
    if failed := [result for result in checks.check_results(db) if not result.passed]:
        raise dg.Failure(f"Held by {failed[0].name}: {failed[0].message}")


def _evaluate(
    check: checks.BlockingCheck, warehouse: WarehouseResource, workspace: Workspace
) -> dg.AssetCheckResult:
    with warehouse.reading() as db:
        return _shown(checks.evaluate(check, db, workspace))


def _shown(result: CheckResult) -> dg.AssetCheckResult:
    details = result.model_dump(include={"message", "command", "offenders"})
    metadata: dict[str, Any] = {key: value for key, value in details.items() if value}
    return dg.AssetCheckResult(
        check_name=result.name,
        passed=result.passed,
        severity=dg.AssetCheckSeverity("ERROR" if result.blocking else "WARN"),
        metadata={**metadata, "applicable": result.applicable, **result.figures},
    )
