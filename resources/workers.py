"""Worker processes on this machine, and Celery workers for very many transcripts."""

import multiprocessing
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

import dagster as dg
from pydantic import Field, PrivateAttr

from trimtab.core.limits import MIB
from trimtab.core.reach import absolute_path
from trimtab.core.text import plural
from trimtab.core.versions import digest
from trimtab.core.worker_pool import WorkerPool, exit_with_parent, start_safely
from trimtab.inputs.loading import shard_files
from trimtab.inputs.loading.parsers import InputFile, Parsed, parse_transcript_file, shards_of
from trimtab.inputs.workspace import Workspace
from trimtab.resources.history import run_tags
from trimtab.settings.cluster import BROKER_URL, require_cluster


class WorkersResource(dg.ConfigurableResource["WorkersResource"]):
    """One pool serves a whole run. Celery is used if `[cluster]` names a shared folder."""

    workspace: dg.ResourceDependency[Workspace]
    started: dg.ResourceDependency[WorkerPool | None]
    processes: int | None = Field(default=None, description="By default one a core, up to 8.")
    job_module: str = Field(description="The module whose `build_job` makes Celery's job.")

    _pool: WorkerPool = PrivateAttr()

    @property
    def pool(self) -> WorkerPool:
        return self._pool

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        with closing(WorkerPool(self.processes)) as own:  # An unused pool costs nothing.
            self._pool = self.started or own
            yield self

    def parse_transcripts(
        self, changed: Sequence[InputFile], warn: Callable[[str], None]
    ) -> Iterator[Parsed]:
        workspace, settings = self.workspace, self.workspace.settings.cluster
        megabytes = sum(input_file.size for input_file in changed) / MIB
        if changed and settings.shared_dir and megabytes >= settings.from_megabytes:
            require_cluster()
            shared = absolute_path(workspace.root, settings.shared_dir)
            folder = Path(shared, digest(str(workspace.state.root)))
            shutil.rmtree(folder, ignore_errors=True)
            shards = shards_of(changed, int(settings.shard_megabytes * MIB))
            shard_files.write_orders(folder, shards)
            self._await_workers(folder, settings.patience_seconds)
            if unanswered := len(shards) - _answers_in(folder):
                warn(f"Workers left {plural(unanswered, 'shard')} to be parsed here.")
            answered = set()
            for parsed in shard_files.read_answers(folder, changed):
                answered.add(parsed.input_file)
                yield parsed
            shutil.rmtree(folder, ignore_errors=True)
            changed = [input_file for input_file in changed if input_file not in answered]
        yield from self.pool.map(parse_transcript_file, shards_of(changed))

    def _await_workers(self, folder: Path, patience: float) -> None:
        """Run the Celery job until it ends, or no shard has finished for `patience` seconds.

        It runs in a child process that can be killed, since Celery waits for ever on a dead worker.
        """
        instance = self.get_resource_context().instance
        assert instance is not None
        arguments = (self.job_module, str(folder), instance.root_directory)
        process = multiprocessing.get_context("spawn").Process(target=_run_job, args=arguments)
        start_safely(process)
        answers, last_progress = 0, time.monotonic()
        while process.is_alive() and time.monotonic() - last_progress < patience:
            process.join(0.5)
            if (found := _answers_in(folder)) > answers:
                answers, last_progress = found, time.monotonic()
        process.kill()
        process.join()


def _run_job(module: str, folder: str, home: str) -> None:
    exit_with_parent()
    config = {
        "ops": {op: {"config": {"folder": folder}} for op in ("list_shards", "parse_shard")},
        "execution": {"config": {"broker": {"env": BROKER_URL}, "backend": {"env": BROKER_URL}}},
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    job = dg.build_reconstructable_job(module, "build_job", reconstructor_working_directory=folder)
    with dg.DagsterInstance.from_config(home) as instance:
        dg.execute_job(job, instance, config, tags=run_tags())


def _answers_in(folder: Path) -> int:
    return len(list(folder.glob("*.parquet")))
