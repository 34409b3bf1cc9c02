"""The `[report]` table."""

from trimtab.settings.base import Section


class ReportSettings(Section):
    pass
