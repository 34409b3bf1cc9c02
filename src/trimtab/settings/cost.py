"""The `[cost]` table."""

from pydantic import NonNegativeFloat

from trimtab.settings.base import SettingsTable


class Price(SettingsTable):
    """Dollars per million tokens. The cache prices default to the `input` price."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class CostSettings(SettingsTable):
    prices: dict[str, Price] = {}
    """Prices that replace the list prices, in dollars per million tokens, by a model's name or part
    of it: `{ my-model = { input = 1, output = 4, cache_read = 0.1, cache_write = 1.25 } }`."""
