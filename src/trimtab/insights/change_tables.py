"""Finds changes among the warehouse's commits and sessions."""

from trimtab.inputs.instructions import is_instruction
from trimtab.inputs.workspace import Workspace
from trimtab.insights.change import Change, model_changes
from trimtab.insights.experiments import assess_changes
from trimtab.steering.tables import trusted_sessions
from trimtab.storage.warehouse import Warehouse

MAX_CHANGES = 500
MAX_PATHS = 10


def list_changes(warehouse: Warehouse, workspace: Workspace) -> list[Change]:
    sessions = trusted_sessions(warehouse, workspace.settings)
    found = _instruction_changes(warehouse, workspace) + model_changes(sessions)
    return assess_changes(found, sessions)[:MAX_CHANGES]


def _instruction_changes(warehouse: Warehouse, workspace: Workspace) -> list[Change]:
    further = workspace.settings.changes.instructions
    paths = warehouse.column("SELECT DISTINCT unnest(paths) FROM commits")
    warehouse.as_view("instructions", path=(p for p in paths if is_instruction(p, further)))
    rows = warehouse.rows(
        f"""SELECT id AS commit, subject AS title, time,
                   list(path ORDER BY path)[:{MAX_PATHS}] AS paths
            FROM (SELECT id, subject, time, unnest(paths) AS path FROM commits
                  WHERE is_merged AND time <= ?)
            SEMI JOIN instructions USING (path) GROUP BY ALL ORDER BY id""",
        workspace.now,
    )
    return [Change(kind="instructions", **row) for row in rows]
