"""The `[report]` table."""

from pydantic import Field

from trimtab.settings.base import SettingsTable


class ReportSettings(SettingsTable):
    listed_sessions: int = Field(2000, ge=1)
    """How many of the newest sessions the report lists, space permitting. Totals cover them all."""
    heartbeat_sessions: int = Field(400, ge=10, le=5000)
    """Graded sessions in the heartbeat chart's recent view."""
