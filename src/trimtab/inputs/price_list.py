"""A model's list prices, from genai-prices, under any name that a cloud or a router gives it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from trimtab.core.usage import Usage

_SELF_HOSTED = ("local/", "ollama/", "ollama_chat/", "lmstudio/", "lm_studio/", "oss/")
_ROUTING_SUFFIX = re.compile(r"\[1m\]$|:(?:nitro|floor|online|exacto)$|(?<=\w)@.*")
_VERTEX_VERSION = re.compile(r"@(?:\d{8}|default|latest)\b")
_BEDROCK_ID = re.compile(
    r"(?:[a-z-]+\.)?(?P<unrouted>[a-z]+\.(?P<own>[a-z].*?)(?:-v\d+(?::\w+)*)?)"
)
_TOKEN_RATES = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
_MILLION = 1_000_000
_SLOT_SECONDS = 1800
"""Rates are cached per half hour, since prices change only on a date or on the half hour."""


class Rates(NamedTuple):
    """Dollars per million tokens, for a response with more than `above` tokens of input."""

    above: int
    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    request: float = 0
    """Dollars per request. Likewise, `web_search` is dollars per search."""
    web_search: float = 0

    @classmethod
    def of(cls, given: Mapping[str, float | None], above: int = 0) -> "Rates":
        known = {kind: rate for kind, rate in given.items() if rate is not None}
        known.setdefault("cache_read", known["input"])
        known.setdefault("cache_write_1h", known.setdefault("cache_write", known["input"]))
        return cls(above, **known)

    def price(self, usage: Usage) -> float:
        per_million = (
            usage.input * self.input
            + usage.output * self.output
            + usage.cache_read * self.cache_read
            + (usage.cache_write - usage.cache_write_1h) * self.cache_write
            + usage.cache_write_1h * self.cache_write_1h
        )
        return per_million / _MILLION + self.request + usage.web_searches * self.web_search


def list_rates(usage: Usage) -> Rates | None:
    """The list prices that applied at the time of this usage, or None if there are none."""
    if (listed := _listed_as(usage.provider, usage.model)) is None:
        return None
    by_length = _rates(*listed, usage.at // _SLOT_SECONDS, usage.tier, usage.is_fast)
    context = usage.context if usage.key else 0  # A total does not say how long each input was.
    for rates in by_length:
        if context > rates.above or not rates.above:
            return rates
    return None


@lru_cache(maxsize=1024)
def _listed_as(provider: str, model: str) -> tuple[str | None, str] | None:
    name = f"{provider}/{model}".lstrip("/").lower()
    if not model or name.startswith(_SELF_HOSTED):
        return None
    import genai_prices  # Slow to import, and many runs price nothing.

    for provider_id, model_ref in _spellings(name):
        with suppress(LookupError):
            genai_prices.calc_price(genai_prices.Usage(), model_ref, provider_id=provider_id)
            return provider_id, model_ref
    return None


def _spellings(name: str) -> Iterator[tuple[str | None, str]]:
    """The (provider, model) pairs that a name may mean: the billing provider first, maker last."""
    *route, bare = _ROUTING_SUFFIX.sub("", name).split("/")
    for index, provider in enumerate(route):  # The start of an ARN names Bedrock too.
        yield provider, "/".join([*route[index + 1 :], bare])
        yield provider, bare
    if _VERTEX_VERSION.search(name):
        yield "google", bare
    if bedrock := _BEDROCK_ID.fullmatch(bare):
        yield "aws", bare
        yield "aws", bedrock["unrouted"]
    yield None, bare
    yield None, "/".join([*route, bare])
    if bedrock:
        yield None, bedrock["own"]


@lru_cache(maxsize=4096)
def _rates(
    provider: str | None, model: str, slot: float, tier: str, is_fast: bool
) -> tuple[Rates, ...]:
    """The model's rates for each band of input length, longest first.

    They are cached, because calling `calc_price` for every response takes longer than the parsing.
    """
    import genai_prices

    # Providers use different keys for the tier, and genai-prices ignores those that do not apply.
    context = {"service_tier": tier, "processing": tier, "speed": "fast" if is_fast else tier}
    listed = genai_prices.calc_price(
        genai_prices.Usage(input_tokens=0),
        model,
        provider_id=provider,
        genai_request_timestamp=datetime.fromtimestamp(slot * _SLOT_SECONDS, UTC),
        price_context=context,
    ).model_price
    tokens: dict[str, Any] = {kind: getattr(listed, f"{kind}_mtok") for kind in _TOKEN_RATES}
    if listed.requests_kcount:
        tokens |= {kind: tokens[kind] or 0 for kind in ("input", "output")}
    if tokens["input"] is None or tokens["output"] is None:
        return ()
    fees = {"request": listed.requests_kcount, "web_search": listed.web_searches_kcount}
    starts = {step.start for rate in tokens.values() for step in getattr(rate, "tiers", ())}
    return tuple(
        Rates.of(
            {kind: _above(rate, start) for kind, rate in tokens.items()}
            | {kind: (_above(fee, start) or 0) / 1000 for kind, fee in fees.items()},
            start,
        )
        for start in sorted({0, *starts}, reverse=True)
    )


def _above(rate: Any, start: int) -> float | None:
    if hasattr(rate, "tiers"):
        rate = [rate.base, *(step.price for step in rate.tiers if step.start <= start)][-1]
    return None if rate is None else float(rate)
