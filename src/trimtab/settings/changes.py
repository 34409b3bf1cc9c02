"""The `[changes]` table."""

from trimtab.settings.base import Section
from trimtab.settings.inputs import Paths


class ChangeSettings(Section):
    instructions: Paths = ()
    """Further files, folders or globs that instruct the agent. Each commit to one is a change."""
