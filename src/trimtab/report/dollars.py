"""How costs are put into words."""

from collections.abc import Mapping
from typing import Any

from trimtab.core.text import plural

LIST_PRICES = "These are list prices, which you do not pay on a subscription."
_SOURCES = {"logged": "as logged", "list": "by its tokens", "setting": "by `cost.prices`"}


def dollars(usd: float) -> str:
    return "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"


def shares_text(by_model: Mapping[str, float]) -> str:
    return ", ".join(f"{model} {dollars(usd)}" for model, usd in by_model.items())


def session_cost_text(session: Mapping[str, Any]) -> str:
    """Describe a session's cost and where the figure came from, given the session's fields."""
    usd, unpriced = session["cost_usd"], session["unpriced_tokens"]
    why = "with no price in the list or `cost.prices`"
    if (session.get("tokens_by_kind") or {}).get("other") == unpriced:
        why = "not split into input and output"
    lacking = f"{plural(unpriced or 0, 'token')} {why}"
    if usd is None:
        return f"unknown ({lacking})" if unpriced else "unknown"
    if session["cost_source"] == "partial":
        return f"at least {dollars(usd)} at list prices, leaving out {lacking}"
    return f"{dollars(usd)} at list prices, {_SOURCES.get(session['cost_source'], 'as logged')}"


def total_text(usd: float | None, priced: int, unpriced: int, partly_priced: int) -> str:
    if usd is None:
        return "Cost: unknown, as no session has logged dollars or priced tokens."
    text = f"Cost: {dollars(usd)} for {plural(priced, 'session')}"
    if partly_priced:
        text += f" ({partly_priced:,} only partly priced)"
    if unpriced:
        text += f", leaving out {unpriced:,} of unknown cost"
    return f"{text}. {LIST_PRICES}"
