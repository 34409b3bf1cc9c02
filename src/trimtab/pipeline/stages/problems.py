"""`problems`: what keeps going wrong."""

from trimtab.insights.problem import Problem, publish_problems
from trimtab.insights.recurring.evidence import SessionEvidence, evidence_of
from trimtab.insights.recurring.ranking import find_problems
from trimtab.insights.recurring.rework import REPLACED
from trimtab.pipeline.queries import WITH_INPUTS, stored_tasks
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.session_rows import as_joined
from trimtab.pipeline.stage import Stage
from trimtab.steering.selector.advice_log import read_advice
from trimtab.storage.snapshot import select_sessions
from trimtab.storage.warehouse import Warehouse

NAME = "problems"
SESSIONS_READ = 200
MAX_LISTED = 50
_RECENT = f"""grades WHERE not_steering IS DISTINCT FROM 'other_project'
    ORDER BY time DESC, id DESC LIMIT {SESSIONS_READ}"""

# A file's length is summed from its history, so it is known only where that goes back to its start.
_REWRITES = f"""
    WITH edits AS (
        SELECT id, depth, unnest(paths) AS path, unnest(lines) AS lines,
               unnest(deleted_lines) AS deleted FROM commits
    ), additions AS (SELECT id, unnest(added) AS path, true AS is_new FROM commits)
    SELECT id, path FROM edits SEMI JOIN edited USING (path) LEFT JOIN additions USING (id, path)
    WINDOW before AS (PARTITION BY path ORDER BY depth, id
                      ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    QUALIFY bool_or(is_new) OVER before
        AND least(deleted, lines - deleted)
            >= greatest({REPLACED} * sum(lines - 2 * deleted) OVER before, 1)"""


def list_problems(warehouse: Warehouse, run: Run) -> Facts:
    accounts, tasks = _recent_accounts(warehouse, run), stored_tasks(warehouse)
    current, stopped = find_problems(accounts, tasks, _rewrites(warehouse, accounts))
    for problem in (*current, *stopped):
        problem.action = run.request.pasteable(problem.action)
    warehouse.put(NAME, list[Problem], current[:MAX_LISTED])
    publish_problems(run.state, current[:MAX_LISTED], stopped[:MAX_LISTED])
    return {NAME: len(current), "stopped": len(stopped), "sessions_read": len(accounts)}


def _recent_accounts(warehouse: Warehouse, run: Run) -> list[SessionEvidence]:
    sessions = select_sessions(warehouse.connection, _RECENT)[::-1]
    rows = warehouse.rows(
        f"""WITH stale AS (SELECT id FROM {_RECENT})
            SELECT i.*, novelty FROM ({WITH_INPUTS}) AS i LEFT JOIN novelty USING (id)"""
    )
    joined = {row["id"]: as_joined(row, run.settings) for row in rows}
    claims = [advice for advice in read_advice(run.state) if advice.claim]
    handed = {advice.claim: advice.task for advice in claims}
    return [evidence_of(each, joined[each.id], handed.get(each.id)) for each in sessions]


def _rewrites(warehouse: Warehouse, accounts: list[SessionEvidence]) -> set[tuple[str, str]]:
    warehouse.as_view("edited", path={edit.path for each in accounts for edit in each.edits})
    return {(row["id"], row["path"]) for row in warehouse.rows(_REWRITES)}


STAGE = Stage(
    name=NAME,
    description="Errors, blockers, stuck tasks, loops and rework that recur in recent sessions.",
    group="steering",
    work=list_problems,
    deps=("commits", "grades", "tasks"),
    documents=(NAME,),
    settings=("grading",),
    kind="json",
)
