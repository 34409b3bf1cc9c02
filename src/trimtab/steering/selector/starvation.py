"""Probes never pass pressing tasks, so the owner is told when those crowd a lane out."""

from collections.abc import Sequence

from trimtab.core.taxonomy import mention
from trimtab.core.text import plural
from trimtab.inputs.tasks.task import PRIORITIES
from trimtab.recommendation import Pick
from trimtab.steering.selector.situation import Situation

_NAMED = 3


def starvation_note(picks: Sequence[Pick], situation: Situation) -> str | None:
    tasks = {candidate.task.id: candidate for candidate in situation.candidates if candidate.task}
    if not picks or picks[0].probe or not (first := tasks.get(picks[0].task or "")):
        return None
    is_pressing = first.priority >= PRIORITIES["high"]
    starved = {
        candidate.category: situation.waits[candidate.category]
        for candidate in situation.candidates
        if candidate.category != first.category
        and (candidate.task or (is_pressing and not situation.has_run_dry(candidate)))
        and situation.wait_of(candidate) >= situation.settings.selector.probe_until
    }
    if not starved:
        return None
    longest_first = sorted(starved, key=lambda lane: (-starved[lane], lane))
    named = [f"{mention(n)} for {plural(starved[n], 'session')}" for n in longest_first[:_NAMED]]
    more = f" and {plural(len(starved) - _NAMED, 'more lane')}" if len(starved) > _NAMED else ""
    cause = "High-priority tasks" if is_pressing else "Other tasks"
    return f"{cause} come first, and no session has worked in {', '.join(named)}{more}"
