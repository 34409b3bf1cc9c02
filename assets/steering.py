"""From grades to steering, and the warning checks that keep suspect sessions out of it."""

from collections.abc import Iterator

import dagster as dg

from trimtab.alerts.registry import CHECKS
from trimtab.assets.stage import Result, check_results, materialise, stage_asset
from trimtab.publishing.publish import warning_results
from trimtab.recommendation import Alert
from trimtab.resources.warehouse import WarehouseResource
from trimtab.stages import steering


@stage_asset("steering", ["grades"])
def alerts(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """What looks wrong in the data. Sessions under a suspect measurement do not steer."""
    return materialise(context, warehouse, steering.raise_alerts)


@dg.multi_asset_check(
    specs=[
        dg.AssetCheckSpec(check.name, asset="alerts", description=check.description)
        for check in CHECKS
    ],
    can_subset=True,
)
def warning_checks(
    context: dg.AssetCheckExecutionContext, warehouse: WarehouseResource
) -> Iterator[dg.AssetCheckResult]:
    found = steering.result_of(warehouse.store, "alerts", list[Alert])
    yield from check_results(context, warning_results(found))


@stage_asset("steering", ["grades", "alerts"])
def category_means(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """The heartbeat, and each lane's rolling mean, trend, state and total drag."""
    preview = """
        SELECT category, n, mean, w7, state, recovering, total_drag
        FROM category_means ORDER BY total_drag DESC"""
    return materialise(context, warehouse, steering.measure_means, preview=preview)


@stage_asset("steering", ["category_means"])
def steering_weights(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """In drift, the lanes to avoid and to prefer. Otherwise every weight is 1."""
    preview = "FROM steering_weights ORDER BY weight, category"
    return materialise(context, warehouse, steering.weigh_lanes, preview=preview)


@stage_asset("steering", ["alerts"])
def diversity(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """Categories that the last few sessions overused, repeated or left out."""
    return materialise(context, warehouse, steering.track_diversity)


@stage_asset("steering", ["alerts"])
def friction(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """Noop, blocked and failure rates, with idle scans kept apart."""
    return materialise(context, warehouse, steering.track_friction)
