"""Ranks candidates into picks: by tier first, and by score within a tier.

Tier 1 is tasks under way, tier 2 is ready tasks, and tier 3 is categories with no task. In names, a
"lane" is a category. A *probe* moves a long-unused category forward, to try it again.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from trimtab.core.taxonomy import mention
from trimtab.core.text import quoted
from trimtab.inputs.tasks.task import PRIORITIES
from trimtab.recommendation import Pick
from trimtab.steering.selector.probes import due_probe
from trimtab.steering.selector.situation import Candidate, Situation, Term
from trimtab.steering.selector.terms import BY_LANE_HISTORY, TERMS, spread_of

_TIER_REASONS = {1: "The task is under way", 2: "The task is ready"}
_ONLY_NAMED = "Your settings or records name this kind of work"
_BEHIND_A_TASK_SYSTEM = 2.25
_BEHIND_OTHER_TASKS = 2.75
_BEHIND_THE_CURRENT_LANE = 3.25
_BEHIND_OTHER_LANES = 3.5
_OVERRIDES = {
    1: "the task is already under way",
    2: "the task is ready",
    3: "no other kind of work is a better choice",
}


@dataclass(frozen=True, slots=True)
class _Scored:
    candidate: Candidate
    terms: dict[str, Term]
    score: float
    probe: str | None = None
    """If it was moved forward as a probe, the reason."""


def rank_picks(situation: Situation) -> list[Pick]:
    scored = sorted(_score_all(situation), key=lambda entry: _order(entry, situation))
    ranked = _with_probe(list(_in_listed_order(scored)), situation)
    offered = [entry for entry in ranked if _is_offered(entry, situation)]
    return [
        _publish(entry, situation, is_first=place == 0)
        for place, entry in enumerate(_within_limit(offered, situation))
    ]


def _score_all(situation: Situation) -> Iterator[_Scored]:
    for candidate in situation.candidates:
        names = (name for name in TERMS if candidate.lane_is_known or name not in BY_LANE_HISTORY)
        found = ((name, TERMS[name](candidate, situation)) for name in names)
        terms = {name: Term(round(t.points, 2), t.reason) for name, t in found if t is not None}
        yield _Scored(candidate, terms, round(sum(term.points for term in terms.values()), 2))


def _order(entry: _Scored, situation: Situation) -> tuple[float, float, int, float, int, str]:
    candidate, task = entry.candidate, entry.candidate.task
    created = task.created.timestamp() if task and task.created else math.inf
    wait = situation.waits[candidate.category]
    name = task.id if task else candidate.category
    position = task.position if task else 0
    return (_band(candidate, situation), -entry.score, position, created, -wait, name)


def _band(candidate: Candidate, situation: Situation) -> float:
    """The main sort key: the candidate's tier, or a higher number if it is demoted."""
    is_avoided = situation.is_avoided(candidate)
    if candidate.task and candidate.task.has_open_parts:
        return _BEHIND_OTHER_TASKS
    if not is_avoided:
        if situation.blocker_of(candidate):
            return _BEHIND_OTHER_TASKS
        if situation.follows_a_task_system(candidate):
            return _BEHIND_A_TASK_SYSTEM
        if situation.is_outclassed(candidate):
            return _BEHIND_OTHER_LANES
        return _BEHIND_THE_CURRENT_LANE if situation.is_rare_detour(candidate) else candidate.tier
    if candidate.priority == PRIORITIES["urgent"]:
        return candidate.tier
    if candidate.tier == 1 or candidate.priority == PRIORITIES["high"]:
        return candidate.tier + 0.5
    return candidate.tier + 2


def _in_listed_order(scored: Sequence[_Scored]) -> Iterator[_Scored]:
    """Rearrange an ordered list's tasks into list order, within the positions that they hold."""
    lists = defaultdict(list)
    for entry in sorted(scored, key=lambda entry: -entry.candidate.rank):
        if (task := entry.candidate.task) and task.rank:
            lists[task.file].append(entry)
    for entry in scored:
        task = entry.candidate.task
        yield lists[task.file].pop() if task and task.rank else entry


