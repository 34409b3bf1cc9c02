"""Tokens by model and by kind, and what they cost."""

from dataclasses import dataclass, field
from typing import NamedTuple

TOKEN_KINDS = ("input", "output", "cache_read", "cache_write", "other")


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

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def tokens(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output + self.other


@dataclass(frozen=True, slots=True)
class Cost:
    usd: float | None = None
    source: str | None = None
    by_model: dict[str, float] = field(default_factory=dict)
    tokens: dict[str, dict[str, int]] = field(default_factory=dict)
    """By model, then by kind."""
    unpriced_tokens: int = 0

    @property
    def tokens_by_kind(self) -> dict[str, int]:
        by_model = self.tokens.values()
        totals = {kind: sum(counts.get(kind, 0) for counts in by_model) for kind in TOKEN_KINDS}
        return {kind: count for kind, count in totals.items() if count}
