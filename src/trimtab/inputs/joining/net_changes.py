"""Computes the net change of each session's commits. Results are stored, so each is diffed once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import orjson
import pandas as pd

from trimtab.core.errors import InputError
from trimtab.core.evidence import Commit, NetChange
from trimtab.core.repository import Repository
from trimtab.core.versions import digest
from trimtab.core.worker_pool import WorkerPool
from trimtab.inputs.authorship.copies import Version
from trimtab.inputs.authorship.sessions import measure_sessions
from trimtab.inputs.authorship.versions import Edit, file_versions
from trimtab.inputs.bookkeeping import is_named_as_work, path_role
from trimtab.inputs.git.content import declared_generated
from trimtab.inputs.git.grouping import Found
from trimtab.inputs.workspace import Workspace
from trimtab.settings.grading import GradingSettings
from trimtab.storage.incremental import update_rows
from trimtab.storage.json_values import Row
from trimtab.storage.warehouse import Warehouse

_EDITS = """
    WITH own AS (FROM commits SEMI JOIN compared USING (id))
    SELECT id, path, old_blob, new_blob, lines, moved_from
    FROM (SELECT id, unnest(paths) AS path, unnest(old_blobs) AS old_blob,
                 unnest(new_blobs) AS new_blob, unnest(lines) AS lines FROM own)
    LEFT JOIN (SELECT id, unnest(moved_to) AS path, unnest(moved_from) AS moved_from FROM own)
        USING (id, path)
    WHERE new_blob IS NOT NULL"""
# The first commit of a shallow clone adds the whole tree.
_HISTORY = """
    SELECT id, path, if(has_content, blob, ''), is_merged,
           coalesce(changed - deleted, 0), coalesce(deleted, 0)
    FROM (SELECT id, time, depth, is_merged, unnest(if(is_opaque, added, paths)) AS path,
                 unnest(new_blobs) AS blob, unnest(lines) AS changed,
                 unnest(deleted_lines) AS deleted, len(lines) > 0 OR ? AS has_content
          FROM commits)
    WHERE blob IS NOT NULL ORDER BY time, depth, id, path"""


def with_net_changes(
    warehouse: Warehouse, workspace: Workspace, workers: WorkerPool, sessions: Sequence[Found]
) -> list[Found]:
    keys = [digest(repr([(c.id, c.paths) for c in found.work.commits])) for found in sessions]
    if repository := workspace.inventory.repository:
        commits = {key: found.work.commits for key, found in zip(keys, sessions, strict=True)}
        try:
            _catch_up(warehouse, workspace, workers, repository, commits)
        except InputError as error:
            warehouse.build.warnings.append(f"What new commits changed was not read: {error}")
    stored = warehouse.pairs("SELECT key, net FROM net_changes")
    nets = (tuple(NetChange(**it) for it in orjson.loads(stored.get(key, "[]"))) for key in keys)
    return [
        found._replace(work=replace(found.work, net=net))
        for found, net in zip(sessions, nets, strict=True)
    ]


def _catch_up(
    warehouse: Warehouse,
    workspace: Workspace,
    workers: WorkerPool,
    repository: Repository,
    sessions: dict[str, tuple[Commit, ...]],
) -> None:
    settings = workspace.settings.grading
    paths = {path for commits in sessions.values() for c in commits for path in c.paths}
    work = {path for path in paths if _may_be_work(path, settings)}
    declared = declared_generated(repository, work) if work else {}
    declared |= {path: False for path in work if is_named_as_work(path, settings)}
    version = digest(workspace.readers_version, repository.prefix, *repository.cut_off())

    def fingerprint(commits: tuple[Commit, ...]) -> str:
        roles = [(path in work, declared.get(path)) for c in commits for path in c.paths]
        return str(int(digest(version, repr(roles)), 16))

    def history() -> Iterator[Version]:
        rows = warehouse.connection.execute(_HISTORY, [not repository.is_partial()]).fetchall()
        yield from (Version(*row) for row in rows if _may_be_work(row[1], settings))

    def measure(stale: pd.DataFrame) -> Iterator[Row]:
        keys = list(stale["key"])
        warehouse.as_view("compared", id={c.id for key in keys for c in sessions[key]})
        rows = warehouse.connection.execute(_EDITS).fetchall()
        edits = {row[:2]: Edit(*row) for row in rows if row[1] in work}
        places = ([(c.id, path) for c in sessions[key] for path in c.paths] for key in keys)
        files = [file_versions(edits[it] for it in own if it in edits) for own in places]
        marks = stale["fingerprint"].tolist()
        measured = measure_sessions(repository, files, declared, history(), workers)
        for key, mark, net in zip(keys, marks, measured, strict=True):
            yield {"key": key, "net": orjson.dumps(net).decode(), "fingerprint": mark}

    warehouse.as_view("worked", key=sessions, mark=map(fingerprint, sessions.values()))
    wanted = "SELECT key, mark::UBIGINT AS fingerprint FROM worked"
    update_rows(warehouse, "net_changes", wanted, key="key", build=measure)


def _may_be_work(path: str, settings: GradingSettings) -> bool:
    return path_role(path, settings) == "output" or is_named_as_work(path, settings)
