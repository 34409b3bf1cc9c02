"""Finds changes among the warehouse's commits and sessions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import NamedTuple

import pandas as pd

from trimtab.core.errors import InputError
from trimtab.core.session import Session
from trimtab.inputs.git.edits import Edit, read_edits
from trimtab.inputs.instructions import is_instruction
from trimtab.inputs.workspace import Workspace
from trimtab.insights.change import Change, FileChange, model_changes
from trimtab.insights.experiments import assess_changes
from trimtab.insights.problem import Problem, published_problems
from trimtab.insights.problem_outcomes import with_problem_outcomes
from trimtab.steering.tables import trusted_sessions
from trimtab.storage.incremental import update_rows
from trimtab.storage.json_values import Row, as_type
from trimtab.storage.snapshot import select_sessions
from trimtab.storage.warehouse import Warehouse

MAX_CHANGES = 500
MAX_PATHS = 10
SENTENCES_SHOWN = 3

# A file that is moved into or out of the instructions counts as created or deleted.
_TOUCHED = """
    WITH files AS (
        SELECT id, subject, time, unnest(paths) AS path, unnest(old_blobs) AS old_blob,
               unnest(new_blobs) AS new_blob
        FROM commits WHERE is_merged AND time <= ?
    ), moves AS (
        SELECT id, unnest(moved_to) AS path, unnest(moved_from) AS moved_from FROM commits
    ), sides AS (
        SELECT *, coalesce(moved_from, path) AS old_path,
               old_path IN (FROM instructions) AS was_one, path IN (FROM instructions) AS is_one
        FROM files LEFT JOIN moves USING (id, path)
    )
    SELECT id, subject, time, if(is_one, path, old_path) AS file,
           if(was_one, old_blob, '') AS old, if(is_one, new_blob, '') AS new
    FROM sides WHERE (was_one OR is_one) AND coalesce(old <> new, true) ORDER BY id, file"""


class _Touch(NamedTuple):
    path: str
    blobs: tuple[str | None, str | None]
    """The old and the new git blob id.

    An id is empty if there was no file, and None if an earlier Trimtab release stored the commit.
    """


def list_changes(warehouse: Warehouse, workspace: Workspace) -> list[Change]:
    """The changes of instructions or model, with their effects, newest first."""
    sessions = trusted_sessions(warehouse, workspace.settings)
    commits, touches = _instruction_changes(warehouse, workspace)
    changes = assess_changes(commits + model_changes(sessions), sessions)[:MAX_CHANGES]
    listed = {change.commit: touches[change.commit][:MAX_PATHS] for change in changes}
    edits = _edits(warehouse, workspace, [touch for own in listed.values() for touch in own])
    sentences: dict[str | None, list[str]] = defaultdict(list)
    for change in changes:
        for touch in listed[change.commit]:
            edit = edits.get(touch.blobs)
            change.files = [*change.files, _file_change(touch, edit)]
            sentences[change.commit] += [*edit.added, *edit.removed] if edit else []
    current = published_problems(workspace.state)
    stopped = published_problems(workspace.state, stopped=True)
    recent = _sessions_since(warehouse, current + stopped)
    return with_problem_outcomes(changes, sentences, current, stopped, recent)


def _instruction_changes(
    warehouse: Warehouse, workspace: Workspace
) -> tuple[list[Change], Mapping[str | None, list[_Touch]]]:
    further = workspace.settings.changes.instructions
    paths = warehouse.column("SELECT DISTINCT unnest(paths || moved_from) FROM commits")
    warehouse.as_view("instructions", path=(p for p in paths if is_instruction(p, further)))
    rows = warehouse.rows(_TOUCHED, workspace.now)
    touches: dict[str | None, list[_Touch]] = defaultdict(list)
    for row in rows:
        touches[row["id"]].append(_Touch(row["file"], (row["old"], row["new"])))
    changes = [
        Change(
            kind="instructions",
            commit=commit,
            title=row["subject"],
            time=row["time"],
            paths=[touch.path for touch in touches[commit][:MAX_PATHS]],
            file_count=len(touches[commit]),
        )
        for commit, row in {row["id"]: row for row in rows}.items()
    ]
    return changes, touches


def _edits(
    warehouse: Warehouse, workspace: Workspace, touches: Sequence[_Touch]
) -> dict[tuple[str | None, str | None], Edit]:
    """The edit for each (old, new) pair of blobs. Edits are stored, so git reads only new pairs."""
    version = int(workspace.readers_version, 16)
    pairs = {(old, new) for _, (old, new) in touches if old is not None and new is not None}
    if repository := workspace.inventory.repository:

        def read(stale: pd.DataFrame) -> Iterator[Row]:
            wanted = list(zip(stale["old_blob"], stale["new_blob"], strict=True))
            return (asdict(it) | {"fingerprint": version} for it in read_edits(repository, wanted))

        warehouse.as_view("blobs", old_blob=[p[0] for p in pairs], new_blob=[p[1] for p in pairs])
        query, key = "SELECT *, ?::UBIGINT AS fingerprint FROM blobs", "old_blob, new_blob"
        with suppress(InputError):  # The `commits` asset reports a git that does not work.
            update_rows(warehouse, "instruction_edits", query, version, key=key, build=read)
    rows = warehouse.rows("SELECT * EXCLUDE (fingerprint) FROM instruction_edits")
    return {(row["old_blob"], row["new_blob"]): as_type(Edit, row) for row in rows}


def _file_change(touch: _Touch, edit: Edit | None) -> FileChange:
    old, new = touch.blobs
    return FileChange(
        path=touch.path,
        status="created" if old == "" else "deleted" if new == "" else "edited",
        sentences_added=edit.added_count if edit else None,
        sentences_removed=edit.removed_count if edit else None,
        added=edit.added[:SENTENCES_SHOWN] if edit else [],
        removed=edit.removed[:SENTENCES_SHOWN] if edit else [],
    )


def _sessions_since(warehouse: Warehouse, problems: Sequence[Problem]) -> list[Session]:
    """The sessions since the earliest of the problems began, oldest first.

    Sessions that do not count towards the advice are included, since they show problems too.
    """
    if not problems:
        return []
    began = min(problem.first_seen for problem in problems)
    return select_sessions(warehouse.connection, "grades WHERE time >= ? ORDER BY time, id", began)
