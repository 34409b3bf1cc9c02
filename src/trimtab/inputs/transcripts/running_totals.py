"""What a harness's running totals add to a session.

A total may run on from the one before it, through a resume or a fork, or start again with a new
process. It may rise either way, so the responses between the two decide.
"""

from collections.abc import Iterable, Sequence, Set
from itertools import accumulate
from typing import NamedTuple

from trimtab.core.usage import Usage
from trimtab.inputs.transcripts.part import Part, RunningTotal

_NOTHING = RunningTotal((), 0)


class Stated(NamedTuple):
    """What a harness says that a session used, its sub-agents included."""

    usage: Sequence[Usage]
    usd: float
    covered: Set[int] | None = None
    """The keys of the responses that it includes, where that is known."""


def own_share(agent: Part, earlier: Iterable[RunningTotal], copied: Set[int]) -> Stated:
    """`earlier` are the totals of the logs from which it `copied` responses."""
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
        # By where the process may have begun, the input that the log shows since.
        shown = {start: sums[end] - sums[start] + total.delegated for start in {reached, *turns}}
        if not _runs_on(total, before, shown.values()):
            before = _NOTHING
        added = _context(total) - _context(before)
        # A process that was killed stated nothing, and the next does not count for it.
        fitting = [start for start in shown if shown[start] <= added or not _context(total)]
        own = keys[min(fitting, default=max(shown)) : end]
        if total.last not in copied and copied.isdisjoint(own):
            usage += _increase(total, before)
            dollars.append(max(total.usd - before.usd, 0) if total.usd else None)
            covered.update(own)
        before, reached = total, end
    return Stated(usage, 0 if None in dollars else sum(filter(None, dollars)), covered)


def _runs_on(total: RunningTotal, before: RunningTotal, shown: Iterable[int]) -> bool:
    now, then = _context(total), _context(before)
    if 0 < total.usd < before.usd or now < then:
        return False
    misfits = [(abs(now - then - tokens), abs(now - tokens)) for tokens in shown]
    return min(ran_on for ran_on, _ in misfits) <= min(restarted for _, restarted in misfits)


def _context(total: RunningTotal) -> int:
    return sum(each.context for each in total.usage)


def _increase(total: RunningTotal, before: RunningTotal) -> list[Usage]:
    earlier = {each.model: each for each in before.usage}
    added = (each.plus(earlier.get(each.model, Usage()), times=-1) for each in total.usage)
    return [each for each in added if each.tokens or each.usd]
