"""What agents and operators read."""

from datetime import timedelta

import dagster as dg

from trimtab.assets.stage import Result, materialise, stage_asset
from trimtab.publishing.publish import UPSTREAM
from trimtab.resources.warehouse import WarehouseResource
from trimtab.stages.outputs import publish_recommendation, render_report

# The schedule refreshes hourly, and the advice stops steering after a day.
FRESHNESS = dg.FreshnessPolicy.time_window(
    fail_window=timedelta(hours=24), warn_window=timedelta(hours=2)
)


@stage_asset("outputs", UPSTREAM, kind="json", freshness_policy=FRESHNESS)
def recommendation(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """`recommendation.json`. It is replaced only if every blocking check passes."""
    return materialise(context, warehouse, publish_recommendation)


@stage_asset("outputs", ["recommendation"], kind="html")
def report(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """The fleet report: one self-contained page. A held run refreshes it too."""
    return materialise(context, warehouse, render_report)
