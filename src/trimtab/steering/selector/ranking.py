"""The cascade: the first tier with work wins, and scores order each tier."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from trimtab.core.taxonomy import mention
from trimtab.inputs.tasks.task import PRIORITIES
from trimtab.recommendation import Pick
from trimtab.steering.selector.probes import due_probe
from trimtab.steering.selector.situation import Candidate, Situation, Term
from trimtab.steering.selector.terms import TERMS

_TIER_REASONS = {1: "active task", 2: "ready backlog task", 3: "a kind of work, with no task named"}
_BEHIND_OTHER_TASKS = 2.75
_BEHIND_THE_CURRENT_LANE = 3.25
_BEHIND_OTHER_LANES = 3.5
_OVERRIDES = {
    1: "the task is already under way",
    2: "the task is ready",
    3: "every other lane scores lower",
}


@dataclass(frozen=True, slots=True)
class _Scored:
    candidate: Candidate
    terms: dict[str, Term]
    score: float
    probe: str | None = None
    """Why it was moved forward."""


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
        found = ((name, term(candidate, situation)) for name, term in TERMS.items())
        terms = {name: Term(round(t.points, 2), t.reason) for name, t in found if t is not None}
        yield _Scored(candidate, terms, round(sum(term.points for term in terms.values()), 2))


def _order(entry: _Scored, situation: Situation) -> tuple[float, float, float, int, str]:
    candidate, task = entry.candidate, entry.candidate.task
    created = task.created.timestamp() if task and task.created else math.inf
    wait = situation.waits[candidate.category]
    name = task.id if task else candidate.category
    return (_band(candidate, situation), -entry.score, created, -wait, name)


def _band(candidate: Candidate, situation: Situation) -> float:
    """Its tier, or the place further back that avoidance sends it to. No score crosses a band."""
    if candidate.task and candidate.task.has_open_parts:
        return _BEHIND_OTHER_TASKS
    if situation.is_poor_guess(candidate) and candidate.category not in situation.avoid:
        return _BEHIND_OTHER_LANES
    if situation.is_rare_detour(candidate) and candidate.category not in situation.avoid:
        return _BEHIND_THE_CURRENT_LANE
    if candidate.category not in situation.avoid or candidate.priority == PRIORITIES["urgent"]:
        return candidate.tier
    if candidate.tier == 1 or candidate.priority == PRIORITIES["high"]:
        return candidate.tier + 0.5
    return candidate.tier + 2


def _in_listed_order(scored: Sequence[_Scored]) -> Iterator[_Scored]:
    """The tasks of an ordered list keep their places, but fill them in the list's order."""
    lists = defaultdict(list)
    for entry in sorted(scored, key=lambda entry: -entry.candidate.rank):
        if (task := entry.candidate.task) and task.rank:
            lists[task.file].append(entry)
    for entry in scored:
        task = entry.candidate.task
        yield lists[task.file].pop() if task and task.rank else entry


def _with_probe(scored: list[_Scored], situation: Situation) -> list[_Scored]:
    """Move a neglected lane of the leading tier forward, though never past pressing work."""
    if not scored:
        return scored
    tier = scored[0].candidate.tier
    rivals = [
        entry
        for entry in scored
        if entry.candidate.tier <= tier
        and not (entry.candidate.rank or situation.is_detour(entry.candidate))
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
        return scored  # It is there on merit.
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
    in_review = task is not None and task.state == "ready_for_review"
    reasons = ["task ready for review" if in_review else _TIER_REASONS[candidate.tier]]
    if entry.probe:
        reasons.append(entry.probe)
    if task and task.rank:
        reasons.append(f"number {task.rank} in a list that is worked in order")
    if override := None if entry.probe else _override(candidate, situation, is_first):
        reasons.append(override)
    telling = (t for name, t in entry.terms.items() if round(t.points, 1) or name == "quality")
    heaviest_first = sorted(telling, key=lambda term: -abs(term.points))
    reasons += [f"{term.reason} ({term.points:+z.1f})" for term in heaviest_first]
    if task and task.category_assumed:
        reasons.append(f"assumed to be {mention(lane)}, as no tag names a lane")
    if route := situation.routes.get(lane):
        reasons.append(route.reason)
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
    )


def _override(candidate: Candidate, situation: Situation, is_first: bool) -> str | None:
    lane = candidate.category
    pressing = candidate.tier == 2 and candidate.priority >= PRIORITIES["high"]
    why = "the task has priority" if pressing else _OVERRIDES[candidate.tier]
    if lane in situation.avoid:
        return f"{mention(lane)} is avoided, but {why}"
    if not (is_first and lane in situation.overused):
        return None
    if lane in (situation.main_lane, situation.current_lane):
        return f"{mention(lane)} is this workspace's main work"
    return f"{mention(lane)} is much used, but {why}"
