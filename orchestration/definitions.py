"""One factory of definitions serves the command line, the daemon, the UI and the tests."""

import json
import os
from pathlib import Path

import dagster as dg

from trimtab.assets.checks import grader_checks, warning_checks
from trimtab.assets.graph import stage_assets
from trimtab.cloned_state import open_state
from trimtab.last_run import Request
from trimtab.orchestration.automation import hourly_refresh, input_sensor
from trimtab.orchestration.jobs import refresh
from trimtab.pipeline.requests import build_request
from trimtab.resources.cluster import ClusterResource
from trimtab.resources.github import GitHubResource
from trimtab.resources.judge import JudgeResource
from trimtab.resources.warehouse import WarehouseResource
from trimtab.resources.workspace import WorkspaceResource
from trimtab.state import StateDir
from trimtab.storage.opening import WAREHOUSE_CONFIG


def build_definitions(request: Request) -> dg.Definitions:
    workspace = WorkspaceResource.for_request(request)
    return dg.Definitions(
        assets=stage_assets(),
        asset_checks=[grader_checks, warning_checks],
        jobs=[refresh],
        sensors=[input_sensor],
        schedules=[hourly_refresh],
        resources={
            "workspace": workspace,
            "warehouse": WarehouseResource(
                database=str(request.state.warehouse),
                connection_config=WAREHOUSE_CONFIG,
                workspace=workspace,
            ),
            "judge": JudgeResource(),
            "cluster": ClusterResource(job_module="trimtab.orchestration.sharding"),
            "github": GitHubResource(),
        },
        # A process for each step would take a minute where this takes seconds.
        executor=dg.in_process_executor,
    )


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
