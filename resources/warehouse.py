"""The DuckDB warehouse."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

import dagster as dg
import duckdb
from dagster_duckdb import DuckDBResource
from pydantic import PrivateAttr

from trimtab.inputs.workspace import Workspace
from trimtab.runs.lifecycle import begin_run, end_run
from trimtab.runs.status import record_failure
from trimtab.storage.opening import is_damage, mark_damaged, prepare_warehouse
from trimtab.storage.rows import Connection
from trimtab.storage.schema import Build
from trimtab.storage.warehouse import Warehouse

progress = logging.getLogger("trimtab.progress")


class WarehouseResource(DuckDBResource):
    """One connection for a whole run. Tables are migrated before the run and backed up after it."""

    workspace: dg.ResourceDependency[Workspace]

    _warehouse: Warehouse = PrivateAttr()
    _failure: tuple[str, Exception] | None = PrivateAttr(None)

    @contextmanager
    def writing(self, context: dg.AssetExecutionContext) -> Iterator[Warehouse]:
        """The warehouse, for an asset to write to.

        Afterwards, the `builds` table records which version of the code and settings it used.
        """
        name, workspace = context.asset_key.to_user_string(), self.workspace
        with self.reading(name) as warehouse:
            chosen = {
                key.to_user_string() for key in context.job_def.asset_layer.executable_asset_keys
            }
            is_whole_run = chosen >= warehouse.tables_by_asset.keys()
            if is_whole_run:
                workspace.state.last_run.unlink(missing_ok=True)
            # A user who selects only some assets, as in the UI, wants them recomputed from scratch.
            if workspace.request.force or not is_whole_run:
                warehouse.discard(name)
            build = warehouse.build = Build(name, workspace.now, context.run.run_id)
            try:
                yield warehouse
            except BaseException:
                with suppress(duckdb.Error):
                    warehouse.record(build)
                raise
            upstream = [key.to_user_string() for key in context.assets_def.dependency_keys]
            if not warehouse.outdated(upstream, workspace.version):
                build.version = workspace.version
            warehouse.record(build)

    @contextmanager
    def reading(self, step: str = "checks") -> Iterator[Warehouse]:
        """The warehouse, for a check to read.

        An error inside the block is saved in the status when the run ends, so that the next agent
        session learns of it.
        """
        progress.info(step)
        try:
            yield self._warehouse
        except dg.Failure:  # A blocking check failed, and has already recorded that.
            raise
        except Exception as error:
            self._note_damage(error)
            self._failure = self._failure or (step, error)
            raise

    @contextmanager
    def get_connection(self) -> Iterator[Connection]:
        """The run's own connection, for custom assets that the owner adds."""
        yield self._warehouse.connection

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        workspace = self.workspace
        was_damaged = prepare_warehouse(workspace.state.warehouse, workspace.now)
        with super().get_connection() as connection:
            try:
                self._warehouse = begin_run(connection, workspace, was_damaged)
                yield self
                if self._failure:
                    record_failure(workspace, *self._failure)
                end_run(self._warehouse, workspace, context.run.run_id if context.run else "")
            except duckdb.Error as error:
                self._note_damage(error)
                raise
            finally:  # The stock resource closes its connection only if nothing was raised.
                with suppress(duckdb.Error):
                    connection.close()

    def _note_damage(self, error: Exception) -> None:
        if is_damage(error):
            mark_damaged(self.workspace.state.warehouse)
