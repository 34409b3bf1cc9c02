"""Combines related parts into sessions, counting every call once.

A *part* is one agent's log in one file. A *team* is a main agent followed by its sub-agents.
*Stated* usage is a total that the harness reported, as opposed to the usage of each response.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from types import MappingProxyType

from trimtab.core.text import one_line
from trimtab.core.usage import Cost, Usage, tokens_in
from trimtab.inputs.transcripts.call_log import MAX_COMMANDS
from trimtab.inputs.transcripts.clock import stretches_of
from trimtab.inputs.transcripts.failures import worst
from trimtab.inputs.transcripts.health.signals import measure
from trimtab.inputs.transcripts.part import ContextPeak, Part, RunningTotal, Step
from trimtab.inputs.transcripts.proof import evidence_of
from trimtab.inputs.transcripts.spending import StatedUsage, own_share, team_cost
from trimtab.inputs.transcripts.transcript import Transcript
from trimtab.settings.cost import Price


def combine(
    parts: Sequence[Part], prices: Mapping[str, Price] = MappingProxyType({})
) -> list[Transcript]:
    """The sessions that the parts make up.

    Sub-agents join their parent's session. A resumed or forked session keeps only what it added.
    """
    copies: dict[str, list[Part]] = defaultdict(list)
    for part in _with_own_ids(parts):
        copies[part.session_id].append(part)
    agents = {name: _merged(same) for name, same in copies.items()}
    for parent in sorted(parts, key=lambda part: (part.start, part.session_id)):
        for child in parent.children:
            if child in agents and child != parent.session_id and not agents[child].parent_id:
                agents[child] = replace(agents[child], parent_id=parent.session_id)
    teams: dict[str, list[Part]] = defaultdict(list)
    for agent in sorted(agents.values(), key=lambda agent: _precedence(agent, agents)):
        teams[_root(agent, agents)].append(agent)

    sessions: list[Transcript] = []
    counted_steps: set[int] = set()
    counted_usage: set[int] = set()
    totals: list[RunningTotal] = []
    for session_id, team in teams.items():
        paths = {part.path for agent in team for part in copies[agent.session_id]}
        # A converted log has its sub-agents' calls inside it, under ids of its own.
        team = [agent for agent in team if agent.is_conversion == team[0].is_conversion]
        own = [_unseen(agent, agents, counted_steps, counted_usage) for agent in team]
        if sessions and not any(agent.steps for agent in own):  # It only repeats earlier logs.
            sessions[-1] = replace(sessions[-1], paths=tuple(sorted({*sessions[-1].paths, *paths})))
        else:
            stated = _own_totals(team[0], own[0], totals)
            cost = team_cost(own, stated, _first(agent.model for agent in own) or "", prices)
            sessions.append(_session(session_id, own, paths, _was_driven(team[0]), cost))
        totals += team[0].running_totals
    return sessions


def _with_own_ids(parts: Sequence[Part]) -> Iterator[Part]:
    """The parts, with a new id for each unmarked sub-agent that logged under its parent's id."""
    by_id: dict[str, list[Part]] = defaultdict(list)
    for part in parts:
        if part.is_timed and not part.is_conversion:
            by_id[part.session_id].append(part)
    for part in parts:
        name = part.session_id
        if part.is_timed and any(_was_started_by(other, part) for other in by_id[name]):
            yield replace(part, session_id=f"{name}/{part.steps[0].key:x}", parent_id=name)
        else:
            yield part


def _was_started_by(parent: Part, part: Part) -> bool:
    """Whether `part` has its own prompt and steps, and began while `parent` was working."""
    if part.is_conversion or not (parent.prompt and part.prompt) or parent.prompt == part.prompt:
        return False
    is_during = any(start < part.start < end for start, end in parent.working_spans)
    return is_during and {s.key for s in parent.steps}.isdisjoint(s.key for s in part.steps)


def _precedence(agent: Part, agents: dict[str, Part]) -> tuple[object, ...]:
    """A sort key: parents before sub-agents, and originals before the sessions that copied them."""
    copied = len(_ancestors(agent, agents))
    # An original that is resumed may end after its fork, so use the time of its first total.
    stated = (each.at for total in agent.running_totals for each in total.usage if each.at)
    first_end = next(stated, agent.end.timestamp())
    return bool(agent.parent_id), copied, agent.start, first_end, agent.session_id


