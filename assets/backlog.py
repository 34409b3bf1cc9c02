"""The work that is waiting."""

import dagster as dg

from trimtab.assets.stage import Result, materialise, stage_asset
from trimtab.resources.github import GitHubResource
from trimtab.resources.warehouse import WarehouseResource
from trimtab.stages.steering import load_tasks, store_pr_queue


@stage_asset("steering", ["classifications"])
def tasks(context: dg.AssetExecutionContext, warehouse: WarehouseResource) -> Result:
    """gptodo tasks, ready or blocked, categorised by the same classifier as sessions."""
    preview = "SELECT id, state, category, ready FROM tasks ORDER BY ready DESC, id LIMIT 10"
    return materialise(context, warehouse, load_tasks, preview=preview)


@stage_asset("steering", kind="github")
def pr_queue(
    context: dg.AssetExecutionContext, warehouse: WarehouseResource, github: GitHubResource
) -> Result:
    """Whether the queue of open pull requests is green, yellow, red or unknown."""
    return materialise(context, warehouse, store_pr_queue, github.pr_queue)
