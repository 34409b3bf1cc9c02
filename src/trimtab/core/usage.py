"""Tokens by model and by kind, and what they cost."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from trimtab.core.timeline import Timeline

TOKEN_KINDS = ("input", "output", "cache_read", "cache_write", "other")
COUNTS = (*TOKEN_KINDS, "cache_write_1h", "web_searches")


class Usage(NamedTuple):
    """One response, or a total. Stored as an array: a new field goes last, with a default."""

    key: int = 0
    """The same in every copy of a response. Nought for a total."""
    other: int = 0
    """Tokens whose kind was not logged."""
    input: int = 0
    """Neither read from the cache nor written to it."""
    output: int = 0
    """Reasoning included."""
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is kept for an hour, at a higher price."""
    model: str = ""
    usd: float = 0
    """As the harness logged it. They write nought where they know no price."""
    is_fast: bool = False
    web_searches: int = 0
    """Those that the provider ran, for a fee."""
    tier: str = ""
    """The provider's service tier, such as priority, flex or batch."""
    provider: str = ""
    """Who served it, where the log names that apart from the model."""
    at: float = 0
    """Seconds since the epoch, or nought if unknown. For a total, when it was stated."""

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def tokens(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output + self.other

    def plus(self, other: "Usage", times: int = 1) -> "Usage":
        """No amount falls below nought."""
        sums: dict[str, Any] = {
            name: max(getattr(self, name) + times * getattr(other, name), 0)
            for name in (*COUNTS, "usd")
        }
        return self._replace(**sums)


def tokens_in(usage: Iterable[Usage]) -> int:
    return sum(each.tokens for each in usage)


@dataclass(frozen=True, slots=True)
class Cost:
    source: str | None = None
    """None if the cost is not known."""
    timeline: Timeline = field(default_factory=dict)
    tokens: dict[str, dict[str, int]] = field(default_factory=dict)
    """By model, then by kind."""
    unpriced_tokens: int = 0

    @property
    def usd(self) -> float | None:
        dollars = (usd for spent in self.timeline.values() for usd in spent.values())
        return round(math.fsum(dollars), 6) if self.source else None

    @property
    def by_model(self) -> dict[str, float]:
        return {model: round(math.fsum(usd.values()), 6) for model, usd in self.timeline.items()}

    @property
    def tokens_by_kind(self) -> dict[str, int]:
        by_model = self.tokens.values()
        totals = {kind: sum(counts.get(kind, 0) for counts in by_model) for kind in TOKEN_KINDS}
        return {kind: count for kind, count in totals.items() if count}


def inclusive_usage(
    context: int,
    output: int,
    cache_read: int,
    cache_write: int = 0,
    *,
    model: str = "",
    usd: float = 0,
) -> Usage:
    """For a provider whose count of input includes the cached tokens."""
    cache_read = min(cache_read, context)
    cache_write = min(cache_write, context - cache_read)
    fresh = context - cache_read - cache_write
    return Usage(0, 0, fresh, output, cache_read, cache_write, 0, model, usd)
