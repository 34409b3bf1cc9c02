"""Opens the warehouse: creates it, refuses a newer one, and sets a damaged one aside."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import duckdb

from trimtab.errors import TrimtabError
from trimtab.state import FORMAT_VERSION, NewerStateError
from trimtab.warehouse.rows import CONNECTION_CONFIG, Connection, in_utc

# Past this DuckDB spills to disk, which keeps a large first run within bounds.
_CONFIG = {**CONNECTION_CONFIG, "memory_limit": "640MB", "preserve_insertion_order": False}
_DAMAGE = re.compile(
    r"corrupt|checksum|not a valid DuckDB|could not read (?:enough|all) bytes|replaying WAL"
    r"|serialization error|failed to deserialize",
    re.IGNORECASE,
)
_NEWER_ENGINE = re.compile(r"version number|storage version|newer version", re.IGNORECASE)


def is_damage(error: BaseException) -> bool:
    return isinstance(error, duckdb.Error) and bool(_DAMAGE.search(str(error)))


@contextmanager
def connect(path: Path, now: datetime) -> Iterator[Connection]:
    """The caller holds the run lock."""
    if _damage_mark(path).exists():
        _set_aside(path, now)
    try:
        connection = _connect(path)
    except duckdb.Error as error:
        if not is_damage(error):
            raise _explained(path, error) from error
        _set_aside(path, now)
        connection = _connect(path)
    try:
        yield connection
    finally:
        with suppress(duckdb.Error):
            connection.close()


def refuse_newer_warehouse(path: Path) -> None:
    if not path.exists():
        return
    try:
        with duckdb.connect(path, read_only=True, config=CONNECTION_CONFIG) as connection:
            _check_version(connection, path)
    except duckdb.Error as error:
        if not is_damage(error):
            raise _explained(path, error) from error


def mark_damaged(path: Path) -> None:
    """For damage that shows only in mid-run: the next run starts on a new warehouse."""
    _damage_mark(path).touch()


def is_marked_damaged(path: Path) -> bool:
    return _damage_mark(path).exists()


def _connect(path: Path) -> Connection:
    connection = in_utc(duckdb.connect(path, config=_CONFIG))
    try:
        if not _check_version(connection, path):
            connection.execute(
                "CREATE OR REPLACE TABLE format AS SELECT ?::INT AS schema_version",
                [FORMAT_VERSION],
            )
    except BaseException:
        connection.close()
        raise
    return connection


def _check_version(connection: Connection, path: Path) -> bool:
    try:
        [(version,)] = connection.execute("SELECT max(schema_version) FROM format").fetchall()
    except duckdb.CatalogException:
        return False
    if version > FORMAT_VERSION:
        raise NewerStateError(path, version)
    return True


def _explained(path: Path, error: duckdb.Error) -> TrimtabError:
    if _NEWER_ENGINE.search(str(error)):
        return TrimtabError(f"{path} was written by a newer DuckDB, and was left untouched.")
    if "lock" in str(error).lower():
        return TrimtabError(
            f"Another program has {path} open. Close it; query sessions.parquet instead."
        )
    return TrimtabError(f"{path} cannot be opened: {error}")


def _set_aside(path: Path, now: datetime) -> None:
    for file in (path.with_name(f"{path.name}.wal"), path):
        if file.exists():
            file.replace(file.with_name(f"damaged-{now:%Y%m%dT%H%M%S}-{file.name}"))
    _damage_mark(path).unlink(missing_ok=True)


def _damage_mark(path: Path) -> Path:
    return path.with_name(f"{path.name}.is-damaged")
