"""Keeps the rows of an input that has gone missing, and reports it instead of reading it as empty.

These functions work on the table of the asset that is being built, which has a `file` column.
"""

import os
from collections.abc import Callable, Mapping, Sequence

from trimtab.acceptance import read_acceptances
from trimtab.core.text import plural
from trimtab.inputs.workspace import Workspace
from trimtab.recommendation import Alert
from trimtab.storage.warehouse import Warehouse

MISSING_INPUT = "missing_input"

_COLUMNS_WITH_PATHS = {
    "journal_sections": ("names",),
    "session_records": ("trajectory_path", "transcript_names", "journal_names"),
    "tasks": (),
}
_MOVED = "$2 || {0}[length($1) + 1:]"


def follow_a_move(warehouse: Warehouse, workspace: Workspace) -> None:
    """Rewrites the stored paths after the workspace has been moved or copied."""
    before, here = warehouse.value("FROM location"), os.path.join(workspace.root, "")
    if before == here:
        return
    sources, moved = workspace.inventory.sources, _MOVED.format("file")
    before = before or here  # A new warehouse has no rows to move.
    with warehouse.transaction():
        for table, columns in _COLUMNS_WITH_PATHS.items():
            changes = [f"file = {moved}", *(_replaced(warehouse, table, c) for c in columns)]
            for name in warehouse.tables.keys() & {table, f"shelved_{table}"}:
                warehouse.execute(
                    f"UPDATE {name} SET {', '.join(changes)} WHERE starts_with(file, $1)",
                    before,
                    here,
                )
        warehouse.execute(
            f"UPDATE transcripts SET file = {moved}, key = {_MOVED.format('key')}, "
            f"part = replace(part, to_json(file), to_json({moved})) "
            "WHERE starts_with(file, $1) AND NOT is_under(file, $3)",
            before,
            here,
            sources.transcripts + sources.discovered,
        )
        warehouse.execute("DELETE FROM location; INSERT INTO location VALUES (?)", here)


def _replaced(warehouse: Warehouse, table: str, column: str) -> str:
    if warehouse.tables[table].columns[column].endswith("[]"):
        return f"{column} = [replace(path, $1, $2) FOR path IN {column}]"
    return f"{column} = replace({column}, $1, $2)"


def archive_unselected_rows(
    warehouse: Warehouse, listed: str, is_selected: Callable[[str], bool]
) -> None:
    """Archives the rows of inputs that this run was not given, and restores those that it was."""
    table, archive = warehouse.build.asset, f"shelved_{warehouse.build.asset}"
    unlisted = unlisted_files(warehouse, listed)
    archived = warehouse.column(f"SELECT DISTINCT file FROM {archive}")
    with warehouse.transaction():
        _move(warehouse, table, archive, [file for file in unlisted if not is_selected(file)])
        _move(warehouse, archive, table, [file for file in archived if is_selected(file)])


def _move(warehouse: Warehouse, source: str, target: str, files: Sequence[str]) -> None:
    if files:
        warehouse.as_view("moving", file=files)
        rows = f"FROM {source} WHERE file IN (FROM moving)"
        warehouse.execute(f"INSERT INTO {target} BY NAME {rows}; DELETE {rows}")


def unlisted_files(warehouse: Warehouse, listed: str) -> list[str]:
    table = warehouse.build.asset
    return warehouse.column(f"SELECT DISTINCT file FROM {table} ANTI JOIN {listed} USING (file)")


def drop_copies(warehouse: Warehouse, kept: str, *identities: str) -> None:
    """Deletes the rows that match the SQL condition `kept` and have a copy among the other rows.

    Each of `identities` lists columns, such as "session_id, time", whose equality marks a copy.
    """
    table = warehouse.build.asset
    if warehouse.count(f"{table} WHERE {kept}"):
        for columns in identities:
            warehouse.execute(
                f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} "
                f"SEMI JOIN (FROM {table} WHERE NOT ({kept})) USING ({columns}) WHERE {kept})"
            )


def keep_missing(
    warehouse: Warehouse, workspace: Workspace, noun: str, gone: Mapping[str, str], *identities: str
) -> None:
    """Keeps the rows of missing files and alerts about them, until the owner accepts the loss.

    `gone` maps each file that could not be read to the path that the alert names: its own or a
    folder's.
    """
    table = warehouse.build.asset
    warehouse.as_view("gone", file=gone, place=gone.values())
    with warehouse.transaction():
        drop_copies(warehouse, "file IN (SELECT file FROM gone)", *identities)
        if accepted := newly_accepted(warehouse, workspace, MISSING_INPUT):
            warehouse.execute(
                f"DELETE FROM {table} WHERE file IN "
                "(SELECT file FROM gone WHERE list_contains(?, place))",
                accepted,
            )
        counts = warehouse.pairs(
            f"SELECT place, count(*) FROM {table} JOIN gone USING (file) GROUP BY 1 ORDER BY 1"
        )
    warehouse.build.alerts += [missing_alert(it, plural(n, noun)) for it, n in counts.items()]


def missing_alert(place: str, rows: str) -> Alert:
    fault = "is empty or cannot be read" if os.path.exists(place) else "is missing"
    return Alert(
        kind="operational",
        check=MISSING_INPUT,
        subject={"path": place},
        message=f"{place} {fault}. The advice still uses the {rows} last read from it.",
        action=f"Bring it back, or accept the loss: `trimtab checks --accept {MISSING_INPUT}`.",
    )


def newly_accepted(warehouse: Warehouse, workspace: Workspace, check: str) -> list[str]:
    """Paths whose loss was accepted since the last call. An acceptance covers no later loss."""
    accepted = read_acceptances(workspace.state)
    paths = [each.subject.get("path", "") for each in accepted if each.check == check]
    key, where = (warehouse.build.asset, check), "WHERE asset = ? AND name = ?"
    applied = warehouse.value(f"SELECT count FROM applied_acceptances {where}", *key) or 0
    if applied != len(paths):
        warehouse.execute(f"DELETE FROM applied_acceptances {where}", *key)
        warehouse.execute("INSERT INTO applied_acceptances VALUES (?, ?, ?)", *key, len(paths))
    return paths[applied:]
