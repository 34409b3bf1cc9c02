"""The `[digest]` table."""

from trimtab.settings.base import SettingsTable


class DigestSettings(SettingsTable):
    weekly: bool = False
    """While `trimtab up` runs, send the digest to `alerts.webhook_url` on Mondays at 08:30 UTC."""
