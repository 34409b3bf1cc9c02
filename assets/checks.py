"""The checks that block a broken grader, and those that warn of suspect data."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from trimtab.assets.failures import recorded
from trimtab.pipeline.gate.blocking import BLOCKING_CHECKS, run_blocking_checks
from trimtab.pipeline.gate.publish import hold
from trimtab.pipeline.gate.warnings import DESCRIPTIONS, checked_alerts, warning_results
from trimtab.resources.warehouse import WarehouseResource
from trimtab.storage.status import CheckResult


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
    yield from _selected(context, results)


@dg.multi_asset_check(
    specs=[
        dg.AssetCheckSpec(name, asset="alerts", description=description)
        for name, description in DESCRIPTIONS.items()
    ],
    can_subset=True,
)
def warning_checks(
    context: dg.AssetCheckExecutionContext, warehouse: WarehouseResource
) -> Iterator[dg.AssetCheckResult]:
    found = checked_alerts(warehouse.store)
    yield from _selected(context, warning_results(warehouse.store, found))


def _selected(
    context: dg.AssetCheckExecutionContext, results: Sequence[CheckResult]
) -> Iterator[dg.AssetCheckResult]:
    selected = {key.name for key in context.selected_asset_check_keys}
    for result in results:
        if result.name in selected:
            shown = result.model_dump(include={"message", "command", "offenders"})
            metadata: dict[str, Any] = {key: value for key, value in shown.items() if value}
            metadata["applicable"] = result.applicable
            yield dg.AssetCheckResult(
                check_name=result.name,
                passed=result.passed,
                severity=dg.AssetCheckSeverity("ERROR" if result.blocking else "WARN"),
                metadata=metadata | result.figures,
            )