def _ancestors(agent: Part, agents: dict[str, Part]) -> set[str]:
    ancestors: set[str] = set()
    waiting = list(agent.resumes)
    while waiting:
        if (name := waiting.pop()) not in ancestors:
            ancestors.add(name)
            waiting += agents[name].resumes if name in agents else ()
    return ancestors


def _root(agent: Part, agents: dict[str, Part]) -> str:
    name, visited = agent.session_id, set()
    while name not in visited and name in agents and (parent := agents[name].parent_id):
        visited.add(name)
        name = parent
    return name


def _merged(copies: list[Part]) -> Part:
    """Merge one agent's logs, such as a moved file, an output stream or a later continuation."""
    copies = [part for part in copies if not part.is_conversion] or copies
    main = min(copies, key=lambda part: (-len(part.steps), not part.prompt, part.path))
    if main.is_conversion:  # Two conversions of one run give its calls different ids.
        copies = [part for part in copies if part.harness == main.harness]
    if len(copies) == 1:
        return main
    steps, last, known = list(main.steps), main, {step.key for step in main.steps}
    others = sorted((p for p in copies if p is not main), key=lambda p: (p.start, p.end, p.path))
    for other in others:
        new = [step for step in other.steps if step.key not in known]
        is_later = other.is_timed and main.is_timed and other.start > last.end
        if is_later or any(step.kind == "call" for step in new):
            is_earlier = other.is_timed and other.end < main.start
            steps, last = (new + steps, last) if is_earlier else (steps + new, other)
            known.update(step.key for step in new)
        elif other.finished and _last_call(other.steps) == _last_call(steps):
            # Only the stream says how the run ended.
            steps += [step for step in new[-1:] if step.kind in ("error", "outage")]
            last = replace(last, finished=True, error=other.error or last.error)
    everything = [main, *others]
    timed = [part for part in everything if part.is_timed] or everything
    in_order = sorted(everything, key=lambda p: (not p.is_timed, p.start, -len(p.usage), p.path))
    return replace(
        main,
        steps=tuple(steps),
        start=min(part.start for part in timed),
        end=max(part.end for part in timed),
        is_timed=timed[0].is_timed,
        finished=last.finished,
        last_message=last.last_message,
        error=last.error,
        headless=any(part.headless for part in copies),
        cwd=next((part.cwd for part in everything if part.cwd), None),
        prompt=next((part.prompt for part in timed + everything if part.prompt), ""),
        failures=tuple(
            {each.key: each for p in reversed(everything) for each in p.failures}.values()
        ),
        usage=_merged_usage(in_order),
        stated_usage=_merged_stated(everything),
        running_totals=_merged_running_totals(in_order),
        stated_usd=max(part.stated_usd for part in copies),
        spans=tuple(span for part in timed for span in part.working_spans),
        peaks=_merged_peaks(everything),
    )


def _merged_usage(copies: list[Part]) -> tuple[Usage, ...]:
    """Each response's usage, from the copy with the most tokens, in time order."""
    found: dict[int, Usage] = {}
    for each in (each for part in copies for each in part.usage):
        first = found.setdefault(each.key, each)
        if each.tokens > first.tokens:
            found[each.key] = each._replace(at=each.at or first.at)
    return tuple(sorted(found.values(), key=lambda each: each.at or math.inf))


def _merged_stated(copies: list[Part]) -> tuple[Usage, ...]:
    """The largest stated usage: that of one copy, or all the copies' dated totals together."""
    dated: Counter[Usage] = Counter()
    for part in copies:
        dated |= Counter(each for each in part.stated_usage if each.at)
    return max(*map(_stated, copies), tuple(dated.elements()), key=tokens_in)


def _merged_running_totals(copies: list[Part]) -> tuple[RunningTotal, ...]:
    """The running totals of all the copies. Of two after the same response, the larger is kept."""
    found: dict[object, RunningTotal] = {}
    for total in (total for part in copies for total in part.running_totals):
        first = found.setdefault(place := total.last or total, total)
        if tokens_in(total.usage) > tokens_in(first.usage):
            found[place] = total
    return tuple(found.values())


def _last_call(steps: Sequence[Step]) -> int | None:
    return next((step.key for step in reversed(steps) if step.kind == "call"), None)


