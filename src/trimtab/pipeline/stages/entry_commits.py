"""`entry_commits`: the commit that added each journal entry."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from trimtab.core.errors import InputError
from trimtab.core.repository import Repository
from trimtab.core.versions import digest
from trimtab.inputs import names
from trimtab.inputs.git import origins
from trimtab.inputs.git.origins import Touch
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.storage.json_values import Row
from trimtab.storage.schema import HASH, TEXT, Table
from trimtab.storage.warehouse import Warehouse

NAME = "entry_commits"
_MADE_FROM = "entry_commits_from"
_INPUTS = """SELECT concat(
    (SELECT sum(digest(id, fingerprint)) FROM commits), ' ',
    (SELECT sum(digest(key, title, position)) FROM journal_sections))"""
_TOUCHES = """
    WITH RECURSIVE moves AS (
        SELECT id, unnest(moved_to) AS path, unnest(moved_from) AS moved_from FROM commits
    ), known_as AS (
        SELECT path FROM journals UNION SELECT moved_from FROM moves SEMI JOIN known_as USING (path)
    ), touches AS (
        SELECT id, time, depth, unnest(if(is_opaque, added, paths)) AS path FROM commits
    ), additions AS (
        SELECT id, unnest(added) AS path, true AS is_new FROM commits
    )
    SELECT id, path, is_new IS true, moved_from
    FROM touches SEMI JOIN known_as USING (path)
    LEFT JOIN additions USING (id, path) LEFT JOIN moves USING (id, path)
    ORDER BY depth, time, id, moved_from NULLS LAST"""


def trace_entries(warehouse: Warehouse, run: Run) -> Facts:
    state = digest(run.versions[NAME], warehouse.value(_INPUTS))
    if warehouse.get(_MADE_FROM, str) != state:
        warehouse.put(_MADE_FROM, str, "")
        with suppress(InputError):  # The `commits` stage reports a git that does not work.
            if repository := run.inventory.repository:
                warehouse.replace(NAME, list(_rows(warehouse, run, repository)))
                warehouse.put(_MADE_FROM, str, state)
        warehouse.keep_only(NAME, "commits", "id")
        warehouse.keep_only(NAME, "journal_sections", "key")
    return {"entries_traced": warehouse.count(NAME)}


def _rows(warehouse: Warehouse, run: Run, repository: Repository) -> Iterator[Row]:
    entries: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for row in warehouse.rows("SELECT file, key, title FROM journal_sections ORDER BY position"):
        entries[names.relative_to(str(run.workspace), row["file"])][row["key"]] = row["title"]
    warehouse.as_view("journals", path=entries)
    touches = warehouse.connection.execute(_TOUCHES).fetchall()
    histories = origins.file_histories(map(Touch._make, touches))
    found = {path: history for path in entries if (history := histories.get(path))}
    logs = {path for path in found if len(entries[path]) > 1 and len(found[path]) > 1}
    added = _titles_added(warehouse, run, repository, [t for path in logs for t in found[path]])
    for path, history in found.items():
        keys = list(entries[path])
        traced = [(place, history[0], True) for place in range(len(keys))]
        if path in logs:
            titles = [origins.title_hash(title) for title in entries[path].values()]
            changes = [(touch, added[touch.commit, touch.path]) for touch in history]
            traced = list(origins.entry_origins(titles, changes))
        for place, touch, is_sure in traced:
            yield {"key": keys[place], "id": touch.commit, "path": touch.path, "is_sure": is_sure}


def _titles_added(
    warehouse: Warehouse, run: Run, repository: Repository, touches: list[Touch]
) -> dict[tuple[str, str], origins.Titles]:
    """The diffs are kept, so that only a new commit's is read."""
    version = int(digest(run.versions[NAME], *repository.cut_off()), 16)
    warehouse.execute(
        "DELETE FROM added_titles WHERE fingerprint <> ? OR id NOT IN (SELECT id FROM commits)",
        version,
    )
    known = warehouse.pairs("SELECT (id, path), titles FROM added_titles")
    missing = defaultdict(list)
    for touch in touches:
        if (touch.commit, touch.path) not in known:
            missing[touch.path].append(touch.commit)
    rows: list[Row] = [
        {"id": commit, "path": path, "titles": titles, "fingerprint": version}
        for path, commits in missing.items()
        for commit, titles in origins.titles_added(repository, path, commits).items()
    ]
    warehouse.insert("added_titles", rows)
    return known | {(row["id"], row["path"]): row["titles"] for row in rows}


STAGE = Stage(
    name=NAME,
    description="The commit that added each journal entry, through any later move or edit.",
    group="inputs",
    work=trace_entries,
    deps=("journal_sections", "commits"),
    tables={
        NAME: Table({"key": TEXT, "id": TEXT, "path": TEXT, "is_sure": "BOOLEAN"}, retained=True),
        "added_titles": Table(
            {"id": TEXT, "path": TEXT, "titles": "BIGINT[]", "fingerprint": HASH}
        ),
    },
    documents=(_MADE_FROM,),
    preview="SELECT key, id FROM entry_commits ORDER BY key DESC LIMIT 5",
)
