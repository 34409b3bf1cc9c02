"""Dagster's SQLite event log, with its connections kept open.

The stock class builds an engine, compiles its SQL and checkpoints the file for every event, which
is most of a short run. Dagster offers no setting for that, so this is the one use of its internals.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Self

import sqlalchemy
from dagster._core.storage.event_log import SqliteEventLogStorage

OPEN_SHARDS = 8
BUSY_SECONDS = 30


class PooledEventLog(SqliteEventLogStorage):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock:
            engine = _engine(self, shard)
            if shard not in self._initialized_dbs:
                self._initdb(engine)
                self._initialized_dbs.add(shard)
            with engine.begin() as connection:
                yield connection


@lru_cache(OPEN_SHARDS)
def _engine(log: PooledEventLog, shard: str) -> sqlalchemy.Engine:
    url = log.conn_string_for_shard(shard)
    engine = sqlalchemy.create_engine(url, connect_args={"timeout": BUSY_SECONDS})

    @sqlalchemy.event.listens_for(engine, "connect")
    def sync_at_checkpoints(connection: Any, _: object) -> None:
        # In WAL mode a power cut can then cost the last events, but never the file.
        connection.execute("PRAGMA synchronous = NORMAL")

    return engine
