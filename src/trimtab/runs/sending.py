"""Sends a digest to the webhook."""

from pathlib import Path

from trimtab.alerts.webhook import deliver
from trimtab.core.errors import TrimtabError, UsageError
from trimtab.inputs.permissions import trusted_settings
from trimtab.report.digest.model import Digest
from trimtab.report.digest.rendering import as_markdown, as_text
from trimtab.request import Request
from trimtab.state import StateDir


def send_digest(workspace: Path, state: StateDir, digest: Digest) -> None:
    settings = trusted_settings(Request(workspace, state, {})).settings.alerts
    if not settings.webhook_url:
        raise UsageError("The digest has nowhere to go. Set `alerts.webhook_url` in trimtab.toml.")
    figures = digest.model_dump(mode="json", include={"since", "until", "totals"})
    event = {"event": "digest", "message": digest.summary, "markdown": as_markdown(digest)}
    if problem := deliver(settings, as_text(digest), [event | figures], digest.until):
        raise TrimtabError(f"The digest was not sent to `alerts.webhook_url`: {problem}.")
