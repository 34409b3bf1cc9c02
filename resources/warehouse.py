"""The DuckDB warehouse, held by one run at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

import dagster as dg
import duckdb
from dagster_duckdb import DuckDBResource
from pydantic import PrivateAttr

from trimtab.last_run import take_inventory
from trimtab.pipeline.gate.bad_settings import reporting_bad_settings
from trimtab.pipeline.lifecycle import open_for_run
from trimtab.pipeline.locking import run_lock
from trimtab.pipeline.run import Run
from trimtab.resources.history import tag_run, tidy_history
from trimtab.resources.workspace import WorkspaceResource
from trimtab.storage.rows import Connection
from trimtab.storage.warehouse import Warehouse


class WarehouseResource(DuckDBResource):
    """One connection and one lock for a whole run, released however the run ends."""

    workspace: WorkspaceResource

    _store: Warehouse = PrivateAttr()
    _run: Run = PrivateAttr()

    @property
    def store(self) -> Warehouse:
        return self._store

    @property
    def run(self) -> Run:
        return self._run

    @contextmanager
    def get_connection(self) -> Iterator[Connection]:
        """The run's own connection, for assets that an operator adds."""
        yield self._store.connection

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        """The stock resource closes its connection only if nothing was raised."""
        with super().get_connection() as connection:
            try:
                yield connection
            finally:
                with suppress(duckdb.Error):  # A fatal error has closed it already.
                    connection.close()

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        request = self.workspace.request()
        if context.instance and context.run:
            tag_run(context.instance, context.run.run_id)
        with run_lock(request.state):
            if context.instance:
                tidy_history(context.instance, request.state.dagster_home)
            with reporting_bad_settings(request):
                self._run = Run.begin(request, take_inventory(request))
            with open_for_run(self._run, self._connect) as self._store:
                yield self
