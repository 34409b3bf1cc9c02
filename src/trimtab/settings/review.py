"""The `[review]` table."""

from pydantic import Field, PositiveInt

from trimtab.settings.base import SettingsTable, Share
from trimtab.settings.judge import Seconds


class ReviewSettings(SettingsTable):
    every_hours: float = Field(0, ge=0, le=8760)
    """How often a run asks the judge's model for a review, if there is new work. At 0, only
    `trimtab review` asks."""
    brief_tokens: int = Field(25_000, ge=4000, le=200_000)
    """The most tokens that a review sends, estimated at 3.5 bytes a token."""
    max_reply_tokens: PositiveInt = 16_000
    """The most tokens that a reply from an API may use, including reasoning."""
    timeout_seconds: Seconds = 600
    """How long the reply may take."""
    min_quotes_found: Share = 0.8
    """Warn if less than this share of the last review's quotations was found in the workspace."""
