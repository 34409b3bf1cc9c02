"""Works out what a session and its sub-agents spent, and when.

A log may give the usage of each model response, totals stated by the harness, or both. A *running
total* is the usage so far. A *team* is the main agent (the *lead*), then its sub-agents.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import accumulate, pairwise
from typing import NamedTuple

from trimtab.core.timeline import Stretch, hourly, spread
from trimtab.core.usage import COUNTS, Cost, Usage, tokens_in
from trimtab.inputs.prices import cost_of, share_out, weight
from trimtab.inputs.transcripts.clock import stretches_of
from trimtab.inputs.transcripts.part import Part, RunningTotal
from trimtab.settings.cost import Price

_NOTHING = RunningTotal((), 0)


class StatedUsage(NamedTuple):
    """What a harness says that a session used, its sub-agents included."""

    usage: Sequence[Usage]
    usd: float
    covered: Set[int] | None = None
    """The keys of the responses that it includes, where that is known."""


def own_share(agent: Part, earlier: Iterable[RunningTotal], copied: Set[int]) -> StatedUsage:
    """The usage that this agent's running totals add, without what it inherited from other logs.

    `copied` has the keys of responses copied from other logs, and `earlier` has those logs' totals.
    A total may continue the previous one (a resume or a fork) or restart from zero (a new process).
    It can be higher in both cases, so the responses between the two totals decide which it is.
    """
    keys = [each.key for each in agent.usage]
    ends = {key: index + 1 for index, key in enumerate(keys)}
    sums = [0, *accumulate(each.context for each in agent.usage)]
    totals = [*(total for total in earlier if total.last in copied), *agent.running_totals]
    usage: list[Usage] = []
    dollars: list[float | None] = []
    covered: set[int] = set()
    before, reached = _NOTHING, 0
    for total in sorted(totals, key=lambda total: ends.get(total.last, 0)):
        end = ends.get(total.last, 0)
        turns = {ends[key] - 1 for key in total.turns if reached < ends.get(key, 0) <= end}
        # Map each response at which the process may have started to the input tokens since then.
        shown = {start: sums[end] - sums[start] + total.delegated for start in {reached, *turns}}
        if not _continues(total, before, shown.values()):
            before = _NOTHING
        added = _context(total) - _context(before)
        # A killed process stated no total, and the next one's total does not cover it.
        fitting = [start for start in shown if shown[start] <= added or not _context(total)]
        own = keys[min(fitting, default=max(shown)) : end]
        if total.last not in copied and copied.isdisjoint(own):
            usage += _increase(total, before)
            dollars.append(max(total.usd - before.usd, 0) if total.usd else None)
            covered.update(own)
        before, reached = total, end
    return StatedUsage(usage, 0 if None in dollars else sum(filter(None, dollars)), covered)


def _continues(total: RunningTotal, before: RunningTotal, shown: Iterable[int]) -> bool:
    now, then = _context(total), _context(before)
    if 0 < total.usd < before.usd or now < then:
        return False
    misfits = [(abs(now - then - tokens), abs(now - tokens)) for tokens in shown]
    return min(continued for continued, _ in misfits) <= min(restarted for _, restarted in misfits)


def _context(total: RunningTotal) -> int:
    return sum(each.context for each in total.usage)


def _increase(total: RunningTotal, before: RunningTotal) -> list[Usage]:
    earlier = {each.model: each for each in before.usage}
    added = (each.plus(earlier.get(each.model, Usage()), times=-1) for each in total.usage)
    return [each for each in added if each.tokens or each.usd]


def team_cost(
    team: list[Part], stated: StatedUsage, model: str, prices: Mapping[str, Price]
) -> Cost:
    """The cost of a session and its sub-agents.

    The harness's totals are preferred for the responses that they cover, since they include usage
    that no log shows.
    """
    lead, left_out = team[0], _left_out(team, stated)
    responses = _named((each for agent in team for each in _dated(agent)), model)
    covered = [each for each in responses if each.key not in left_out]
    totals = _named(stated.usage, model)
    beyond = tokens_in(totals) - tokens_in(covered)
    if beyond > 0 or (beyond == 0 and any(each.usd for each in totals)):
        covered = list(_divided(totals, covered, _at_work(lead)))
    # Ignore the stated dollars if the session kept running after they were stated.
    if stated.usd and (beyond >= 0 or lead.finished or stated.covered is not None):
        covered = covered or [Usage(model=model, at=lead.start.timestamp())]
        covered = share_out(stated.usd, covered, prices)
    rest = [each for each in responses if each.key in left_out]
    return cost_of(covered + rest, prices, (u for t in lead.running_totals for u in t.usage))


def _left_out(team: list[Part], stated: StatedUsage) -> set[int]:
    """The keys of the responses that no total includes.

    A sub-agent's response is left out if the lead's last response before it is.
    """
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
    """The agent's responses, with any missing times spread in order over its working time."""
    if all(each.at for each in agent.usage):
        return agent.usage
    times = spread(_at_work(agent), len(agent.usage))
    return [each._replace(at=each.at or at) for each, at in zip(agent.usage, times, strict=True)]


def _divided(totals: list[Usage], responses: list[Usage], work: list[Stretch]) -> Iterator[Usage]:
    """Spread each total over the times of its model's responses since the previous total."""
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
    """Split a total by `shares`, which are (time, weight) pairs. The parts add up to it exactly."""
    if total.context < len(shares) * len(shares):  # A part without input would have no price.
        shares = [max(shares, key=lambda share: share[1])]
    edges = [0.0, *accumulate(share for _, share in shares)]
    for (at, _), (low, high) in zip(shares, pairwise(edges), strict=True):
        low, high = low / edges[-1], high / edges[-1]
        counts = {
            n: round(getattr(total, n) * high) - round(getattr(total, n) * low) for n in COUNTS
        }
        yield total._replace(at=at, usd=total.usd * (high - low), **counts)
