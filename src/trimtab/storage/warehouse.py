"""Queries and incremental writes on an open warehouse."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import duckdb
import pandas as pd

from trimtab.storage.json_values import Row, from_json, to_json
from trimtab.storage.rows import Connection, fetch_dicts, in_utc, rows_as_view
from trimtab.storage.schema import SHARED_TABLES, Table

T = TypeVar("T")

BATCH_ROWS = 2048


class Warehouse:
    """Table names and SQL fragments come from the code. Values travel only as parameters."""

    def __init__(self, connection: Connection, tables: Mapping[str, Table]) -> None:
        self.connection = connection
        self.tables = {**SHARED_TABLES, **tables}
        self._bodies: dict[str, str] = {}
        """All the documents, once one is asked for. Most do not change in a run."""

    def execute(self, query: str, *parameters: object) -> None:
        self.connection.execute(query, parameters)

    def rows(self, query: str, *parameters: object) -> list[Row]:
        return fetch_dicts(self.connection, query, *parameters)

    def pairs(self, query: str, *parameters: object) -> dict[Any, Any]:
        return dict(self.connection.execute(query, parameters).fetchall())

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.connection.execute(query, parameters).fetchall()]

    def value(self, query: str, *parameters: object) -> Any:
        return next(iter(self.column(query, *parameters)), None)

    def count(self, source: str, *parameters: object) -> int:
        return int(self.value(f"SELECT count(*) FROM {source}", *parameters))

    def as_view(self, name: str, /, **columns: Iterable[str]) -> None:
        """Show columns of text to SQL as a view."""
        series = {key: pd.Series(list(values), dtype=object) for key, values in columns.items()}
        self.connection.register(f"{name}_frame", pd.DataFrame(series))
        self.execute(
            f"CREATE OR REPLACE TEMP VIEW {name} AS SELECT COLUMNS(*)::VARCHAR FROM {name}_frame"
        )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.connection.begin()
        try:
            yield
        except BaseException:
            self._bodies.clear()
            with suppress(duckdb.Error):  # A fatal error has ended the transaction already.
                self.connection.rollback()
            raise
        self.connection.commit()

    def insert(self, table: str, rows: Sequence[object]) -> None:
        if rows:
            view = rows_as_view(self.connection, rows, self.tables[table].columns)
            self.execute(f"INSERT INTO {table} BY NAME FROM {view}")

    def replace(self, table: str, rows: Sequence[object]) -> None:
        with self.transaction():
            self.execute(f"DELETE FROM {table}")
            self.insert(table, rows)

    def mirror(self, table: str, source: str, keys: str) -> None:
        """Make a table equal to `source`, writing only the rows whose `keys` differ."""
        self.keep_only(table, source, keys)
        self.execute(f"INSERT INTO {table} BY NAME FROM {source} ANTI JOIN {table} USING ({keys})")

    def keep_only(self, table: str, source: str, keys: str) -> None:
        """Delete the rows whose `keys` are not in `source`."""
        self.execute(
            f"DELETE FROM {table} WHERE rowid IN "
            f"(SELECT rowid FROM {table} ANTI JOIN {source} USING ({keys}))"
        )

    def stream(
        self, query: str, size: int = BATCH_ROWS, **frames: pd.DataFrame
    ) -> Iterator[list[Row]]:
        """A query's rows in batches, on a connection of their own so that this one can write."""
        with in_utc(self.connection.cursor()) as reader:
            for name, frame in frames.items():
                reader.register(name, frame)
            names = [column[0] for column in reader.execute(query).description]
            while batch := reader.fetchmany(size):
                yield [dict(zip(names, row, strict=True)) for row in batch]

    def put(self, name: str, shape: type[T], value: T) -> None:
        """Keep a small result as JSON."""
        body, before = to_json(shape, value), self.body(name)
        if before is None:
            self.execute("INSERT INTO documents VALUES (?, ?)", name, body)
        elif body != before:
            self.execute("UPDATE documents SET body = ? WHERE name = ?", body, name)
        self._bodies[name] = body

    def get(self, name: str, shape: type[T]) -> T | None:
        return from_json(shape, self.body(name))

    def drop(self, name: str) -> None:
        self.execute("DELETE FROM documents WHERE name = ?", name)
        self._bodies.pop(name, None)

    def body(self, name: str) -> str | None:
        if not self._bodies:
            self._bodies = self.pairs("SELECT name, body FROM documents")
        return self._bodies.get(name)

    def forget_build(self, stage: str) -> None:
        """The stage will read its files again, and until it has, nothing is published from it."""
        self.execute("DELETE FROM files_read WHERE stage = ?", stage)
        self.execute("DELETE FROM skipped WHERE stage = ?", stage)
        self.drop(f"lineage:{stage}")
