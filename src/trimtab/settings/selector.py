"""The `[selector]` table."""

from trimtab.settings.base import Section


class SelectorSettings(Section):
    pass
