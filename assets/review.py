"""The asset that holds a language model's review of the workspace, if the owner asks for one."""

import dagster as dg

from trimtab.assets.grading import grades
from trimtab.assets.ingest import commits
from trimtab.assets.metadata import Result, result, schema_of
from trimtab.inputs.workspace import Workspace
from trimtab.resources.model import ModelResource
from trimtab.resources.warehouse import WarehouseResource
from trimtab.review.reviewing import update_review


@dg.asset(group_name="steering", deps=[commits, grades], metadata=schema_of("review"))
def review(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
    model: ModelResource,
) -> Result:
    """The problems, open work and finished work that a model found. Empty until a review is run."""
    with warehouse.writing(context) as db:
        update_review(db, workspace, None if model.offline else model.ask)
        return result(
            db,
            lapsed=db.count("review WHERE lapsed IS NOT NULL"),
            preview="SELECT section, title, lapsed FROM review ORDER BY position LIMIT 10",
        )
