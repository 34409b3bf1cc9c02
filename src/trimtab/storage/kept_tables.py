"""Keeps Parquet copies of the *retained* tables, from which a lost warehouse is restored.

A table is retained if it cannot be rebuilt from the inputs.
"""

import os
from contextlib import suppress
from pathlib import Path

import duckdb

from trimtab.storage.files import replacing
from trimtab.storage.formats import NewerStateError
from trimtab.storage.migrations import warehouse_version
from trimtab.storage.rows import unglobbed
from trimtab.storage.warehouse import Warehouse

_FILE = "read_parquet(?, hive_partitioning = false)"
# A row group is built in memory, and one of the default size may not fit if it holds journals.
_FORMAT = "FORMAT parquet, ROW_GROUP_SIZE 2048"


def keep_tables(warehouse: Warehouse, folder: Path) -> None:
    """Copy each retained table to `folder`, unless its copy there is up to date."""
    folder.mkdir(exist_ok=True)
    for name in (*(name for name, table in warehouse.tables.items() if table.retained), "format"):
        file = folder / f"{name}.parquet"
        if _checksum(warehouse, name) != _checksum_of_copy(warehouse, file):
            with replacing(file) as partial:
                warehouse.execute(f"COPY {name} TO ? ({_FORMAT})", str(partial))
                with partial.open("rb") as written:
                    os.fsync(written.fileno())


def restore_tables(warehouse: Warehouse, folder: Path) -> bool:
    """Fill a new warehouse from the copies, and return whether some exist and all could be read.

    The caller runs the migrations afterwards.
    """
    format_file = folder / "format.parquet"
    try:
        version = warehouse.value(f"FROM {_FILE}", unglobbed(format_file))
    except duckdb.Error:
        # Assume the current version, so that one unreadable file does not lose every table.
        version = warehouse_version()
    if version > warehouse_version():
        raise NewerStateError(format_file, version, warehouse_version())
    files = [file for file in folder.glob("*.parquet") if file.stem.isidentifier()]
    is_whole = bool(files)
    for file in set(files) - {format_file}:
        try:
            warehouse.execute(
                f"CREATE OR REPLACE TABLE {file.stem} AS FROM {_FILE}", unglobbed(file)
            )
        except duckdb.Error:
            is_whole = False
    if files:  # Create `format` last, since it marks the warehouse as no longer new.
        warehouse.execute("CREATE TABLE format AS SELECT ?::INT AS schema_version", version)
    return is_whole


def _checksum(warehouse: Warehouse, source: str, *parameters: object) -> object:
    return warehouse.value(f"SELECT sum(hash(row)) FROM {source} AS row", *parameters)


def _checksum_of_copy(warehouse: Warehouse, file: Path) -> object:
    """The copy's checksum. A missing copy matches an empty table, and a damaged one no table."""
    with suppress(duckdb.Error):
        return _checksum(warehouse, _FILE, unglobbed(file)) if file.exists() else None
    return "damaged"
