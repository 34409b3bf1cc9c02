"""The `[cost]` table."""

from pydantic import NonNegativeFloat

from trimtab.settings.base import SettingsTable


class Price(SettingsTable):
    """Dollars for a million tokens. Cached ones cost as much as `input`, unless it says."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class CostSettings(SettingsTable):
    prices: dict[str, Price] = {}
    """Dollars for a million tokens, by a model's name or part of it, in place of list prices:
    `{ my-model = { input = 1, output = 4, cache_read = 0.1, cache_write = 1.25 } }`."""
