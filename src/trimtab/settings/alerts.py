"""The `[alerts]` table."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
)

from trimtab.settings.base import SettingsTable, Share

_CHAT_SCHEMES = ("slack", "discord", "ntfy", "ntfys")


class AlertSettings(SettingsTable):
    webhook_format: Literal["json", "chat"] = "json"
    """`chat` sends plain text through Apprise. A `slack://`, `discord://` or `ntfy://` URL implies
    it."""
    webhook_url: Annotated[str | None, Field(repr=False)] = None
    """Where to POST when an alert or hold starts and ends. Treat it as a secret."""
    webhook_timeout_seconds: PositiveFloat = 5
    """How long to wait for the webhook."""
    evidence: PositiveFloat = 10
    """The evidence (a log-likelihood ratio) needed for an alert. Higher means fewer, later
    alerts."""
    fleet_fall_evidence: PositiveFloat = 6
    """The evidence needed for an alert that quality fell across all agents. It can be lower than
    `evidence`, since this is one test and not one for each group of sessions."""
    min_shift: Share = 0.03
    """The smallest change in an average grade or score that raises an alert."""
    floor: Share = 0.18
    """A grade at or below this means that the session did nothing."""
    judge_gap: Share = 0.30
    """A grade and the judge's score count as disagreeing when they are this far apart."""
    flat_share: Share = 0.90
    """Grades or scores count as flat when this share of them have the same value."""
    instant_seconds: PositiveFloat = 60
    """A session that fails within this time, or ends with no output within a third of it, counts as
    never having started work."""
    scan_seconds: PositiveFloat = 60
    """A session with no output that is shorter than this counts as a scan (a quick look for work),
    even if no tool calls were recorded."""
    long_scan_seconds: PositiveFloat = 300
    """The longest that a session with no output can last and still count as a scan, if its exit
    code or tool calls show that it ran cleanly."""
    grade_delay_hours: NonNegativeFloat = 24
    """How long your own grader may take over a session before its grade counts as missing."""
    import_rows: PositiveInt = 300
    """This many records with almost the same time count as a bulk import, even if they look
    complete."""
    silence_hours: PositiveFloat = 6
    """The shortest time without a session from a harness that can raise a silence alert."""
    waste_share: Annotated[float, Field(gt=0, lt=1)] = 0.25
    """Alert when this share of sessions only update notes or status files, or watch CI."""

    @property
    def webhook_is_chat(self) -> bool:
        scheme = (self.webhook_url or "").partition("://")[0].lower()
        return self.webhook_format == "chat" or scheme in _CHAT_SCHEMES

    @field_validator("webhook_url")
    @classmethod
    def _is_address(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url and info.data.get("webhook_format") != "chat":
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https", *_CHAT_SCHEMES) or not parts.hostname:
                raise ValueError(
                    'must begin with http:// or https:// and a host, unless the format is "chat"'
                )
        return url or None
