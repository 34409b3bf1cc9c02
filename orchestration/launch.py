"""Runs the job in this process, or hands this process over to the Dagster daemon and UI."""

import json
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import NoReturn

import dagster as dg
from sqlalchemy.exc import DatabaseError

from trimtab.core.errors import TrimtabError
from trimtab.core.worker_pool import WorkerPool
from trimtab.orchestration import definitions
from trimtab.orchestration.instance import open_instance
from trimtab.orchestration.internals import execute_as_part_of
from trimtab.request import Request
from trimtab.resources.history import live_runs, run_tags
from trimtab.runs.locks import require_space, run_lock
from trimtab.settings.cluster import BROKER_URL, require_cluster
from trimtab.storage.opening import examine_warehouse, is_marked_damaged

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_LOCATION = definitions.__name__
"""The name that `dagster dev -m` gives to the code location."""
_HOLDS = ("DagsterAssetCheckFailedError", "Failure")


def run_job(request: Request, workers: WorkerPool | None = None) -> None:
    """Run the `refresh` job. Raises unless it publishes or is stopped by a blocking check."""
    _heed_interrupts()
    with run_lock(request.state), _history_errors(request):
        examine_warehouse(request.state.warehouse)
        job = definitions.build_definitions(request, workers).resolve_job_def("refresh")
        with open_instance(request.state) as instance:
            execute = partial(execute_as_part_of, _LOCATION, job, instance, _QUIET, run_tags())
            result = execute()
            if is_marked_damaged(request.state.warehouse):
                result = execute()
    if cause := _cause_of_failure(result):
        require_space(request.state)
        raise TrimtabError(f"The run failed, and the last good files stay. {cause}")


def serve(request: Request, port: int) -> NoReturn:
    """Replace this process with `dagster dev`, so signals reach it and no process is orphaned."""
    state = request.state
    with run_lock(state), _history_errors(request):
        examine_warehouse(state.warehouse)
        with open_instance(state) as instance:
            live_runs(instance, allowance=timedelta(0))
    environment = os.environ | {
        "DAGSTER_HOME": str(state.dagster_home),
        "TRIMTAB_WORKSPACE": str(request.workspace),
        "TRIMTAB_STATE_DIR": str(state.root),
        "TRIMTAB_RUN_INPUTS": json.dumps(request.inputs),
    }
    # Dagster loads `.env` and modules from its working folder, which must not be the agent's.
    shutil.rmtree(empty := state.dagster_home / "empty", ignore_errors=True)
    empty.mkdir()
    os.chdir(empty)
    # Dagster advises `dg dev`, which needs a project folder that an installed package lacks.
    python = [sys.executable, "-W", "ignore:Function `dev_command` is superseded"]
    command = [*python, "-m", "dagster", "dev", "-m", _LOCATION]
    options = ["--host", "127.0.0.1", "--port", str(port), "--log-level", "warning"]
    _heed_interrupts()
    sys.stdout.flush()
    os.execve(
        sys.executable, [*command, *options, "--code-server-log-level", "warning"], environment
    )


def work(concurrency: int | None) -> None:
    """Run this process as a Celery worker."""
    require_cluster()

    from dagster_celery.make_app import make_app
    from dagster_celery.tasks import create_task

    broker = os.environ[BROKER_URL]
    app = make_app({"broker": broker, "backend": broker})
    # Fetch one shard at a time, so that a worker that dies loses only that one.
    app.conf.worker_prefetch_multiplier = 1
    create_task(app, acks_late=True)
    size = [f"--concurrency={concurrency}"] if concurrency else []
    app.worker_main(["worker", "--loglevel=INFO", f"--hostname=trimtab-{os.getpid()}@%h", *size])


def _heed_interrupts() -> None:
    """Restore Python's SIGINT handler if the signal is being ignored.

    A shell starts `trimtab … &` with SIGINT ignored, and Dagster would then ignore SIGTERM too.
    """
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def _history_errors(request: Request) -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        require_space(request.state)  # SQLite may report a full disk only as an I/O error.
        raise TrimtabError(
            f"Dagster's storage failed: {error.orig}. The last good files stay. If it is damaged, "
            f"delete {request.state.dagster_home}: it holds only the history of runs."
        ) from error


def _cause_of_failure(result: dg.JobExecutionResult) -> str | None:
    """Why the run failed, or None if it published or was stopped by a blocking check.

    Every event is examined, because a resource can still fail after the run has succeeded.
    """
    is_held = False
    for event in result.all_events:
        if error := getattr(event.event_specific_data, "error", None):
            if error.cls_name in _HOLDS:
                is_held = True
                continue
            while error.cause and error.cls_name.startswith("Dagster"):
                error = error.cause
            if error.cls_name == dg.DagsterExecutionInterruptedError.__name__:
                return "It was interrupted, and the next run takes over."
            return f"In {event.step_key or 'the warehouse'}: {error.message.strip()}"
    return None if result.success or is_held else "See the run in `trimtab up`."
