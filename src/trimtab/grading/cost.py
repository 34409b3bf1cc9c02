"""What a session cost, by whichever of its inputs knows best."""

from collections.abc import Mapping
from dataclasses import replace

from trimtab.core.timeline import Stretch, hourly, scaled, spent_until, timeline_of
from trimtab.core.usage import Cost
from trimtab.grading.joined import Joined
from trimtab.inputs.prices import cost_of
from trimtab.settings.cost import Price


def session_cost(session: Joined, prices: Mapping[str, Price]) -> Cost:
    cost = _whole_cost(session, prices)
    if session.cut_off:
        return replace(cost, timeline=spent_until(cost.timeline, session.cut_off))
    return cost


def _whole_cost(session: Joined, prices: Mapping[str, Price]) -> Cost:
    """A record's dollars, else the transcript's, else the price of the record's tokens."""
    record, seen = session.record, session.transcript.cost if session.transcript else Cost()
    if record is None or (seen.usd is not None and not record.cost_usd):
        return seen
    usage = record.usage._replace(usd=record.cost_usd or 0, at=session.time.timestamp())
    recorded = cost_of([usage], prices)
    if (usd := recorded.usd) is None:
        return seen if seen.tokens else recorded
    if seen.usd:
        timeline = scaled(seen.timeline, usd / seen.usd)
    else:
        model = usage.model or "unknown"
        timeline = timeline_of((model, at, usd * share) for at, share in hourly(_at_work(session)))
    tokens = seen.tokens if record.cost_usd and seen.tokens else recorded.tokens
    return Cost(recorded.source, timeline, tokens)


def _at_work(session: Joined) -> list[Stretch]:
    if session.transcript and session.transcript.at_work:
        return session.transcript.at_work
    start, record = session.time.timestamp(), session.record
    seconds = record.duration if record and record.start_time else None
    return [(start, start + (seconds or 0))]
