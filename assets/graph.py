"""An asset for each stage."""

from datetime import timedelta
from typing import Any

import dagster as dg

from trimtab.assets.failures import recorded
from trimtab.assets.metadata import as_table, table_metadata
from trimtab.pipeline.building import build
from trimtab.pipeline.registry import STAGES
from trimtab.pipeline.stage import Stage
from trimtab.resources.warehouse import WarehouseResource

# The schedule refreshes hourly, and the advice stops steering after a day.
FRESHNESS = {
    "recommendation": dg.FreshnessPolicy.time_window(
        fail_window=timedelta(hours=24), warn_window=timedelta(hours=2)
    )
}


def stage_assets() -> list[dg.AssetsDefinition]:
    return [_asset_of(stage) for stage in STAGES.values()]


def _asset_of(stage: Stage) -> dg.AssetsDefinition:
    @dg.asset(
        name=stage.name,
        description=stage.description,
        group_name=stage.group,
        deps=stage.deps,
        kinds={stage.kind},
        code_version=stage.code_version,
        metadata=table_metadata(stage),
        required_resource_keys={"warehouse", *stage.resources},
        freshness_policy=FRESHNESS.get(stage.name),
        # The recommendation should not wait for what only reports on it.
        op_tags={"dagster/priority": "1"},
    )
    def materialise(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        return _materialise(stage, context)

    return materialise


def _materialise(stage: Stage, context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
    warehouse: WarehouseResource = context.resources.warehouse
    store, run = warehouse.store, warehouse.run
    resources = (getattr(context.resources, key) for key in stage.resources)
    with recorded(warehouse, stage.name):
        built = build(stage, store, run, *resources, afresh=run.request.force or _is_rerun(context))
        metadata: dict[str, Any] = {k: v for k, v in built.facts.items() if v not in (None, "")}
        if stage.name in stage.tables:
            metadata["dagster/row_count"] = store.count(stage.name)
        if stage.preview and (rows := store.rows(stage.preview)):
            metadata["preview"] = as_table(rows)
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(built.data_version))


def _is_rerun(context: dg.AssetExecutionContext) -> bool:
    """Whoever picks some of the assets, as in the UI, means them to be computed again."""
    chosen = {key.to_user_string() for key in context.job_def.asset_layer.executable_asset_keys}
    return not chosen >= STAGES.keys()
