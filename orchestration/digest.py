"""Sends the digest every week, if the settings ask for it."""

import dagster as dg

from trimtab.inputs.permissions import trusted_settings
from trimtab.report.digest.making import read_digest
from trimtab.request import Request
from trimtab.runs.cloned_state import open_state
from trimtab.runs.sending import send_digest


def weekly_digest_for(request: Request) -> dg.ScheduleDefinition:
    """The schedule that sends the weekly digest.

    Its job reads only published files, so it takes no lock and can run during a refresh.
    """

    @dg.op(retry_policy=dg.RetryPolicy(max_retries=2, delay=60))
    def post_to_webhook() -> str:
        """Sends the digest of the 7 days up to the last run to `alerts.webhook_url`."""
        open_state(request.state)
        digest = read_digest(request.state, trusted_settings(request).settings)
        send_digest(request.workspace, request.state, digest)
        return digest.summary

    @dg.job(name="send_digest", executor_def=dg.in_process_executor)
    def job() -> None:
        """Send the digest now."""
        post_to_webhook()

    @dg.schedule(
        job=job,
        cron_schedule="30 8 * * 1",  # Half an hour after the hourly refresh.
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def weekly_digest() -> dg.RunRequest | dg.SkipReason:
        """Sends the digest on Mondays, if `digest.weekly` is set."""
        if trusted_settings(request).settings.digest.weekly:
            return dg.RunRequest()
        return dg.SkipReason("To get a digest each week, set `digest.weekly = true`.")

    return weekly_digest
