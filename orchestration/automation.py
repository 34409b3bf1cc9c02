"""When the pipeline runs by itself."""

import json
import time
from datetime import UTC, datetime, timedelta

import dagster as dg

from trimtab.core.errors import UsageError
from trimtab.last_run import Check, Request, check_for_work
from trimtab.orchestration.jobs import refresh
from trimtab.pipeline.refresher import ask_for_refresh, has_refresher
from trimtab.pipeline.run import Run
from trimtab.resources.history import live_runs
from trimtab.resources.workspace import WorkspaceResource

FIRST_RETRY = timedelta(seconds=15)
LONGEST_RETRY = timedelta(hours=1)
WATCH_SECONDS = 3.5
"""The daemon ticks every five seconds at best, so a tick that finds nothing looks again."""
SHORTEST_PAUSE_SECONDS = 0.5
PAUSE_PER_LOOK = 20
"""A long history is slow to list, and is looked at that much less often."""


@dg.sensor(job=refresh, minimum_interval_seconds=1, default_status=dg.DefaultSensorStatus.RUNNING)
def input_sensor(
    context: dg.SensorEvaluationContext, workspace: WorkspaceResource
) -> dg.RunRequest | dg.SkipReason:
    """Runs when an input or a setting changes, or when a transcript has settled."""
    # A burst of changes during a run becomes the one run after it.
    if live_runs(context.instance):
        return dg.SkipReason("A run is in progress.")
    request = workspace.request()
    is_warm = has_refresher(request.state)
    check, now = _watch(request, WATCH_SECONDS if is_warm else 0), datetime.now(UTC)
    if check.reason is None:
        context.update_cursor(None)
        return dg.SkipReason("Nothing has changed.")

    # The cursor stands in for a run key, which would be spent even on a run that failed.
    seen = _inputs_digest(request, check)
    last = json.loads(context.cursor or "{}")
    attempts = last["attempts"] if last.get("seen") == seen else 0
    if attempts and now < datetime.fromisoformat(last["retry_at"]):
        return dg.SkipReason(f"The last run did not publish. Retrying at {last['retry_at']}.")
    retry_at = now + min(FIRST_RETRY * 2 ** min(attempts, 12), LONGEST_RETRY)
    cursor = {
        "seen": seen,
        "attempts": attempts + 1,
        "retry_at": retry_at.isoformat("T", "seconds"),
    }
    context.update_cursor(json.dumps(cursor))
    if is_warm:  # Dagster would launch a process, and import all again.
        ask_for_refresh(request.state)
        return dg.SkipReason(f"Handed to the warm process: {check.reason}.")
    return dg.RunRequest(tags={"trimtab/reason": check.reason})


@dg.schedule(
    job=refresh,
    cron_schedule="0 * * * *",
    execution_timezone="UTC",
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
def hourly_refresh(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Keeps the recommendation valid when nothing changes."""
    return (
        dg.SkipReason("A run is in progress.") if live_runs(context.instance) else dg.RunRequest()
    )


def _watch(request: Request, seconds: float) -> Check:
    deadline = time.monotonic() + seconds
    while True:
        began = time.monotonic()
        check = check_for_work(request, datetime.now(UTC))
        pause = max(PAUSE_PER_LOOK * (time.monotonic() - began), SHORTEST_PAUSE_SECONDS)
        if check.reason or time.monotonic() + pause > deadline:
            return check
        time.sleep(pause)


def _inputs_digest(request: Request, check: Check) -> str:
    try:
        return "".join(Run.begin(request, check.inventory).inventory.digests())
    except UsageError as error:
        return str(error)
