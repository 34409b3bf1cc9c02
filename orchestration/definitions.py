"""Builds the Dagster definitions that the command line, daemon, UI and tests all use."""

import json
import os
from pathlib import Path
from typing import Any

import dagster as dg

from trimtab.assets import checks, grading, ingest, outputs, review, sessions, steering
from trimtab.core.versions import READERS, code_version
from trimtab.core.worker_pool import WorkerPool
from trimtab.orchestration.automation import hourly_refresh, refresh, sensor_for
from trimtab.orchestration.digest import weekly_digest_for
from trimtab.request import Request
from trimtab.resources.github import GitHubResource
from trimtab.resources.model import ModelResource
from trimtab.resources.warehouse import WarehouseResource
from trimtab.resources.workers import WorkersResource
from trimtab.resources.workspace import WorkspaceResource
from trimtab.runs.cloned_state import open_state
from trimtab.runs.options import build_request
from trimtab.state import StateDir
from trimtab.storage.opening import WAREHOUSE_CONFIG


def build_definitions(request: Request, workers: WorkerPool | None = None) -> dg.Definitions:
    """The definitions for one workspace. If `workers` is given, the caller must close that pool."""
    # Configured at launch, so that Dagster shares one workspace among all the other resources.
    workspace: Any = WorkspaceResource.configure_at_launch(
        root=str(request.workspace),
        state_dir=str(request.state.root),
        inputs=json.dumps(request.inputs),
        as_of=request.as_of,
        force=request.force,
        review=request.review,
        reviewer=request.reviewer,
    )
    assets = dg.load_assets_from_modules([ingest, sessions, grading, review, steering, outputs])
    return dg.Definitions(
        assets=dg.map_asset_specs(_with_version_and_kind, assets),  # type: ignore[arg-type]
        asset_checks=dg.load_asset_checks_from_modules([checks]),
        jobs=[refresh],
        sensors=[sensor_for(request)],
        schedules=[hourly_refresh, weekly_digest_for(request)],
        resources={
            "workspace": workspace,
            "warehouse": WarehouseResource(
                database=str(request.state.warehouse),
                connection_config=WAREHOUSE_CONFIG,
                workspace=workspace,
            ),
            "model": ModelResource(workspace=workspace),
            "github": GitHubResource(),
            "workers": WorkersResource(
                workspace=workspace, started=workers, job_module="trimtab.orchestration.sharding"
            ),
        },
        # Starting a process for each step would make a run take a minute instead of seconds.
        executor=dg.in_process_executor,
    )


def _with_version_and_kind(spec: dg.AssetSpec) -> dg.AssetSpec:
    version = code_version(*READERS) if spec.group_name == "ingest" else code_version()
    return spec.replace_attributes(code_version=version, kinds=spec.kinds or {"duckdb"})


def request_from_environment() -> Request:
    workspace = Path(os.environ.get("TRIMTAB_WORKSPACE", ".")).resolve()
    state_dir = os.environ.get("TRIMTAB_STATE_DIR")
    state = StateDir.of(workspace, Path(state_dir) if state_dir else None)
    if inputs := os.environ.get("TRIMTAB_RUN_INPUTS"):
        return Request(workspace, state, json.loads(inputs))
    open_state(state)
    return build_request(workspace, state)


@dg.definitions
def defs() -> dg.Definitions:
    return build_definitions(request_from_environment())
