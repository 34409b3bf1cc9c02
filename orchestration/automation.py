"""The `refresh` job, and the sensor and schedule that start it automatically."""

import json
from datetime import UTC, datetime, timedelta

import dagster as dg

from trimtab.core.errors import UsageError
from trimtab.inputs.workspace import Workspace
from trimtab.last_run import reason_to_run
from trimtab.request import Request
from trimtab.resources.history import live_runs
from trimtab.runs.cloned_state import open_state
from trimtab.state import read_document

FIRST_RETRY = timedelta(seconds=15)
LONGEST_RETRY = timedelta(hours=1)

refresh = dg.define_asset_job(
    "refresh",
    selection=dg.AssetSelection.all(),
    description="Read what is new, grade it, check the grader, and publish.",
)


def sensor_for(request: Request) -> dg.SensorDefinition:
    @dg.sensor(
        job=refresh, minimum_interval_seconds=1, default_status=dg.DefaultSensorStatus.RUNNING
    )
    def input_sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Runs when an input or a setting changes, or when a transcript has stopped growing."""
        # However many changes arrive during a run, they cause just one run after it.
        if live_runs(context.instance):
            return dg.SkipReason("A run is in progress.")
        open_state(request.state)
        if not (reason := reason_to_run(request, now := datetime.now(UTC))):
            context.update_cursor(None)
            return dg.SkipReason("Nothing has changed.")

        # The cursor tracks attempts. A run key would be used up by a failed run, preventing a
        # retry.
        seen, last = _inputs_digest(request), json.loads(context.cursor or "{}")
        attempts = last["attempts"] if last.get("seen") == seen else 0
        status = request.state.status
        told_at = status.stat().st_mtime_ns if status.exists() else None
        # Trust the status file only if the last attempt rewrote it: a killed run leaves the old
        # one.
        if attempts and told_at != last.get("told_at") and (hold := _needs_the_operator(request)):
            return dg.SkipReason(f"Nothing has changed since the last run stopped. {hold}")
        if attempts and now < datetime.fromisoformat(last["retry_at"]):
            return dg.SkipReason(f"The last run did not publish. Retrying at {last['retry_at']}.")
        retry_at = now + min(FIRST_RETRY * 2 ** min(attempts, 12), LONGEST_RETRY)
        cursor = {"seen": seen, "attempts": attempts + 1, "told_at": told_at}
        context.update_cursor(json.dumps(cursor | {"retry_at": retry_at.isoformat("T", "seconds")}))
        return dg.RunRequest(tags={"trimtab/reason": reason})

    return input_sensor


@dg.schedule(
    job=refresh,
    cron_schedule="0 * * * *",
    execution_timezone="UTC",
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
def hourly_refresh(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Runs every hour, so that the recommendation does not expire when no input changes."""
    return (
        dg.SkipReason("A run is in progress.") if live_runs(context.instance) else dg.RunRequest()
    )


def _inputs_digest(request: Request) -> str:
    try:
        workspace = Workspace.load(request)
        return workspace.version + "".join(workspace.inventory.digests())
    except UsageError as error:
        return str(error)


def _needs_the_operator(request: Request) -> str | None:
    """The reason why the last run stopped, if only the owner can fix it and a retry cannot."""
    status = read_document(request.state.status) or {}
    hold = status.get("hold") or {}
    is_held = status.get("state") == "held" and hold.get("check") != "provenance"
    return hold["message"] if is_held or hold.get("check") in ("settings", "trust") else None
