"""Drops one copy of work that is both on a branch and, squashed or rebased, on HEAD."""

from collections.abc import Sequence

from trimtab.inputs.git.branches import duplicates
from trimtab.inputs.git.clues import Clues, Revision
from trimtab.storage.warehouse import Warehouse

# For each unmerged commit, the first commit on HEAD that is no older and gives most of its files
# the same content.
_SAME_CONTENT = """
    WITH versions AS (
        FROM (SELECT id, time, is_merged, len(paths) AS files, unnest(paths) AS path,
                     unnest(new_blobs) AS blob FROM commits WHERE time <= getvariable('horizon'))
        WHERE blob <> ''
    ), pairs AS (
        SELECT own.id, later.id AS copy, later.time
        FROM versions AS own JOIN versions AS later USING (path, blob)
        WHERE NOT own.is_merged AND later.is_merged AND later.time >= own.time
        GROUP BY ALL HAVING 2 * count(*) > min(own.files)
    )
    SELECT id, arg_min(copy, (time, copy)) FROM pairs GROUP BY id"""


def without_duplicates(
    warehouse: Warehouse, history: list[Revision], sessions: Sequence[Clues]
) -> list[Revision]:
    if all(commit.is_merged for commit in history):
        return history
    entries = {session.entry_commit for session in sessions if session.entry_commit}
    left_out = duplicates(history, warehouse.pairs(_SAME_CONTENT), entries)
    return [commit for commit in history if commit not in left_out]
