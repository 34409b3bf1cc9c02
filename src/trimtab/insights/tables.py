"""Finds problems among the warehouse's sessions and commits."""

from collections.abc import Sequence
from datetime import timedelta

from trimtab.core.errors import InputError
from trimtab.grading.tables.queries import WITH_INPUTS
from trimtab.grading.tables.rows import session_inputs
from trimtab.inputs.bookkeeping import is_named_as_generated, path_role
from trimtab.inputs.workspace import Workspace
from trimtab.insights.problem import Problem
from trimtab.insights.recurring.added_lines import AddedLine, read_added_lines
from trimtab.insights.recurring.evidence import (
    CommitEvidence,
    History,
    SessionEvidence,
    evidence_of,
)
from trimtab.insights.recurring.ranking import find_problems
from trimtab.steering.selector.advice_log import read_advice
from trimtab.steering.tasks import stored_tasks
from trimtab.storage.snapshot import select_sessions
from trimtab.storage.warehouse import Warehouse

SESSIONS_READ = 200
COMMITS_READ = 1500
SHORTEST_PERIOD = timedelta(days=7)
"""Scripts' commits are read this far back, even if the sessions began later."""
FEWEST_REWRITTEN = 5
"""The fewest replaced lines that count as a rewrite. Any edit replaces all of a one-line file."""
MAX_PROBLEMS = 50
OWN_SESSIONS = "grades WHERE not_steering IS DISTINCT FROM 'other_project'"
_RECENT = f"{OWN_SESSIONS} ORDER BY time DESC, id DESC LIMIT {SESSIONS_READ}"
_RECENT_COMMITS = f"""
    CREATE OR REPLACE TEMP TABLE recent_commits AS
    SELECT id, time, depth, subject, paths, lines, deleted_lines, added, moved_to
    FROM commits LEFT JOIN commits_left_out USING (id)
    WHERE NOT is_merge AND (id IN (FROM sessions_commits)
        OR reason IN ('automatic', 'empty') AND time BETWEEN ? AND ?)
    ORDER BY time DESC, depth DESC, id LIMIT {COMMITS_READ}"""

# For each recent commit, the files in which it replaced at least half of the lines. A file's length
# is summed from its commits, so it is known only if the history includes the file's creation.
_REWRITTEN = f"""
    WITH edits AS (
        SELECT id, depth, unnest(paths) AS path, unnest(lines) AS lines,
               unnest(deleted_lines) AS deleted FROM commits WHERE is_merged
    ), additions AS (SELECT id, unnest(added) AS path, true AS is_new FROM commits)
    SELECT id, list(path ORDER BY path) FROM (
        SELECT id, path
        FROM edits SEMI JOIN (SELECT unnest(paths) AS path FROM recent_commits) USING (path)
        LEFT JOIN additions USING (id, path)
        WINDOW before AS (PARTITION BY path ORDER BY depth, id
                          ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
        QUALIFY bool_or(is_new) OVER before
            AND least(deleted, lines - deleted)
                >= greatest(sum(lines - 2 * deleted) OVER before / 2, {FEWEST_REWRITTEN})
    ) SEMI JOIN recent_commits USING (id) GROUP BY id"""


def list_problems(
    warehouse: Warehouse, workspace: Workspace
) -> tuple[list[Problem], list[Problem]]:
    """The worst current problems, and the worst problems that have stopped."""
    current, stopped = find_problems(recent_history(warehouse, workspace))
    for problem in (*current, *stopped):
        problem.action = workspace.request.expand_commands(problem.action)
    return current[:MAX_PROBLEMS], stopped[:MAX_PROBLEMS]


def recent_history(warehouse: Warehouse, workspace: Workspace) -> History:
    sessions = _recent_sessions(warehouse, workspace)
    commits = _recent_commits(warehouse, workspace, sessions) if sessions else []
    return History(sessions, commits, stored_tasks(warehouse))


def _recent_sessions(warehouse: Warehouse, workspace: Workspace) -> list[SessionEvidence]:
    sessions = select_sessions(warehouse.connection, _RECENT)[::-1]
    rows = warehouse.rows(
        f"""WITH stale AS (SELECT id FROM {_RECENT})
            SELECT i.*, novelty FROM ({WITH_INPUTS}) AS i LEFT JOIN novelty USING (id)"""
    )
    joined = {row["id"]: session_inputs(row, workspace.settings) for row in rows}
    claims = [advice for advice in read_advice(workspace.state) if advice.claim]
    handed = {advice.claim: advice.task for advice in claims}
    return [evidence_of(each, joined[each.id], handed.get(each.id)) for each in sessions]


def _recent_commits(
    warehouse: Warehouse, workspace: Workspace, sessions: Sequence[SessionEvidence]
) -> list[CommitEvidence]:
    makers = {commit: each for each in sessions for commit in each.session.commit_ids}
    since = min(sessions[0].session.time, sessions[-1].session.time - SHORTEST_PERIOD)
    warehouse.as_view("sessions_commits", id=makers)
    warehouse.execute(_RECENT_COMMITS, since, workspace.now)
    rewritten, added_lines = warehouse.pairs(_REWRITTEN), _added_lines(warehouse, workspace)

    ledgers = {path for each in sessions for path in each.ledgers}

    def is_work(path: str) -> bool:
        role = path_role(path, workspace.settings.grading)
        return role == "output" and path not in ledgers and not is_named_as_generated(path)

    return [
        CommitEvidence(
            row["id"],
            row["time"],
            row["subject"],
            makers.get(row["id"]),
            paths=row["paths"],
            work=[p for p, n in zip(row["paths"], row["lines"], strict=False) if n and is_work(p)],
            added=row["added"],
            appended=[
                path
                for path, n, deleted in zip(
                    row["paths"], row["lines"], row["deleted_lines"], strict=False
                )
                if deleted <= n // 10
            ],
            moved_to=row["moved_to"],
            rewritten=rewritten.get(row["id"], ()),
            lines=added_lines.get(row["id"], ()),
        )
        for row in warehouse.rows("FROM recent_commits ORDER BY time, depth, id")
    ]


def _added_lines(warehouse: Warehouse, workspace: Workspace) -> dict[str, list[AddedLine]]:
    if not (repository := workspace.inventory.repository):
        return {}
    try:
        return read_added_lines(warehouse, repository, "recent_commits", workspace.version)
    except InputError as error:
        warehouse.build.warnings.append(f"What commits added was not read for problems: {error}")
        return {}
