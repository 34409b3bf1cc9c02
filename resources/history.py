"""Maintains Dagster's run history: marks killed runs as failed, and deletes old runs."""

import os
import shutil
import socket
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg
import psutil

RUNS_KEPT = 100
PRUNED_AT_ONCE = 25
START_UP_ALLOWANCE = timedelta(minutes=2)
PROJECT_TAG = "trimtab"
PROCESS_TAG = "trimtab/process"
_TAGGED_RUN = "trimtab/run"

_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def tag_run(instance: dg.DagsterInstance, run_id: str) -> None:
    if instance.has_run(run_id):
        instance.add_run_tags(run_id, run_tags() | {_TAGGED_RUN: run_id})


def run_tags() -> dict[str, str]:
    return {PROJECT_TAG: "true", PROCESS_TAG: f"{socket.gethostname()}:{os.getpid()}"}


def live_runs(instance: dg.DagsterInstance, allowance: timedelta = START_UP_ALLOWANCE) -> int:
    """Count the runs in progress. A run whose process is gone is marked as failed instead."""
    live = 0
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)):
        run = record.dagster_run
        # A re-executed run inherits its parent's tags, which name a process that has ended.
        is_inherited = run.parent_run_id and run.tags.get(_TAGGED_RUN) != run.run_id
        if (process := run.tags.get(PROCESS_TAG)) and not is_inherited:
            alive = _is_alive(process)
        elif run.job_name == "refresh" and run.status == dg.DagsterRunStatus.QUEUED:
            alive = True
        elif run.job_name == "refresh":
            alive = datetime.now(UTC) - record.create_timestamp < allowance
        else:
            continue  # In a shared instance, it may be another project's.
        if alive:
            live += 1
        else:
            instance.report_run_failed(run, "Its process was killed. The next run takes over.")
    return live


def tidy_history(instance: dg.DagsterInstance, home: Path) -> None:
    """Delete old runs, but only in Trimtab's own instance: another may hold other projects."""
    if instance.is_ephemeral or Path(instance.root_directory).resolve() != home:
        return
    live_runs(instance)
    ours = dg.RunsFilter(tags={PROJECT_TAG: "true"})
    if instance.get_runs_count(ours) < RUNS_KEPT + PRUNED_AT_ONCE:
        return
    expired = [run.run_id for run in instance.get_runs(ours)[RUNS_KEPT:]]
    for run_id in expired:
        instance.delete_run(run_id)
        # Deleting a run leaves its files behind.
        for file in home.glob(f"history/runs/{run_id}.db*"):
            file.unlink(missing_ok=True)
        shutil.rmtree(home / "storage" / run_id, ignore_errors=True)
    _compact(home / "history" / "runs" / "index.db", expired)


def _compact(index: Path, expired: list[str]) -> None:
    """Delete the expired runs' check results with SQL, since Dagster has no call for that."""
    if not index.exists():
        return
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(index)) as database:
        with database:
            database.executemany(
                "DELETE FROM asset_check_executions WHERE run_id = ?", [(run,) for run in expired]
            )
        database.execute("VACUUM")


def _is_alive(process: str) -> bool:
    host, _, pid = process.rpartition(":")
    if host != socket.gethostname():
        # Only one machine writes the warehouse, so another host must be an earlier container.
        return False
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
