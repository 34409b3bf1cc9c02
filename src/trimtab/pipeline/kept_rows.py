"""Rows outlive their input: one that has gone is reported, and never read as an empty one.

This serves any retained table with a `file` column. Its stage calls `follow_a_move` before it
reads, and `keep_missing` afterwards.
"""

import os
from collections.abc import Callable, Mapping, Sequence

from trimtab.alerts.acceptance import read_acceptances
from trimtab.core.text import plural
from trimtab.pipeline.run import Run
from trimtab.recommendation import Alert
from trimtab.storage.schema import Table
from trimtab.storage.warehouse import Warehouse

MISSING_INPUT = "missing_input"


def with_shelf(name: str, columns: Mapping[str, str]) -> dict[str, Table]:
    """A retained table, and the second one that `shelve_unasked` needs."""
    return dict.fromkeys((name, f"shelved_{name}"), Table(columns, retained=True))


def follow_a_move(warehouse: Warehouse, run: Run, table: str, *with_paths: str) -> None:
    """Rows come along with the workspace. `with_paths` are other columns that hold its path."""
    here = os.path.join(run.workspace, "")
    changes = ["file = $2 || file[length($1) + 1:]"]
    for column in with_paths:
        is_list = warehouse.tables[table].columns[column].endswith("[]")
        each = f"[replace(path, $1, $2) FOR path IN {column}]"
        changes.append(f"{column} = {each if is_list else f'replace({column}, $1, $2)'}")
    with warehouse.transaction():
        # Version 1 noted the place only once, for the transcripts.
        before = warehouse.get(f"workspace:{table}", str) or warehouse.get("workspace", str)
        if before not in (None, here):
            for name in warehouse.tables.keys() & {table, f"shelved_{table}"}:
                warehouse.execute(
                    f"UPDATE {name} SET {', '.join(changes)} WHERE starts_with(file, $1)",
                    before,
                    here,
                )
        warehouse.put(f"workspace:{table}", str, here)


def shelve_unasked(
    warehouse: Warehouse, table: str, listed: str, is_asked: Callable[[str], bool]
) -> None:
    """Rows of an input that this run was not given take no part, until a run is given it again."""
    shelf = f"shelved_{table}"
    unlisted = unlisted_files(warehouse, table, listed)
    shelved = warehouse.column(f"SELECT DISTINCT file FROM {shelf}")
    with warehouse.transaction():
        _move(warehouse, table, shelf, [file for file in unlisted if not is_asked(file)])
        _move(warehouse, shelf, table, [file for file in shelved if is_asked(file)])


def _move(warehouse: Warehouse, source: str, target: str, files: Sequence[str]) -> None:
    if files:
        warehouse.as_view("moving", file=files)
        rows = f"FROM {source} WHERE file IN (FROM moving)"
        warehouse.execute(f"INSERT INTO {target} BY NAME {rows}; DELETE {rows}")


def unlisted_files(warehouse: Warehouse, table: str, listed: str) -> list[str]:
    return warehouse.column(f"SELECT DISTINCT file FROM {table} ANTI JOIN {listed} USING (file)")


def drop_copies(warehouse: Warehouse, table: str, kept: str, *identities: str) -> None:
    """Delete the `kept` rows that turned up elsewhere. An identity is columns that show a copy."""
    if warehouse.count(f"{table} WHERE {kept}"):
        for columns in identities:
            warehouse.execute(
                f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} "
                f"SEMI JOIN (FROM {table} WHERE NOT ({kept})) USING ({columns}) WHERE {kept})"
            )


def keep_missing(
    warehouse: Warehouse, run: Run, table: str, noun: str, gone: Mapping[str, str], *identities: str
) -> None:
    """`gone` has, for each file that could not be read, the path to name: its own or a folder's."""
    warehouse.as_view("gone", file=gone, place=gone.values())
    with warehouse.transaction():
        drop_copies(warehouse, table, "file IN (SELECT file FROM gone)", *identities)
        if accepted := newly_accepted(warehouse, run, table, MISSING_INPUT):
            warehouse.execute(
                f"DELETE FROM {table} WHERE file IN "
                "(SELECT file FROM gone WHERE list_contains(?, place))",
                accepted,
            )
        counts = warehouse.pairs(
            f"SELECT place, count(*) FROM {table} JOIN gone USING (file) GROUP BY 1 ORDER BY 1"
        )
        alerts = [missing_alert(place, plural(n, noun)) for place, n in counts.items()]
        raise_input_alerts(warehouse, table, MISSING_INPUT, alerts)


def missing_alert(place: str, rows: str) -> Alert:
    fault = "is empty or cannot be read" if os.path.exists(place) else "is missing"
    return Alert(
        kind="operational",
        check=MISSING_INPUT,
        subject={"path": place},
        message=f"{place} {fault}. The advice still uses the {rows} last read from it.",
        action=f"Bring it back, or accept the loss: `trimtab checks --accept {MISSING_INPUT}`.",
    )


def newly_accepted(warehouse: Warehouse, run: Run, table: str, check: str) -> list[str]:
    """Paths whose loss was accepted since the last call. An acceptance covers no later loss."""
    paths = [a.subject.get("path", "") for a in read_acceptances(run.state) if a.check == check]
    applied = warehouse.get(f"accepted:{check}:{table}", int) or 0
    warehouse.put(f"accepted:{check}:{table}", int, len(paths))
    return paths[applied:]


def raise_input_alerts(warehouse: Warehouse, table: str, check: str, alerts: list[Alert]) -> None:
    warehouse.put(f"input_alerts:{check}:{table}", list[Alert], alerts)


def input_alerts(warehouse: Warehouse) -> list[Alert]:
    names = warehouse.column(
        "SELECT name FROM documents WHERE starts_with(name, 'input_alerts:') ORDER BY name"
    )
    return [alert for name in names for alert in warehouse.get(name, list[Alert]) or []]
