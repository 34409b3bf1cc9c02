"""A Parquet copy of each retained table, from which a lost warehouse is made again."""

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
# A group is gathered in memory, and one of the usual size may not fit if its rows hold journals.
_FORMAT = "FORMAT parquet, ROW_GROUP_SIZE 2048"


def keep_tables(warehouse: Warehouse, folder: Path) -> None:
    """Only those that differ from their copy are written."""
    folder.mkdir(exist_ok=True)
    for name in (*(name for name, table in warehouse.tables.items() if table.retained), "format"):
        file = folder / f"{name}.parquet"
        if _checksum(warehouse, name) != _checksum_of_copy(warehouse, file):
            with replacing(file) as partial:
                warehouse.execute(f"COPY {name} TO ? ({_FORMAT})", str(partial))
                with partial.open("rb") as written:
                    os.fsync(written.fileno())


def restore_tables(warehouse: Warehouse, folder: Path) -> bool:
    """Fill a new warehouse, and say whether there was a whole copy. Migrations come after."""
    format_file = folder / "format.parquet"
    try:
        version = warehouse.value(f"FROM {_FILE}", unglobbed(format_file))
    except duckdb.Error:
        version = warehouse_version()  # Better than to lose every table for this one.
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
    if files:  # With this table it is no longer new, so it comes last.
        warehouse.execute("CREATE TABLE format AS SELECT ?::INT AS schema_version", version)
    return is_whole


def _checksum(warehouse: Warehouse, source: str, *parameters: object) -> object:
    return warehouse.value(f"SELECT sum(hash(row)) FROM {source} AS row", *parameters)


def _checksum_of_copy(warehouse: Warehouse, file: Path) -> object:
    """No copy is as good as an empty one, and a damaged one equals nothing."""
    with suppress(duckdb.Error):
        return _checksum(warehouse, _FILE, unglobbed(file)) if file.exists() else None
    return "damaged"
