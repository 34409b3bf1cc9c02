"""Celery workers, for more transcripts than one machine should parse."""

import multiprocessing
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import dagster as dg
from pydantic import Field

from trimtab.core.limits import MIB
from trimtab.core.reach import absolute_path
from trimtab.core.text import plural
from trimtab.core.versions import digest
from trimtab.pipeline import shard_files
from trimtab.pipeline.parsers import Job, Parsed, Parser
from trimtab.pipeline.pool import exit_with_parent, start_safely
from trimtab.pipeline.run import Run
from trimtab.pipeline.workers import parse_all, shards_of
from trimtab.resources.history import run_tags
from trimtab.settings.cluster import BROKER_URL, require_cluster


class ClusterResource(dg.ConfigurableResource[None]):
    """Parses on workers if `[cluster]` names a shared folder, and otherwise on this machine."""

    job_module: str = Field(description="The module whose `build_job` makes the workers' job.")

    def parse(self, parser: Parser, jobs: Sequence[Job], run: Run) -> Iterator[Parsed]:
        settings = run.settings.cluster
        megabytes = sum(job.size for job in jobs) / MIB
        if jobs and settings.shared_dir and megabytes >= settings.from_megabytes:
            require_cluster()
            folder = Path(
                absolute_path(run.workspace, settings.shared_dir), digest(str(run.state.root))
            )
            shutil.rmtree(folder, ignore_errors=True)
            shards = shards_of(jobs, int(settings.shard_megabytes * MIB))
            shard_files.write_orders(folder, shards)
            self._await_workers(folder, settings.patience_seconds)
            if unanswered := len(shards) - _answers_in(folder):
                run.warnings.append(
                    f"Workers left {plural(unanswered, 'shard')} to be parsed here."
                )
            answered = set()
            for parsed in shard_files.read_answers(folder, jobs):
                answered.add(parsed.job)
                yield parsed
            shutil.rmtree(folder, ignore_errors=True)
            jobs = [job for job in jobs if job not in answered]
        yield from parse_all(parser, jobs)

    def _await_workers(self, folder: Path, patience: float) -> None:
        """In a process of its own, since Celery would wait for ever on a worker that died."""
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
