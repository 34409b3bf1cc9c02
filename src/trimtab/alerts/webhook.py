"""Tells a webhook once when an alert or a hold starts, and once when it ends."""

import html
import json
import logging
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ValidationError

from trimtab.core.errors import TrimtabError
from trimtab.recommendation import Alert
from trimtab.settings.alerts import AlertSettings
from trimtab.state import StateDir, read_document, write_document

_REMEMBERED_IDS = 50
_NO_MENTIONS = str.maketrans("<>@", "\uff1c\uff1e\uff20")
"""Maps `<`, `>` and `@` to their full-width forms.

Otherwise Apprise would turn `<!channel>` or `@everyone` in a title into a mention.
"""


class Told(BaseModel):
    """The alerts and hold that the webhook was last told are active."""

    alerts: list[Alert] = []
    hold: str | None = None


def notify(
    state: StateDir,
    settings: AlertSettings,
    alerts: Sequence[Alert] | None,
    hold: str | None,
    now: datetime,
) -> list[str]:
    """Post what changed, and return any problems. `alerts` is None when they are unknown."""
    if not settings.webhook_url:
        return []
    try:
        told = _read_told(state)
        current = Told(alerts=told.alerts if alerts is None else _shortened(alerts), hold=hold)
        if events := _events(told, current):
            text = "\n".join(map(_line, events))
            if problem := deliver(settings, text, events, now):
                return [f"The webhook was not told ({problem}). The next run will try again."]
        if current != told:
            write_document(state.notified, current.model_dump(mode="json"))
    except (OSError, TrimtabError) as error:
        return [f"The record of what the webhook was told cannot be kept: {error}"]
    return []


def deliver(
    settings: AlertSettings, text: str, events: list[dict[str, Any]], now: datetime
) -> str | None:
    """Send the message, and return what went wrong, or None on success.

    The result never includes an exception's text, which could quote the secret URL.
    """
    url, timeout = settings.webhook_url or "", settings.webhook_timeout_seconds
    if settings.webhook_is_chat:
        return _send_as_chat(url, text, timeout)
    # Chat services read `<!channel>` and `<url|text>` in this field as markup.
    text = html.escape(text, quote=False)
    body = {"schema_version": 1, "time": now.isoformat(), "text": text, "events": events}
    return _post(url, body, timeout)


def _read_told(state: StateDir) -> Told:
    try:
        return Told.model_validate(read_document(state.notified) or {})
    except ValidationError:
        return Told()


def _shortened(alerts: Sequence[Alert]) -> list[Alert]:
    return [a.model_copy(update={"session_ids": a.session_ids[-_REMEMBERED_IDS:]}) for a in alerts]


def _events(told: Told, current: Told) -> list[dict[str, Any]]:
    events: list[dict[str, Any]] = []
    if bool(current.hold) != bool(told.hold):
        event = "hold_started" if current.hold else "hold_ended"
        events.append({"event": event, "message": current.hold or told.hold})
    for event, these, others in (
        ("alert_started", current.alerts, told.alerts),
        ("alert_ended", told.alerts, current.alerts),
    ):
        events += [
            {"event": event, **alert.model_dump(mode="json")}
            for alert in these
            if not any(_is_same(alert, other) for other in others)
        ]
    return events


def _is_same(one: Alert, other: Alert) -> bool:
    """Whether two alerts are the same one, even if new evidence has changed its subject."""
    shared = set(one.session_ids) & set(other.session_ids)
    return one.check == other.check and (one.subject == other.subject or bool(shared))


def _line(event: dict[str, Any]) -> str:
    return f"Trimtab {event['event'].replace('_', ' ')}: {event['message']}"


def _send_as_chat(url: str, text: str, timeout: float) -> str | None:
    import apprise

    logging.getLogger("apprise").disabled = True  # Its messages can quote the secret URL.
    if not (service := apprise.Apprise.instantiate(url)):
        return "Apprise does not know this kind of address"
    service.socket_connect_timeout = service.socket_read_timeout = timeout
    service.redirects, service.overflow_mode = False, apprise.OverflowMode.SPLIT
    is_sent = apprise.Apprise(service).notify(
        text.translate(_NO_MENTIONS), "Trimtab", body_format=apprise.NotifyFormat.TEXT
    )
    return None if is_sent else "the service refused it, or did not answer"


def _post(url: str, body: dict[str, Any], timeout: float) -> str | None:
    import http.client
    import urllib.error
    import urllib.request

    class NoRedirects(urllib.request.HTTPRedirectHandler):
        """Refuses redirects, which would turn the POST into a GET that only seems to succeed."""

        def redirect_request(self, *_: Any, **__: Any) -> None:
            return None

    headers = {"Content-Type": "application/json", "User-Agent": "trimtab"}
    try:
        request = urllib.request.Request(url, json.dumps(body).encode(), headers)
        urllib.request.build_opener(NoRedirects).open(request, timeout=timeout).close()
    except urllib.error.HTTPError as error:
        error.close()
        return f"HTTP {error.code}"
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", None)
        return type(cause if isinstance(cause, Exception) else error).__name__
    return None
