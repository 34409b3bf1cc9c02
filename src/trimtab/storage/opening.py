"""Checks the warehouse before it is opened: refuses a newer version, and moves a damaged file."""

import re
from datetime import datetime
from pathlib import Path

import duckdb

from trimtab.core.errors import TrimtabError
from trimtab.storage.formats import NewerStateError
from trimtab.storage.migrations import warehouse_version
from trimtab.storage.rows import CONNECTION_CONFIG

# Past this DuckDB spills to disk, which keeps a large first run within bounds.
WAREHOUSE_CONFIG = {**CONNECTION_CONFIG, "memory_limit": "640MB", "preserve_insertion_order": False}
_DAMAGE = re.compile(
    r"corrupt|checksum|not a valid DuckDB|could not read (?:enough|all) bytes|replaying WAL"
    r"|serialization error|failed to deserialize",
    re.IGNORECASE,
)
_NEWER_ENGINE = re.compile(r"version number|storage version|newer version", re.IGNORECASE)


def is_damage(error: BaseException) -> bool:
    return isinstance(error, duckdb.Error) and bool(_DAMAGE.search(str(error)))


def prepare_warehouse(path: Path, now: datetime) -> bool:
    """Rename the warehouse if it is damaged, and return whether it was. Needs the run lock."""
    if is_damaged := is_marked_damaged(path) or not examine_warehouse(path):
        _set_aside(path, now)
    return is_damaged


def examine_warehouse(path: Path) -> bool:
    """Return False if the warehouse is damaged. Raises if it is newer or in use. Never writes."""
    if not path.exists():
        return True
    try:
        with duckdb.connect(path, read_only=True, config=CONNECTION_CONFIG) as connection:
            [(version,)] = connection.execute("SELECT max(schema_version) FROM format").fetchall()
    except duckdb.CatalogException:  # A first run was killed before it made any table.
        return True
    except duckdb.Error as error:
        if is_damage(error):
            return False
        raise _explained(path, error) from error
    if version > warehouse_version():
        raise NewerStateError(path, version, warehouse_version())
    return True


def mark_damaged(path: Path) -> None:
    """Note damage that was found during a run, so that the next run starts a new warehouse."""
    _damage_mark(path).touch()


def is_marked_damaged(path: Path) -> bool:
    return _damage_mark(path).exists()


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
