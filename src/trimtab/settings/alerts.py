"""The `[alerts]` table."""

from trimtab.settings.base import Section


class AlertSettings(Section):
    pass
