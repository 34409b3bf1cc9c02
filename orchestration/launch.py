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

from trimtab.assets.failures import HELD
from trimtab.core.errors import TrimtabError
from trimtab.last_run import Request
from trimtab.orchestration.definitions import build_definitions
from trimtab.orchestration.instance import open_instance
from trimtab.pipeline.locking import require_space, run_lock
from trimtab.resources.history import live_runs, run_tags
from trimtab.settings.cluster import BROKER_URL, require_cluster
from trimtab.storage.opening import examine_warehouse, is_marked_damaged

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_prepared: dict[str, dg.JobDefinition] = {}


def warm_up(request: Request) -> None:
    """Build the job once, for a process that will run it many times."""
    _prepared[request.digest()] = _job(request)


def run_job(request: Request) -> None:
    """Returns when the run has published or is held. Any other end raises."""
    _heed_interrupts()
    with run_lock(request.state), _history_errors(request):
        examine_warehouse(request.state.warehouse)
        job = _prepared.get(request.digest()) or _job(request)
        with open_instance(request.state) as instance:
            execute = partial(
                job.execute_in_process, _QUIET, instance, raise_on_error=False, tags=run_tags()
            )
            result = execute()
            if is_marked_damaged(request.state.warehouse):
                result = execute()
    if not result.success and not _was_held(result):
        require_space(request.state)
        raise TrimtabError(f"The run failed, and the last good files stay. {_cause(result)}")


def serve(request: Request, port: int) -> NoReturn:
    """Become `dagster dev`, so that signals reach it and nothing is left behind."""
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
    command = [*python, "-m", "dagster", "dev", "-m", "trimtab.orchestration.definitions"]
    options = ["--host", "127.0.0.1", "--port", str(port), "--log-level", "warning"]
    _heed_interrupts()
    sys.stdout.flush()
    os.execve(
        sys.executable, [*command, *options, "--code-server-log-level", "warning"], environment
    )


def work(concurrency: int | None) -> None:
    """Become a Celery worker."""
    require_cluster()

    from dagster_celery.make_app import make_app
    from dagster_celery.tasks import create_task

    broker = os.environ[BROKER_URL]
    app = make_app({"broker": broker, "backend": broker})
    # A worker that dies then takes just one shard with it.
    app.conf.worker_prefetch_multiplier = 1
    create_task(app, acks_late=True)
    size = [f"--concurrency={concurrency}"] if concurrency else []
    app.worker_main(["worker", "--loglevel=INFO", f"--hostname=trimtab-{os.getpid()}@%h", *size])


def _job(request: Request) -> dg.JobDefinition:
    return build_definitions(request).resolve_job_def("refresh")


def _heed_interrupts() -> None:
    """A shell starts `trimtab … &` with SIGINT ignored, and Dagster would ignore SIGTERM too."""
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


def _was_held(result: dg.ExecuteInProcessResult) -> bool:
    """By an asset check, or by one that the gate makes itself."""
    checks = result.get_asset_check_evaluations()
    failures = (e.step_failure_data.user_failure_data for e in result.get_step_failure_events())
    return any(failure and HELD in failure.metadata for failure in failures) or any(
        not check.passed and check.severity == dg.AssetCheckSeverity.ERROR for check in checks
    )


def _cause(result: dg.ExecuteInProcessResult) -> str:
    for event in result.all_events:
        if error := getattr(event.event_specific_data, "error", None):
            while error.cause and error.cls_name.startswith("Dagster"):
                error = error.cause
            if error.cls_name == dg.DagsterExecutionInterruptedError.__name__:
                return "It was interrupted, and the next run takes over."
            return f"In {event.step_key or 'starting'}: {error.message.strip()}"
    return "See the run in `trimtab up`."
