"""What a session cost, by whichever of its inputs knows best."""

from collections.abc import Mapping

from trimtab.core.usage import TOKEN_KINDS, Cost
from trimtab.grading.joined import Joined
from trimtab.inputs.prices import cost_of
from trimtab.settings.cost import Price


def session_cost(session: Joined, prices: Mapping[str, Price]) -> Cost:
    """A record's dollars, else the transcript's, else the price of the record's tokens."""
    record, seen = session.record, session.transcript.cost if session.transcript else Cost()
    if record is None or (seen.usd is not None and not record.cost_usd):
        return seen
    usage = record.usage
    if not record.cost_usd:
        recorded = cost_of([usage], session.time, prices) if usage.tokens else seen
        return seen if seen.tokens and recorded.usd is None else recorded
    model = usage.model or "unknown"
    shares = seen.by_model if any(seen.by_model.values()) else {model: 1.0}
    scale = record.cost_usd / sum(shares.values())
    by_model = {name: round(usd * scale, 6) for name, usd in shares.items()}
    counts = {kind: count for kind in TOKEN_KINDS if (count := getattr(usage, kind))}
    return Cost(record.cost_usd, "logged", by_model, seen.tokens or {model: counts})
