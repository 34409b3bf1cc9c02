"""Updates the `classifications` table, which holds each session's category."""

from functools import partial

from trimtab.core.taxonomy import UNKNOWN
from trimtab.core.worker_pool import WorkerPool
from trimtab.grading.categories.labels import read_labels
from trimtab.grading.grader import Grader
from trimtab.grading.tables.queries import WITH_INPUTS
from trimtab.grading.tables.rows import category_rows
from trimtab.grading.tables.targets import latest_overrides
from trimtab.grading.tables.training import learn, stored_model
from trimtab.inputs.workspace import Workspace
from trimtab.storage.incremental import in_workers, update_rows
from trimtab.storage.warehouse import Warehouse

_WANTED = """
    SELECT id, label, digest(fingerprint, label, ?::VARCHAR) AS fingerprint
    FROM sessions LEFT JOIN labelled USING (id)"""


def classify_sessions(warehouse: Warehouse, workspace: Workspace, workers: WorkerPool) -> int:
    """Classify the sessions that are new or changed, and return how many there were."""
    labels = latest_overrides(warehouse, workspace, "label", read_labels(workspace.state), UNKNOWN)
    warehouse.as_view("labels", id=labels, label=labels.values())
    warehouse.execute("CREATE OR REPLACE TEMP TABLE labelled AS FROM labels")
    trained = learn(warehouse, workspace)
    version = workspace.version + (trained.examples if trained.in_use else "")
    classify = partial(category_rows, Grader(workspace.settings, stored_model(warehouse)))
    build = in_workers(warehouse, workers, WITH_INPUTS, classify)
    return update_rows(warehouse, "classifications", _WANTED, version, build=build)
