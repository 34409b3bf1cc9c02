"""The `[review]` table."""

from pydantic import Field, PositiveInt

from trimtab.settings.base import SettingsTable, Share
from trimtab.settings.judge import Seconds


class ReviewSettings(SettingsTable):
    every_hours: float = Field(0, ge=0, le=8760)
    """Runs ask the judge's model for a review this often, if there is new work. At 0, only
    `trimtab review` does."""
    brief_tokens: int = Field(25_000, ge=4000, le=200_000)
    """The most that a review sends, at an estimated 3.5 bytes a token."""
    max_reply_tokens: PositiveInt = 16_000
    """The longest reply from an API that is paid for, reasoning included."""
    timeout_seconds: Seconds = 600
    """How long the reply may take."""
    min_quotes_found: Share = 0.8
    """A run warns if a smaller share of the last review's quotations was in the workspace."""