def _merged_peaks(copies: list[Part]) -> tuple[ContextPeak, ...]:
    peaks = [peak for part in copies for peak in part.peaks]
    windows = {peak.model: peak.window for peak in peaks if peak.window}
    return tuple(dict.fromkeys(replace(peak, window=windows.get(peak.model)) for peak in peaks))


def _unseen(
    agent: Part, agents: dict[str, Part], counted_steps: set[int], counted_usage: set[int]
) -> Part:
    """The agent's log without the steps and usage already counted in a related log.

    What remains is added to `counted_steps` and `counted_usage`.
    """
    copied_usage = counted_usage
    if agent.usage_keys_recur and (ancestors := _ancestors(agent, agents)) <= agents.keys():
        sources = (ancestors | {agent.parent_id or ""}) & agents.keys()
        copied_usage = counted_usage & {u.key for name in sources for u in agents[name].usage}
    own = agent
    if counted_steps or copied_usage:
        steps = tuple(step for step in agent.steps if step.key not in counted_steps)
        usage = tuple(each for each in agent.usage if each.key not in copied_usage)
        failures = tuple(each for each in agent.failures if each.key not in counted_steps)
        own = replace(agent, steps=steps, usage=usage, failures=failures)
        if steps and steps[0] is not agent.steps[0]:
            own = replace(own, start=steps[0].at or agent.start)
    if len(agents) > 1:
        counted_steps.update(step.key for step in own.steps)
        counted_usage.update(each.key for each in own.usage)
    return own


def _stated(agent: Part) -> tuple[Usage, ...]:
    return agent.stated_usage or (Usage(other=agent.stated_tokens),)


def _own_totals(whole: Part, own: Part, earlier: list[RunningTotal]) -> StatedUsage:
    copied: set[int] = set()
    if own is not whole:
        copied = {each.key for each in whole.usage} - {each.key for each in own.usage}
    if whole.running_totals:
        return own_share(whole, earlier, copied)
    # A copy's totals include the original's.
    return StatedUsage((), 0) if copied else StatedUsage(_stated(whole), whole.stated_usd)


def _was_driven(agent: Part) -> bool:
    kinds = ["start", *(step.kind for step in agent.steps)]
    turns = sum(before != "prompt" and kind == "prompt" for before, kind in pairwise(kinds))
    return turns > 1 and not agent.headless and not agent.parent_id


def _session(
    session_id: str, team: list[Part], paths: set[str], interactive: bool, cost: Cost
) -> Transcript:
    lead = team[0]
    timed = [agent for agent in team if agent.is_timed] or team
    start, end = min(agent.start for agent in timed), max(agent.end for agent in timed)
    spans = [span for agent in timed for span in agent.working_spans]
    at_work = stretches_of(spans, start) if timed[0].is_timed else []
    seconds = round(sum(until - since for since, until in at_work), 3) if at_work else None
    if not seconds and any(step.kind == "call" for step in lead.steps):
        seconds = None  # Only the log's header has a timestamp, so the duration is unknown.
    if lead.stated_seconds:  # An output stream has few timestamps, if any.
        seconds = max(seconds or 0, lead.stated_seconds)
    signals = measure(team)
    unknown: Counter[str] = Counter()
    for agent in team:
        unknown.update(agent.unknown_events)
    return Transcript(
        id=session_id,
        harness=lead.harness,
        path=lead.path,
        paths=tuple(sorted(paths)),
        start=start,
        end=end,
        duration_seconds=seconds,
        at_work=at_work,
        model=_first(agent.model for agent in team),
        cwd=_first(agent.cwd for agent in team),
        tokens=sum(sum(kinds.values()) for kinds in cost.tokens.values()) or None,
        cost=cost,
        finished=lead.finished and not lead.parent_id,
        interactive=interactive,
        title=lead.title or one_line(lead.prompt or lead.last_message, 80),
        prompt=lead.prompt,
        last_message=lead.last_message,
        commands=tuple(dict.fromkeys(c for agent in team for c in agent.commands))[:MAX_COMMANDS],
        failures=worst(each for agent in team for each in agent.failures),
        evidence=evidence_of(team, signals, interactive=interactive),
        signals=signals,
        unknown_events=dict(sorted(unknown.items())),
    )


def _first(values: Iterable[str | None]) -> str | None:
    return next(filter(None, values), None)
