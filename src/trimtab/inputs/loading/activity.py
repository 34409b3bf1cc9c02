"""Gathers recent commits and sessions, which show whether written to-do items are still open."""

import os
from datetime import UTC, datetime

from trimtab.inputs.git.authors import has_machine_name
from trimtab.inputs.inventory import LIST_SUFFIXES
from trimtab.inputs.tasks.written.activity import Activity, Commit, Edits
from trimtab.inputs.workspace import Workspace
from trimtab.storage.warehouse import Warehouse

_NEWEST = 3000
"""How many of the newest commits, sessions and files are read. The limit applies to each."""
_WORK = "FROM commits WHERE is_merged AND NOT is_merge AND time <= $1"
_COMMITS = f"SELECT epoch(time) AS time, subject, paths {_WORK} ORDER BY time DESC, id LIMIT $2"
_SESSIONS = "SELECT epoch(time) FROM sessions WHERE time <= $1 ORDER BY time DESC LIMIT $2"
_EDITS = f"""
    SELECT path, count(*) AS count, epoch(max(time)) AS last
    FROM (SELECT time, unnest(paths) AS path {_WORK})
    WHERE list_contains($3, lower(regexp_extract(path, '[.][^.]*$')))
    GROUP BY path ORDER BY list_contains($4, path) DESC, last DESC, path LIMIT $2"""
_JOURNALS = """
    SELECT file, epoch(max(time)) AS last FROM journal_sections WHERE time <= $1
    GROUP BY file ORDER BY last DESC, file LIMIT $2"""
_UNEXPLAINED = "commits_left_out WHERE reason = 'unexplained'"
_PEOPLE = "SELECT author FROM commits GROUP BY author ORDER BY count(*) DESC, author LIMIT 20"


def read_activity(warehouse: Warehouse, workspace: Workspace) -> Activity:
    newest = workspace.now, _NEWEST
    commits = [
        Commit(_time(row["time"]), row["subject"], row["paths"])
        for row in reversed(warehouse.rows(_COMMITS, *newest))
    ]
    sessions = sorted(map(_time, warehouse.column(_SESSIONS, *newest)))
    edits = warehouse.rows(_EDITS, *newest, list(LIST_SUFFIXES), list(workspace.search.lists))
    journals = warehouse.pairs(_JOURNALS, *newest)
    return Activity(
        end=max([*sessions[-1:], *(commit.time for commit in commits[-1:])], default=workspace.now),
        commits=commits,
        sessions=sessions,
        edits={row["path"]: Edits(row["count"], _time(row["last"])) for row in edits},
        journals={os.path.relpath(it, workspace.root): _time(at) for it, at in journals.items()},
        has_agent=bool(sessions or warehouse.count(_UNEXPLAINED)),
        people=_people(warehouse),
    )


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _people(warehouse: Warehouse) -> frozenset[str]:
    agents = warehouse.column("SELECT lower(agent) FROM sessions UNION SELECT harness FROM commits")
    authors = (author for author in warehouse.column(_PEOPLE) if not has_machine_name(author))
    names = {author.partition(" ")[0].lower() for author in authors}
    return frozenset(
        name
        for name in names
        if name.isalpha() and len(name) > 2 and not any(name in it for it in agents if it)
    )
