"""Finds problems among the warehouse's sessions and commits."""

from trimtab.grading.tables.queries import WITH_INPUTS
from trimtab.grading.tables.rows import session_inputs
from trimtab.inputs.workspace import Workspace
from trimtab.insights.problem import Problem
from trimtab.insights.recurring.evidence import SessionEvidence, evidence_of
from trimtab.insights.recurring.ranking import find_problems
from trimtab.insights.recurring.rework import REPLACED
from trimtab.steering.selector.advice_log import read_advice
from trimtab.steering.tasks import stored_tasks
from trimtab.storage.snapshot import select_sessions
from trimtab.storage.warehouse import Warehouse

SESSIONS_READ = 200
MAX_PROBLEMS = 50
_RECENT = f"""grades WHERE not_steering IS DISTINCT FROM 'other_project'
    ORDER BY time DESC, id DESC LIMIT {SESSIONS_READ}"""

# A file's length is summed from its history, so it is known only where that goes back to its start.
_REWRITES = f"""
    WITH edits AS (
        SELECT id, depth, unnest(paths) AS path, unnest(lines) AS lines,
               unnest(deleted_lines) AS deleted FROM commits WHERE is_merged
    ), additions AS (SELECT id, unnest(added) AS path, true AS is_new FROM commits)
    SELECT id, path FROM edits SEMI JOIN edited USING (path) LEFT JOIN additions USING (id, path)
    WINDOW before AS (PARTITION BY path ORDER BY depth, id
                      ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    QUALIFY bool_or(is_new) OVER before
        AND least(deleted, lines - deleted)
            >= greatest({REPLACED} * sum(lines - 2 * deleted) OVER before, 1)"""


def list_problems(
    warehouse: Warehouse, workspace: Workspace
) -> tuple[list[Problem], list[Problem]]:
    """The worst of those that go on, and of those that have stopped."""
    evidence, tasks = _recent_evidence(warehouse, workspace), stored_tasks(warehouse)
    current, stopped = find_problems(evidence, tasks, _rewrites(warehouse, evidence))
    for problem in (*current, *stopped):
        problem.action = workspace.request.expand_commands(problem.action)
    return current[:MAX_PROBLEMS], stopped[:MAX_PROBLEMS]


def _recent_evidence(warehouse: Warehouse, workspace: Workspace) -> list[SessionEvidence]:
    sessions = select_sessions(warehouse.connection, _RECENT)[::-1]
    rows = warehouse.rows(
        f"""WITH stale AS (SELECT id FROM {_RECENT})
            SELECT i.*, novelty FROM ({WITH_INPUTS}) AS i LEFT JOIN novelty USING (id)"""
    )
    joined = {row["id"]: session_inputs(row, workspace.settings) for row in rows}
    claims = [advice for advice in read_advice(workspace.state) if advice.claim]
    handed = {advice.claim: advice.task for advice in claims}
    return [evidence_of(each, joined[each.id], handed.get(each.id)) for each in sessions]


def _rewrites(warehouse: Warehouse, evidence: list[SessionEvidence]) -> set[tuple[str, str]]:
    warehouse.as_view("edited", path={edit.path for each in evidence for edit in each.edits})
    return {(row["id"], row["path"]) for row in warehouse.rows(_REWRITES)}
