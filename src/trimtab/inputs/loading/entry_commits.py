"""Finds the commit that added each journal entry, and each row of a run log."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from trimtab.core.errors import InputError
from trimtab.core.repository import Repository
from trimtab.core.versions import digest
from trimtab.inputs import names
from trimtab.inputs.git import origins
from trimtab.inputs.git.origins import Touch
from trimtab.inputs.workspace import Workspace
from trimtab.storage.incremental import update_rows
from trimtab.storage.json_values import Row
from trimtab.storage.warehouse import Warehouse

_ENTRIES = """(
    SELECT file, key, title, NULL AS line_hash, position FROM journal_sections
    UNION ALL SELECT file, key::VARCHAR, NULL, line_hash, row_number() OVER (ORDER BY time, source)
    FROM session_records WHERE line_hash IS NOT NULL)"""
_INPUTS = f"""SELECT concat(
    (SELECT sum(digest(id, fingerprint)) FROM commits WHERE is_merged), ' ',
    (SELECT sum(digest(key, title, position)) FROM {_ENTRIES}))"""
_TOUCHES = """
    WITH RECURSIVE merged AS (
        FROM commits WHERE is_merged
    ), moves AS (
        SELECT id, unnest(moved_to) AS path, unnest(moved_from) AS moved_from FROM merged
    ), known_as AS (
        SELECT path FROM journals UNION SELECT moved_from FROM moves SEMI JOIN known_as USING (path)
    ), touches AS (
        SELECT id, time, depth, unnest(if(is_opaque, added, paths)) AS path FROM merged
    ), additions AS (
        SELECT id, unnest(added) AS path, true AS is_new FROM merged
    )
    SELECT id, path, is_new IS true, moved_from
    FROM touches SEMI JOIN known_as USING (path)
    LEFT JOIN additions USING (id, path) LEFT JOIN moves USING (id, path)
    ORDER BY depth, time, id, moved_from NULLS LAST"""


def trace_entries(warehouse: Warehouse, workspace: Workspace) -> None:
    state = digest(workspace.readers_version, warehouse.value(_INPUTS))
    if warehouse.made_from != state:
        warehouse.made_from = ""
        with suppress(InputError):  # The `commits` asset reports a git that does not work.
            if repository := workspace.inventory.repository:
                warehouse.replace("entry_commits", list(_rows(warehouse, workspace, repository)))
                warehouse.made_from = state
        warehouse.keep_only("entry_commits", "commits", "id")
        warehouse.keep_only("entry_commits", _ENTRIES, "key")


def _rows(warehouse: Warehouse, workspace: Workspace, repository: Repository) -> Iterator[Row]:
    entries: defaultdict[str, dict[str, Row]] = defaultdict(dict)
    for row in warehouse.rows(f"FROM {_ENTRIES} ORDER BY position"):
        entries[names.relative_to(str(workspace.root), row["file"])][row["key"]] = row
    warehouse.as_view("journals", path=entries)
    touches = warehouse.connection.execute(_TOUCHES).fetchall()
    histories = origins.file_histories(map(Touch._make, touches))
    found = {path: history for path in entries if (history := histories.get(path))}
    logs = {path for path in found if len(entries[path]) > 1 and len(found[path]) > 1}
    added = _titles_added(
        warehouse, workspace, repository, [t for path in logs for t in found[path]]
    )
    for path, history in found.items():
        keys = list(entries[path])
        traced = [(place, history[0], True) for place in range(len(keys))]
        if path in logs:
            titles = [
                it["line_hash"] or origins.title_hash(it["title"]) for it in entries[path].values()
            ]
            changes = [(touch, added[touch.commit, touch.path]) for touch in history]
            traced = list(origins.entry_origins(titles, changes))
        for place, touch, is_sure in traced:
            yield {"key": keys[place], "id": touch.commit, "path": touch.path, "is_sure": is_sure}


def _titles_added(
    warehouse: Warehouse, workspace: Workspace, repository: Repository, touches: list[Touch]
) -> dict[tuple[str, str], origins.Titles]:
    """The entry titles that each (commit, path) added, stored so that each diff is read once."""
    version = int(digest(workspace.readers_version, *repository.cut_off()), 16)

    def read(stale: pd.DataFrame) -> Iterator[Row]:
        for path, commits in stale.groupby("path")["id"]:
            for commit, titles in origins.titles_added(repository, str(path), [*commits]).items():
                yield {"id": commit, "path": path, "titles": titles, "fingerprint": version}

    warehouse.as_view("touches", id=[t.commit for t in touches], path=[t.path for t in touches])
    wanted = "SELECT DISTINCT id, path, ?::UBIGINT AS fingerprint FROM touches"
    update_rows(warehouse, "added_titles", wanted, version, key="id, path", build=read)
    return warehouse.pairs("SELECT (id, path), titles FROM added_titles")
