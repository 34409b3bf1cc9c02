"""All code that uses Dagster's private modules. Check it whenever Dagster is upgraded."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import dagster as dg
import sqlalchemy
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteJobOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.storage.event_log import SqliteEventLogStorage

OPEN_SHARDS = 8
BUSY_SECONDS = 30


def execute_as_part_of(
    location: str,
    job: dg.JobDefinition,
    instance: dg.DagsterInstance,
    run_config: dict[str, Any],
    tags: dict[str, str],
) -> dg.JobExecutionResult:
    """Like `execute_in_process`, but the UI lists the run under its job and can re-execute it."""
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(location), "__repository__")
    origin = RemoteJobOrigin(repository, job.name)
    run = instance.create_run_for_job(
        job, run_config=run_config, tags=tags, remote_job_origin=origin
    )
    return execute_run(InMemoryJob(job), run, instance)


class PooledEventLog(SqliteEventLogStorage):
    """Dagster's SQLite event log, with its connections kept open.

    The stock class builds an engine, compiles its SQL and checkpoints the file for every event,
    which is most of a short run.
    """

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        self._tables: set[str] = set()
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def store_event(self, event: dg.EventLogEntry) -> None:
        """Store an event, unless it only says that an asset check is planned.

        If a run stops before a planned check has run, the UI would show that check as failed.
        """
        if event.dagster_event_type != dg.DagsterEventType.ASSET_CHECK_EVALUATION_PLANNED:
            super().store_event(event)

    def has_table(self, table_name: str) -> bool:
        """Whether the table exists. A yes is cached, because tables are never dropped.

        Dagster asks this for most events, and opens a new connection each time.
        """
        if table_name not in self._tables and super().has_table(table_name):
            self._tables.add(table_name)
        return table_name in self._tables

    def dispose(self) -> None:
        super().dispose()
        with self._db_lock:
            self._close_all_but(0)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock:
            engine = self._engines.pop(shard, None) or _engine(self.conn_string_for_shard(shard))
            self._engines[shard] = engine  # The most recently used comes last.
            self._close_all_but(OPEN_SHARDS)
            if shard not in self._initialized_dbs:
                self._initdb(engine)
                self._initialized_dbs.add(shard)
            with engine.begin() as connection:
                yield connection

    def _close_all_but(self, count: int) -> None:
        """Close all but the `count` most recently used databases.

        Each run's write-ahead log takes megabytes, and is removed only when its database closes.
        """
        while len(self._engines) > count:
            self._engines.pop(next(iter(self._engines))).dispose()


def _engine(url: str) -> sqlalchemy.Engine:
    engine = sqlalchemy.create_engine(url, connect_args={"timeout": BUSY_SECONDS})

    @sqlalchemy.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # In WAL mode, a power cut may then lose the last events but cannot corrupt the file.
        connection.execute("PRAGMA synchronous = NORMAL")
        # A process that exits without closing leaves its log behind, so keep that small.
        connection.execute("PRAGMA wal_autocheckpoint = 200")

    return engine
