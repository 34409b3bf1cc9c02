"""The `[categories]` table."""

from pydantic import field_validator

from trimtab.core import taxonomy
from trimtab.settings.base import SettingsTable


class CategorySettings(SettingsTable):
    lanes: tuple[str, ...] = ()
    """Categories that may be recommended even before any session has worked in them."""
    aliases: dict[str, str] = {}
    """Other names for a category, such as `{ docs = "content" }`."""

    @field_validator("aliases")
    @classmethod
    def _as_slugs(cls, aliases: dict[str, str]) -> dict[str, str]:
        return {taxonomy.slugify(name): taxonomy.slugify(to) for name, to in aliases.items()}

    def canonical(self, name: str | None) -> str | None:
        return taxonomy.canonical(name, self.aliases)
