"""`trimtab.toml`: one module for each of its tables."""

from trimtab.settings.root import Settings, load_settings

__all__ = ["Settings", "load_settings"]
