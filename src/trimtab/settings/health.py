"""The `[health]` table."""

from trimtab.settings.base import Section


class HealthSettings(Section):
    pass
