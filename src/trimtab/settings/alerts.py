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
    """`chat` sends text through Apprise, as a `slack://`, `discord://` or `ntfy://` URL does."""
    webhook_url: Annotated[str | None, Field(repr=False)] = None
    """Where to POST when an alert or hold starts and ends. Treat it as a secret."""
    webhook_timeout_seconds: PositiveFloat = 5
    """How long to wait for the webhook."""
    evidence: PositiveFloat = 10
    """The log-likelihood ratio that raises an alert. Higher is quieter and slower."""
    fleet_fall_evidence: PositiveFloat = 6
    """The same for a fleet-wide fall in quality, which is one test and not one for each slice."""
    min_shift: Share = 0.03
    """The smallest change in a mean grade or score that is worth an alert."""
    floor: Share = 0.18
    """A grade up to here says that the session did nothing."""
    judge_gap: Share = 0.30
    """A grade and a judge's score this far apart disagree."""
    flat_share: Share = 0.90
    """Grades or scores are flat when this share of them has one value."""
    instant_seconds: PositiveFloat = 60
    """A session that fails this quickly, or ends empty in a third of it, never got to work."""
    scan_seconds: PositiveFloat = 60
    """Without tool calls to go by, an empty session under this length is taken for a scan."""
    long_scan_seconds: PositiveFloat = 300
    """The same, where an exit code of 0 or tool calls without failures show that it ran cleanly."""
    grade_delay_hours: NonNegativeFloat = 24
    """How long a fleet may take to grade a session before the grade counts as missing."""
    import_rows: PositiveInt = 300
    """Records stamped at once that are an import even if they look complete."""
    silence_hours: PositiveFloat = 6
    """The shortest absence of a harness that can count as silence."""
    waste_share: Annotated[float, Field(gt=0, lt=1)] = 0.25
    """The share of sessions with nothing but bookkeeping that is too much."""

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
