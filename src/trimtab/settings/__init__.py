"""`trimtab.toml`: its tables, each a pydantic model."""

from trimtab.settings.root import Settings, load_settings

__all__ = ["Settings", "load_settings"]
