"""The `[judge]` table."""

from trimtab.settings.base import Section


class JudgeSettings(Section):
    pass
