"""Queries and incremental writes on the warehouse, which is Trimtab's DuckDB database."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import duckdb
import pandas as pd
from pydantic_core import to_jsonable_python

from trimtab.core.errors import TrimtabError
from trimtab.storage.json_values import Row, as_type
from trimtab.storage.rows import Connection, fetch_dicts, in_utc, select_rows
from trimtab.storage.schema import HASH, SHARED_TABLES, TEXT, Build, Table

T = TypeVar("T")

BATCH_ROWS = 2048


class Warehouse:
    """An open warehouse. SQL text must come from the code, and values only from parameters."""

    build: Build
    """Set while an asset is being computed."""

    def __init__(
        self, connection: Connection, tables_by_asset: Mapping[str, Mapping[str, Table]]
    ) -> None:
        self.connection = connection
        self.tables_by_asset = tables_by_asset
        self.tables = dict(ChainMap(SHARED_TABLES, *map(dict, tables_by_asset.values())))
        self.cache: dict[str, Any] = {}
        """Results of slow queries. Code that changes the underlying tables must clear it."""
        self._in_transaction = False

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
        """Expose columns of strings to SQL as a temporary view."""
        series = {key: pd.Series(list(values), dtype=object) for key, values in columns.items()}
        self.connection.register(f"{name}_frame", pd.DataFrame(series))
        self.execute(
            f"CREATE OR REPLACE TEMP VIEW {name} AS SELECT COLUMNS(*)::VARCHAR FROM {name}_frame"
        )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Run the block in a transaction. A nested call joins the outer transaction."""
        if self._in_transaction:
            yield
            return
        self.connection.begin()
        self._in_transaction = True
        try:
            yield
        except BaseException:
            with suppress(duckdb.Error):  # A fatal error has ended the transaction already.
                self.connection.rollback()
            raise
        finally:
            self._in_transaction = False
        self.connection.commit()

    def insert(self, table: str, rows: Sequence[object]) -> None:
        if rows:
            query, documents = select_rows(rows, self.tables[table].columns)
            self.execute(f"INSERT INTO {table} BY NAME {query}", documents)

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

    def store(self, table: str, items: Iterable[object]) -> None:
        """Replace the rows of a table that `list_of` declared."""
        rows = enumerate(map(to_jsonable_python, items))
        self.replace(table, [row | {"position": position} for position, row in rows])

    def load(self, table: str, row_type: type[T]) -> list[T]:
        rows = self.rows(f"SELECT * EXCLUDE (position) FROM {table} ORDER BY position")
        return [as_type(row_type, row) for row in rows]

    def load_one(self, table: str, row_type: type[T]) -> T:
        if not (rows := self.load(table, row_type)):
            raise TrimtabError(f"The table `{table}` is empty. Materialise the assets upstream.")
        return rows[0]

    @property
    def made_from(self) -> str | None:
        """A digest of the current asset's inputs at its last build, used to skip needless work."""
        return cast(
            str | None,
            self.value("SELECT made_from FROM watermarks WHERE asset = ?", self.build.asset),
        )

    @made_from.setter
    def made_from(self, digest: str) -> None:
        self.execute("DELETE FROM watermarks WHERE asset = ?", self.build.asset)
        self.execute("INSERT INTO watermarks VALUES (?, ?)", self.build.asset, digest)

    def builds(self) -> dict[str, Build]:
        """Each asset's latest build, in the order that the assets are declared."""
        stored = {row["asset"]: as_type(Build, row) for row in self.rows("FROM builds")}
        return {asset: stored[asset] for asset in self.tables_by_asset if asset in stored}

    def outdated(self, assets: Iterable[str], version: str) -> list[str]:
        """The assets that have no complete build with this version of the code and settings."""
        live = self.column("SELECT asset FROM builds WHERE version = ?", version)
        return [asset for asset in assets if asset not in live]

    def checksum(self, asset: str) -> str:
        """A checksum of the asset's tables, for Dagster's UI only, so `hash()` is stable enough."""
        sums = []
        for name, table in self.tables_by_asset[asset].items():
            # Where rows carry a hash of their text, hashing the text again would only cost time.
            has_hash = HASH in table.columns.values()
            hashed = (
                f'"{c}"' for c, kind in table.columns.items() if not (has_hash and TEXT in kind)
            )
            sums.append(f"(SELECT sum(hash({', '.join(hashed)})) FROM {name})")
        return str(self.rows(f"SELECT {', '.join(sums)}"))

    def record(self, build: Build) -> None:
        with self.transaction():
            self.execute("DELETE FROM builds WHERE asset = ?", build.asset)
            self.insert("builds", [to_jsonable_python(build)])

    def discard(self, asset: str) -> None:
        """Delete the asset's rebuildable rows. Nothing is published until it is built again."""
        for name in ("builds", "files_read", "skipped", "watermarks"):
            self.execute(f"DELETE FROM {name} WHERE asset = ?", asset)
        for name, table in self.tables_by_asset[asset].items():
            if not table.retained:
                self.execute(f"DELETE FROM {name}")