def _with_probe(scored: list[_Scored], situation: Situation) -> list[_Scored]:
    """Move a neglected category of the top tier forward, but never past a high-priority task."""
    if not scored:
        return scored
    tier = scored[0].candidate.tier
    rivals = [
        entry
        for entry in scored
        if entry.candidate.tier <= tier and situation.can_probe(entry.candidate)
    ]
    if (due := due_probe([entry.candidate for entry in rivals], situation)) is None:
        return scored
    probe = next(entry for entry in rivals if entry.candidate.category == due.lane)
    place = next(
        place
        for place, entry in enumerate(scored)
        if entry is probe or entry.candidate.priority < PRIORITIES["high"]
    )
    others = [entry for entry in scored if entry is not probe]
    if scored[place] is probe and due.lane not in situation.avoid:
        return scored  # It already has that place without a probe.
    return [*others[:place], replace(probe, probe=due.reason), *others[place:]]


def _is_offered(entry: _Scored, situation: Situation) -> bool:
    category, task = entry.candidate
    return bool(task or entry.probe) or category not in situation.avoid


def _within_limit(ranked: Sequence[_Scored], situation: Situation) -> Iterator[_Scored]:
    tasks = 0
    for entry in ranked:
        tasks += entry.candidate.task is not None
        if entry.candidate.task is None or tasks <= situation.settings.selector.max_task_picks:
            yield entry


def _publish(entry: _Scored, situation: Situation, is_first: bool) -> Pick:
    candidate = entry.candidate
    lane, task = candidate
    override = None if entry.probe else _override(candidate, situation, is_first)
    reasons = [*filter(None, _reasons(entry, situation, override))] or [_ONLY_NAMED]
    if route := situation.routes.get(lane):
        reasons.append(route.reason)
    is_drawn = (
        "draw" in entry.terms and _band(candidate, situation) == 3 and not (task or entry.probe)
    )
    return Pick(
        tier=candidate.tier,
        task=task.id if task else None,
        category=lane,
        score=entry.score,
        probe=bool(entry.probe),
        reasons=reasons,
        title=task.title if task else f"{lane} work",
        terms={name: term.points for name, term in entry.terms.items()},
        override=override,
        model=route.model if route else None,
        harness=route.harness if route else None,
        file=task.path_in(situation.root) if task else None,
        line=task.line if task else None,
        spread=round(spread_of(candidate, situation), 2) if is_drawn else 0,
        found_by=task.found_by if task else "rule",
    )


def _reasons(entry: _Scored, situation: Situation, override: str | None) -> Iterator[str | None]:
    """The pick's reasons: its status, then the points in its favour, then those against."""
    candidate, task = entry.candidate, entry.candidate.task
    if task and not (override or "").endswith(_OVERRIDES[candidate.tier]):
        in_review = task.state == "ready_for_review"
        yield "The task is ready for review" if in_review else _TIER_REASONS[candidate.tier]
    if task and task.found_by == "model":
        yield "A model's review found it, and worded its title"
    yield entry.probe or override
    if task and task.rank:
        yield f"It is number {task.rank} in a list that is worked in order"
    telling = (
        t
        for name, t in entry.terms.items()
        if round(t.points, 1) or name in ("quality", "priority")
    )
    yield from (term.reason for term in sorted(telling, key=lambda term: -term.points))
    if blocker := situation.blocker_of(candidate):
        yield f"Other work of this kind is blocked by {quoted(blocker.title, 80)}"
    if not task and situation.is_poor(candidate) and not situation.has_a_fair_lane:
        yield "No kind of work that is available is going well"
    if not candidate.lane_is_known:
        yield (
            "Its title does not show what kind of work it is, so it counts as "
            f"{mention(candidate.category)}"
        )


def _override(candidate: Candidate, situation: Situation, is_first: bool) -> str | None:
    lane = candidate.category
    pressing = candidate.tier == 2 and candidate.priority >= PRIORITIES["high"]
    why = "the task has priority" if pressing else _OVERRIDES[candidate.tier]
    if situation.is_avoided(candidate):
        return f"Although {mention(lane)} work is being avoided, {why}"
    if not (is_first and candidate.lane_is_known and lane in situation.overused):
        return None
    if lane == situation.main_lane:
        why = "it is this workspace's main work"
    elif lane == situation.current_lane:
        why = "it has produced the most lately"
    return f"Although {mention(lane)} work has been done a lot lately, {why}"
