"""What usage cost: the dollars that were logged, else the workspace's prices, else list prices."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from trimtab.core.usage import TOKEN_KINDS, Cost, Usage
from trimtab.settings.cost import Price

_MILLION = 1_000_000
_SELF_HOSTED = ("local/", "ollama/", "lmstudio/")
_VARIANT = re.compile(r"\[1m\]$|@.*")
_LISTED_RATES = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


class Rates(NamedTuple):
    """Dollars for a million tokens, in a response whose input is longer than `above`."""

    above: int
    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float


def cost_of(
    usage: Iterable[Usage], at: datetime, prices: Mapping[str, Price], logged: float = 0
) -> Cost:
    """`logged` is a total for all of it, which the prices then only share among the models."""
    groups: dict[tuple[str, bool], list[Usage]] = defaultdict(list)
    for each in usage:
        groups[each.model, each.is_fast].append(each)
    dollars: dict[str, float] = defaultdict(float)
    tokens: dict[str, dict[str, int]] = {}
    sources: set[str] = set()
    unpriced = 0
    for (model, is_fast), responses in sorted(groups.items()):
        name = model or "unknown"
        counts = tokens.setdefault(name, {})
        columns = dict(zip(Usage._fields, zip(*responses, strict=True), strict=True))
        for kind in TOKEN_KINDS:
            if count := sum(columns[kind]):
                counts[kind] = counts.get(kind, 0) + count
        if paid := sum(columns["usd"]):
            dollars[name] += paid
            sources.add("logged")
        if rest := [each for each in responses if not each.usd]:
            own = _own_rates(model, prices)
            tiers = own or _list_rates(
                model, at.replace(minute=0, second=0, microsecond=0), is_fast
            )
            for each in rest:
                # Output alone would be a small part of the price, passed off as the whole.
                if tiers and each.context and not each.other:
                    dollars[name] += _price(each, tiers)
                    sources.add("setting" if own else "list")
                else:
                    unpriced += each.tokens
    total = sum(dollars.values())
    if logged:
        shares = dollars if total and not unpriced else _token_totals(tokens)
        scale = logged / (sum(shares.values()) or 1)
        return Cost(round(logged, 6), "logged", _rounded(shares, scale), tokens)
    if not sources or 2 * unpriced > sum(_token_totals(tokens).values()):
        return Cost(tokens=tokens, unpriced_tokens=unpriced)
    source = "partial" if unpriced else min(sources, key=("list", "setting", "logged").index)
    return Cost(round(total, 6), source, _rounded(dollars), tokens, unpriced)


def _token_totals(tokens: dict[str, dict[str, int]]) -> dict[str, float]:
    return {model: sum(counts.values()) for model, counts in tokens.items()}


def _rounded(dollars: dict[str, float], scale: float = 1) -> dict[str, float]:
    return {model: round(usd * scale, 6) for model, usd in dollars.items()}


def _price(usage: Usage, tiers: tuple[Rates, ...]) -> float:
    rates = tiers[0]
    if len(tiers) > 1 and usage.key:  # A total does not say how long each input was.
        context = usage.context
        rates = [tier for tier in tiers if context > tier.above][-1]
    return (
        usage.input * rates.input
        + usage.output * rates.output
        + usage.cache_read * rates.cache_read
        + (usage.cache_write - usage.cache_write_1h) * rates.cache_write
        + usage.cache_write_1h * rates.cache_write_1h
    ) / _MILLION


def _own_rates(model: str, prices: Mapping[str, Price]) -> tuple[Rates, ...]:
    names = [name for name in prices if name.lower() in model.lower()]
    return (_rates(0, dict(prices[max(names, key=len)])),) if names else ()


@lru_cache(maxsize=4096)
def _list_rates(model: str, at: datetime, is_fast: bool) -> tuple[Rates, ...]:
    """Taken out once for a model, since `calc_price` on each response would outlast the parse."""
    listed = _listing(_VARIANT.sub("", model.lower()), at, is_fast)
    rates = {kind: getattr(listed, f"{kind}_mtok", None) for kind in _LISTED_RATES}
    if rates["input"] is None or rates["output"] is None:
        return ()
    starts = {tier.start for rate in rates.values() for tier in getattr(rate, "tiers", ())}
    return tuple(
        _rates(start, {kind: _in_tier(rate, start) for kind, rate in rates.items()})
        for start in sorted({0, *starts})
    )


def _listing(model: str, at: datetime, is_fast: bool) -> object:
    if not model or model.startswith(_SELF_HOSTED):
        return None
    import genai_prices  # Slow to import, and many runs price nothing.

    provider, _, rest = model.partition("/")
    bare = model.rpartition("/")[2]
    for provider_id, name in ((provider, rest), (None, bare)) if rest else ((None, bare),):
        with suppress(LookupError):
            return genai_prices.calc_price(
                genai_prices.Usage(input_tokens=0),
                name,
                provider_id=provider_id,
                genai_request_timestamp=at,
                price_context={"speed": "fast"} if is_fast else None,
            ).model_price
    return None


def _in_tier(rate: Any, start: int) -> float | None:
    if hasattr(rate, "tiers"):
        rate = [rate.base, *(tier.price for tier in rate.tiers if tier.start <= start)][-1]
    return None if rate is None else float(rate)


def _rates(above: int, given: Mapping[str, float | None]) -> Rates:
    known = {kind: rate for kind, rate in given.items() if rate is not None}
    write = known.get("cache_write", known["input"])
    read, for_an_hour = known.get("cache_read", known["input"]), known.get("cache_write_1h", write)
    return Rates(above, known["input"], known["output"], read, write, for_an_hour)
