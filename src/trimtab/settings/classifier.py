"""The `[classifier]` table."""

from trimtab.settings.base import Section


class ClassifierSettings(Section):
    pass
