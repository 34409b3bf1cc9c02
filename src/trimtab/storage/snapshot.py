"""The snapshot, `sessions.parquet`: a copy of every session that can be read during a run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from trimtab.core.errors import TrimtabError, UsageError
from trimtab.core.session import DURATION_BUCKETS, Session
from trimtab.storage.files import replacing
from trimtab.storage.formats import NewerStateError
from trimtab.storage.rows import (
    CONNECTION_CONFIG,
    Connection,
    column_defaults,
    columns_of,
    fetch_dicts,
    in_utc,
    unglobbed,
)

SNAPSHOT_VERSION = 1
"""Adding a column needs no new version: an older snapshot is read with that column's default."""
SESSION_COLUMNS = columns_of(Session)
DURATION_BUCKET_SQL = "CASE {} END".format(
    " ".join(
        f"WHEN duration_seconds < {top or 1e308} THEN '{name}'"
        for name, top in DURATION_BUCKETS.items()
    )
)
_GROUP_ROWS = 16_384  # Quicker to write than the default, and lets groups be read in parallel.
_TUPLE_FIELDS = [name for name, kind in SESSION_COLUMNS.items() if kind.endswith("[]")]
_FIELDS = ", ".join(f'"{name}"' for name in SESSION_COLUMNS)


def export_snapshot(connection: Connection, table: str, path: Path) -> None:
    with replacing(path) as partial:
        connection.execute(
            f"COPY (SELECT {_FIELDS} FROM {table}) TO ? "
            f"(FORMAT parquet, ROW_GROUP_SIZE {_GROUP_ROWS}, "
            f"KV_METADATA {{schema_version: '{SNAPSHOT_VERSION}'}})",
            [str(partial)],
        )


@contextmanager
def open_snapshot(path: Path) -> Iterator[Connection]:
    """A private connection with a `sessions` view: Session's fields, and `duration_bucket`.

    It shows the file as it was when opened, however often a run replaces it meanwhile.
    """
    if not path.exists():
        raise TrimtabError(f"No run has left sessions in {path.parent} yet. Run `trimtab run`.")
    with path.open("rb") as file, in_utc(duckdb.connect(config=CONNECTION_CONFIG)) as connection:
        # Read through the open descriptor. DuckDB reopens a path several times in one query, and
        # could mix bytes from the old and new files.
        pinned = f"/dev/fd/{file.fileno()}"
        if not os.path.exists(pinned):  # As on Windows, where an open file cannot be replaced.
            pinned = unglobbed(path)
        try:
            _show_sessions(connection, pinned, path)
            yield connection
        except duckdb.Error as error:
            if _is_readable(pinned):
                raise
            raise TrimtabError(f"{path} is damaged. Run `trimtab run --force`.") from error


def _show_sessions(connection: Connection, pinned: str, path: Path) -> None:
    versions = connection.execute(
        "SELECT decode(value)::INT FROM parquet_kv_metadata(?) WHERE key = 'schema_version'",
        [pinned],
    ).fetchall()
    if versions and versions[0][0] > SNAPSHOT_VERSION:
        raise NewerStateError(path, versions[0][0], SNAPSHOT_VERSION)
    source = f"read_parquet({duckdb.ConstantExpression(pinned)}, hive_partitioning = false)"
    stored, defaults = connection.sql(f"FROM {source}").columns, column_defaults(Session)
    columns = ["*", *(f'{sql} AS "{name}"' for name, sql in defaults.items() if name not in stored)]
    connection.execute(
        f"CREATE VIEW sessions AS SELECT {', '.join(columns)}, "
        f"{DURATION_BUCKET_SQL} AS duration_bucket FROM {source}"
    )


def _is_readable(pinned: str) -> bool:
    try:
        with duckdb.connect(config=CONNECTION_CONFIG) as connection:
            connection.execute("SELECT max(hash(row)) FROM read_parquet(?) AS row", [pinned])
    except duckdb.Error:
        return False
    return True


def find_session(connection: Connection, name: str) -> Session:
    """Find a session by its id or path, or by a part of either that no other session has."""
    name = name.removeprefix("…")
    tests = (
        "id = $1",
        "$1 IN (journal_path, transcript_path)",
        "starts_with(id, $1)",
        "contains(id, $1) OR contains(journal_path, $1) OR contains(transcript_path, $1)",
    )
    for test in tests:
        found = select_sessions(connection, f"sessions WHERE {test} ORDER BY id LIMIT 4", name)
        if len(found) == 1:
            return found[0]
        if found:
            raise UsageError(f"{name!r} could be any of {', '.join(s.id for s in found)}")
    raise TrimtabError(f"No session is called {name!r}. `trimtab sessions` lists them.")


def select_sessions(connection: Connection, source: str, *parameters: object) -> list[Session]:
    """Sessions from `source`, the SQL that follows FROM, such as `sessions WHERE id = ?`."""
    rows = fetch_dicts(connection, f"SELECT {_FIELDS} FROM {source}", *parameters)
    for row in rows:
        row.update((name, tuple(row[name])) for name in _TUPLE_FIELDS)
    return [Session(**row) for row in rows]
