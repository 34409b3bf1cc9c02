"""A family of parts in, its sessions out, with every call counted once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from trimtab.core.text import one_line
from trimtab.inputs.transcripts.health.signals import measure
from trimtab.inputs.transcripts.part import ContextPeak, Part, Step
from trimtab.inputs.transcripts.proof import prove
from trimtab.inputs.transcripts.recorder import MAX_COMMANDS
from trimtab.inputs.transcripts.transcript import Transcript


def combine(parts: Sequence[Part]) -> list[Transcript]:
    """Sub-agents join their parent. A resumed or forked session keeps only what it added."""
    copies: dict[str, list[Part]] = defaultdict(list)
    for part in parts:
        copies[part.session_id].append(part)
    agents = {name: _merged(same) for name, same in copies.items()}
    teams: dict[str, list[Part]] = defaultdict(list)
    for agent in sorted(agents.values(), key=lambda agent: _seniority(agent, agents)):
        teams[_root(agent, agents)].append(agent)

    sessions: list[Transcript] = []
    counted_steps: set[int] = set()
    counted_usage: set[int] = set()
    for session_id, team in teams.items():
        paths = {part.path for agent in team for part in copies[agent.session_id]}
        # A converted log has its sub-agents' calls inside it, under ids of its own.
        team = [agent for agent in team if agent.is_conversion == team[0].is_conversion]
        own = [_unseen(agent, counted_steps, counted_usage) for agent in team]
        if sessions and not any(agent.steps for agent in own):  # Nothing but a copy.
            sessions[-1] = replace(sessions[-1], paths=tuple(sorted({*sessions[-1].paths, *paths})))
        else:
            sessions.append(_session(session_id, own, paths, _was_driven(team[0])))
    return sessions


def _seniority(agent: Part, agents: dict[str, Part]) -> tuple[object, ...]:
    """Parents before sub-agents, and originals before the sessions that copied them."""
    ancestors: set[str] = set()
    waiting = list(agent.resumes)
    while waiting:
        if (name := waiting.pop()) not in ancestors:
            ancestors.add(name)
            waiting += agents[name].resumes if name in agents else ()
    return bool(agent.parent_id), len(ancestors), agent.start, agent.end, agent.session_id


def _root(agent: Part, agents: dict[str, Part]) -> str:
    name, visited = agent.session_id, set()
    while name not in visited and name in agents and (parent := agents[name].parent_id):
        visited.add(name)
        name = parent
    return name


def _merged(copies: list[Part]) -> Part:
    """Logs of one agent: a moved file, its stream beside its session file, a later stretch."""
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
        usage=tuple(dict(sorted(pair for part in copies for pair in part.usage)).items()),
        stated_tokens=max(part.stated_tokens for part in copies),
        peaks=_merged_peaks(everything),
    )


def _last_call(steps: Sequence[Step]) -> int | None:
    return next((step.key for step in reversed(steps) if step.kind == "call"), None)


def _merged_peaks(copies: list[Part]) -> tuple[ContextPeak, ...]:
    peaks = [peak for part in copies for peak in part.peaks]
    windows = {peak.model: peak.window for peak in peaks if peak.window}
    return tuple(dict.fromkeys(replace(peak, window=windows.get(peak.model)) for peak in peaks))


def _unseen(agent: Part, counted_steps: set[int], counted_usage: set[int]) -> Part:
    """The agent's log, less what an earlier one of the family already holds."""
    steps, usage = agent.steps, agent.usage
    if counted_steps or counted_usage:
        steps = tuple(step for step in steps if step.key not in counted_steps)
        usage = tuple(pair for pair in usage if pair[0] not in counted_usage)
    counted_steps.update(step.key for step in steps)
    counted_usage.update(key for key, _ in usage)
    start = agent.start
    if steps and steps[0] is not agent.steps[0]:
        start = steps[0].at or start
    return replace(agent, steps=steps, usage=usage, start=start)


def _was_driven(agent: Part) -> bool:
    kinds = ["start", *(step.kind for step in agent.steps)]
    turns = sum(before != "prompt" and kind == "prompt" for before, kind in pairwise(kinds))
    return turns > 1 and not agent.headless and not agent.parent_id


def _session(session_id: str, team: list[Part], paths: set[str], interactive: bool) -> Transcript:
    lead = team[0]
    timed = [agent for agent in team if agent.is_timed] or team
    start, end = min(agent.start for agent in timed), max(agent.end for agent in timed)
    seconds = (end - start).total_seconds() if timed[0].is_timed else None
    if not seconds and any(step.kind == "call" for step in lead.steps):
        seconds = None  # Only its header has a time.
    if lead.stated_seconds:  # A stream stamps few of its lines, if any.
        seconds = max(seconds or 0, lead.stated_seconds)
    spent = sum(tokens for agent in team for _, tokens in agent.usage)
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
        model=_first(agent.model for agent in team),
        cwd=_first(agent.cwd for agent in team),
        tokens=max(spent, lead.stated_tokens) or None,
        finished=lead.finished and not lead.parent_id,
        interactive=interactive,
        title=lead.title or one_line(lead.prompt or lead.last_message, 80),
        prompt=lead.prompt,
        last_message=lead.last_message,
        commands=tuple(dict.fromkeys(c for agent in team for c in agent.commands))[:MAX_COMMANDS],
        evidence=prove(team, signals, interactive=interactive),
        signals=signals,
        unknown_events=dict(sorted(unknown.items())),
    )


def _first(values: Iterable[str | None]) -> str | None:
    return next(filter(None, values), None)
