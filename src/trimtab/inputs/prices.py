"""Prices token usage: by the logged dollars, else the workspace's prices, else list prices."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter

from trimtab.core.timeline import timeline_of
from trimtab.core.usage import TOKEN_KINDS, Cost, Usage
from trimtab.inputs.price_list import Rates, list_rates
from trimtab.settings.cost import Price

_USUAL_RATIOS = Rates(0, input=1, output=5, cache_read=0.1, cache_write=1.25, cache_write_1h=2)


def cost_of(
    usage: Sequence[Usage], prices: Mapping[str, Price], totals: Iterable[Usage] = ()
) -> Cost:
    """The cost of the usage. An unpriced model gets the rate implied by the harness's `totals`."""
    charges: list[tuple[str, float, float]] = []
    sources: set[str] = set()
    unpriced = 0
    pricing = _Pricing(prices, totals)
    for each in usage:
        usd, source = pricing.price(each)
        if source:
            charges.append((each.model or "unknown", each.at, usd))
            sources.add(source)
        else:
            unpriced += each.tokens
    counts = _tokens_by_model(usage)
    if not sources or 2 * unpriced > sum(sum(kinds.values()) for kinds in counts.values()):
        return Cost(tokens=counts, unpriced_tokens=unpriced)
    source = "partial" if unpriced else min(sources, key=("list", "setting", "logged").index)
    return Cost(source, timeline_of(charges), counts, unpriced)


def _tokens_by_model(usage: Sequence[Usage]) -> dict[str, dict[str, int]]:
    by_model: dict[str, list[Usage]] = defaultdict(list)
    for each in usage:
        by_model[each.model or "unknown"].append(each)
    return {
        model: kinds
        for model, own in sorted(by_model.items())
        if (kinds := {kind: n for kind in TOKEN_KINDS if (n := sum(map(attrgetter(kind), own)))})
    }


def share_out(usd: float, usage: Sequence[Usage], prices: Mapping[str, Price]) -> list[Usage]:
    """Splits a logged total, `usd`, among the usage in proportion to each item's estimated cost."""
    pricing = _Pricing(prices, ())
    shares = [pricing.price(each)[0] for each in usage]
    if not all(shares):
        shares = [weight(each) for each in usage]
    whole = sum(shares)
    return [
        each._replace(usd=usd * (share / whole if whole else 1 / len(usage)))
        for each, share in zip(usage, shares, strict=True)
    ]


def weight(usage: Usage) -> float:
    """A relative cost, for comparing usage of one model without knowing its prices."""
    return _USUAL_RATIOS.price(
        usage._replace(input=usage.input + usage.other) if usage.other else usage
    )


class _Pricing:
    def __init__(self, prices: Mapping[str, Price], totals: Iterable[Usage]) -> None:
        longest_first = sorted(prices, key=len, reverse=True)
        self._own = {name.lower(): Rates.of(dict(prices[name])) for name in longest_first}
        self._logged = {each.model: each for each in totals if each.usd and each.tokens}

    def price(self, usage: Usage) -> tuple[float, str | None]:
        """The cost in dollars and the price's source, which is None if there is no price."""
        if usage.usd:
            return usage.usd, "logged"
        # Incomplete token counts would give a misleading cost.
        if usage.other or not usage.context:
            return 0, None
        for name, rates in self._own.items():
            if name in usage.model.lower():
                return rates.price(usage), "setting"
        if listed := list_rates(usage):
            return listed.price(usage), "list"
        if total := self._logged.get(usage.model):
            return total.usd * weight(usage) / weight(total), "logged"
        return 0, None
