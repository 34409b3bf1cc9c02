"""A Parquet copy of each retained table, from which a lost warehouse is made again."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import duckdb

from trimtab.storage.formats import NewerStateError
from trimtab.storage.migrations import warehouse_version
from trimtab.storage.rows import unglobbed
from trimtab.storage.warehouse import Warehouse

_FILE = "read_parquet(?, hive_partitioning = false)"
# A warehouse with `documents` counts as whole, so that table comes last.
_LAST = ("format", "documents")


def keep_tables(warehouse: Warehouse, names: Iterable[str], folder: Path) -> None:
    """Only those that differ from their copy are written."""
    folder.mkdir(exist_ok=True)
    for name in (*names, *_LAST):
        file, partial = folder / f"{name}.parquet", folder / f".{name}.partial"
        if _checksum(warehouse, name) != _checksum_of_copy(warehouse, file):
            warehouse.execute(f"COPY {name} TO ? (FORMAT parquet)", str(partial))
            with partial.open("rb") as written:
                os.fsync(written.fileno())
            partial.replace(file)


def restore_tables(warehouse: Warehouse, folder: Path) -> bool:
    """Fill a new warehouse, and say whether there was a whole copy. Migrations come after."""
    names = sorted({file.stem for file in folder.glob("*.parquet")}.difference(_LAST))
    is_whole = True
    for name in filter(str.isidentifier, (*names, *_LAST)):
        file = folder / f"{name}.parquet"
        try:
            warehouse.execute(f"CREATE OR REPLACE TABLE {name} AS FROM {_FILE}", unglobbed(file))
        except duckdb.Error:
            if name in _LAST:
                return False
            is_whole = False
        if name == "format" and (version := warehouse.value("FROM format")) > warehouse_version():
            raise NewerStateError(file, version, warehouse_version())
    return is_whole


def _checksum(warehouse: Warehouse, source: str, *parameters: object) -> object:
    return warehouse.value(f"SELECT sum(hash(row)) FROM {source} AS row", *parameters)


def _checksum_of_copy(warehouse: Warehouse, file: Path) -> object:
    """No copy is as good as an empty one, and a damaged one equals nothing."""
    with suppress(duckdb.Error):
        return _checksum(warehouse, _FILE, unglobbed(file)) if file.exists() else None
    return "damaged"
