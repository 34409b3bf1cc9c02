"""Tokens by model and by kind, and what they cost."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from trimtab.core.timeline import Timeline

TOKEN_KINDS = ("input", "output", "cache_read", "cache_write", "other")
COUNTS = (*TOKEN_KINDS, "cache_write_1h", "web_searches")


class Usage(NamedTuple):
    """The tokens of one model response, or a total of several.

    It is stored as an array, so a new field must go last and have a default.
    """

    key: int = 0
    """Identifies a response, so that copies of it can be recognised. Zero for a total."""
    other: int = 0
    """Tokens whose kind was not logged."""
    input: int = 0
    """Input tokens that were neither read from the cache nor written to it."""
    output: int = 0
    """Output tokens, including reasoning."""
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is kept for an hour, at a higher price."""
    model: str = ""
    usd: float = 0
    """The cost that the agent program logged. Programs log zero if they know no price."""
    is_fast: bool = False
    web_searches: int = 0
    """The number of web searches that the provider ran for a fee."""
    tier: str = ""
    """The provider's service tier, such as priority, flex or batch."""
    provider: str = ""
    """The provider that served the response, if the log names it separately from the model."""
    at: float = 0
    """Seconds since the epoch, or zero if unknown. For a total, the time when it was logged."""

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def tokens(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output + self.other

    def plus(self, other: "Usage", times: int = 1) -> "Usage":
        """This usage plus `times` times `other`. If `times` is negative, amounts stop at zero."""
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
    """Where the cost came from, as in `Session.cost_source`. None if the cost is not known."""
    timeline: Timeline = field(default_factory=dict)
    tokens: dict[str, dict[str, int]] = field(default_factory=dict)
    """Token counts by model, then by kind."""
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
    """Build a `Usage` for a provider whose input count, `context`, includes the cached tokens."""
    cache_read = min(cache_read, context)
    cache_write = min(cache_write, context - cache_read)
    fresh = context - cache_read - cache_write
    return Usage(0, 0, fresh, output, cache_read, cache_write, 0, model, usd)
