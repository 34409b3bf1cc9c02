"""What a session and its sub-agents spent, and when: from responses, totals, or both."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from trimtab.core.timeline import Stretch, hourly, spread
from trimtab.core.usage import COUNTS, Cost, Usage, tokens_in
from trimtab.inputs.prices import cost_of, share_out, weight
from trimtab.inputs.transcripts.clock import stretches_of
from trimtab.inputs.transcripts.part import Part
from trimtab.inputs.transcripts.running_totals import Stated
from trimtab.settings.cost import Price


def team_cost(team: list[Part], stated: Stated, model: str, prices: Mapping[str, Price]) -> Cost:
    """The harness's totals hold as far as they reach, since they include what no log shows."""
    lead, left_out = team[0], _left_out(team, stated)
    responses = _named((each for agent in team for each in _dated(agent)), model)
    covered = [each for each in responses if each.key not in left_out]
    totals = _named(stated.usage, model)
    beyond = tokens_in(totals) - tokens_in(covered)
    if beyond > 0 or (beyond == 0 and any(each.usd for each in totals)):
        covered = list(_divided(totals, covered, _at_work(lead)))
    # A session that went on after its total was stated has outgrown it.
    if stated.usd and (beyond >= 0 or lead.finished or stated.covered is not None):
        covered = covered or [Usage(model=model, at=lead.start.timestamp())]
        covered = share_out(stated.usd, covered, prices)
    rest = [each for each in responses if each.key in left_out]
    return cost_of(covered + rest, prices, (u for t in lead.running_totals for u in t.usage))


def _left_out(team: list[Part], stated: Stated) -> set[int]:
    """The responses that no total includes. A sub-agent's go with the lead's last before them."""
    if stated.covered is None:
        return set()
    lead, *others = team
    keys = {each.key for each in lead.usage} - stated.covered
    timed = sorted((each.at, each.key) for each in lead.usage if each.at)
    for each in (each for agent in others for each in agent.usage):
        index = bisect_right(timed, each.at, key=lambda pair: pair[0])
        if not stated.covered or (index and timed[index - 1][1] in keys):
            keys.add(each.key)
    return keys


def _named(usage: Iterable[Usage], model: str) -> list[Usage]:
    return [each if each.model else each._replace(model=model) for each in usage]


def _at_work(agent: Part) -> list[Stretch]:
    return stretches_of(agent.working_spans, agent.start)


def _dated(agent: Part) -> Sequence[Usage]:
    """Responses with no time of their own are spread, in order, over the time at work."""
    if all(each.at for each in agent.usage):
        return agent.usage
    times = spread(_at_work(agent), len(agent.usage))
    return [each._replace(at=each.at or at) for each, at in zip(agent.usage, times, strict=True)]


def _divided(totals: list[Usage], responses: list[Usage], work: list[Stretch]) -> Iterator[Usage]:
    """Each total goes to the times of its model's responses since the total before it."""
    times = sorted({0, *(total.at for total in totals)})
    previous = {at: before for before, at in pairwise(times)}
    responses = sorted(responses, key=lambda each: each.at)
    for total in totals:
        since, until = previous.get(total.at, 0), total.at or work[-1][1]
        first, last = (bisect_right(responses, at, key=lambda u: u.at) for at in (since, until))
        window = responses[first : None if until == times[-1] or not total.at else last]
        shares = [(u.at, weight(u)) for u in window if u.model == total.model and u.tokens]
        within = [(max(a, since), min(b, until)) for a, b in work if b > since and a < until]
        yield from _split(total, shares or hourly(within or [(until, until)]))


def _split(total: Usage, shares: list[tuple[float, float]]) -> Iterator[Usage]:
    """The parts add up to the total exactly."""
    if total.context < len(shares) * len(shares):  # A part without input would have no price.
        shares = [max(shares, key=lambda share: share[1])]
    edges = [0.0, *accumulate(share for _, share in shares)]
    for (at, _), (low, high) in zip(shares, pairwise(edges), strict=True):
        low, high = low / edges[-1], high / edges[-1]
        counts = {
            n: round(getattr(total, n) * high) - round(getattr(total, n) * low) for n in COUNTS
        }
        yield total._replace(at=at, usd=total.usd * (high - low), **counts)
