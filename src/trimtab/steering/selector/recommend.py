"""Assembles the recommendation that a run publishes. In names, a "lane" is a category."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from trimtab.core.session import Session
from trimtab.inputs.tasks.task import CLOSED, Task
from trimtab.recommendation import (
    Alert,
    Coverage,
    Diversity,
    Friction,
    OwnerTask,
    PrQueue,
    Recommendation,
)
from trimtab.settings import Settings
from trimtab.steering.lanes import lanes_in_use, named_lanes
from trimtab.steering.selector.advice_log import Advice
from trimtab.steering.selector.bandit import estimate_lanes, saturation_note
from trimtab.steering.selector.follow_through import measure_follow_through
from trimtab.steering.selector.probes import starvation_note
from trimtab.steering.selector.ranking import rank_picks
from trimtab.steering.selector.situation import Candidate, Situation
from trimtab.steering.selector.waiting import advise_wait, budget_note, budget_wait, is_idle
from trimtab.steering.weights import Steering

_MOST_FOR_THE_OWNER = 100


def recommend(
    *,
    sessions: Sequence[Session],
    steering: Steering,
    diversity: Diversity,
    friction: Friction,
    tasks: Sequence[Task],
    pr_queue: PrQueue,
    alerts: Sequence[Alert],
    coverage: Coverage,
    advice_log: Sequence[Advice],
    settings: Settings,
    now: datetime,
    spenders: Sequence[Session] = (),
    root: Path | None = None,
) -> Recommendation:
    """Build the recommendation. The same inputs always give the same result.

    `sessions` are those that count towards the advice, oldest first. `spenders` are the sessions
    whose cost counts against the daily budget.
    """
    heartbeat = steering.heartbeat.model_copy(update={"idle": is_idle(sessions, settings.steering)})
    targets = {
        settings.categories.canonical(name) or name: share
        for name, share in settings.selector.target_shares.items()
    }
    stopped_tasks = {name for blocker in steering.blockers for name in blocker.tasks}
    stopped_lanes = {name for blocker in steering.blockers for name in blocker.categories}
    possible = [task for task in tasks if task.id not in stopped_tasks]
    ready = [Candidate(task.category, task) for task in possible if task.ready]
    lanes = [lane for lane in lanes_in_use(sessions, settings) if lane not in stopped_lanes]
    candidates = [*ready, *map(Candidate, lanes)]
    estimates = estimate_lanes(sessions, sorted({c.category for c in candidates}), settings, now)
    named = named_lanes(sessions, settings)
    situation = Situation(
        sessions=sessions,
        candidates=candidates,
        named=named,
        lanes=steering.lanes,
        avoid=steering.avoid,
        blockers=steering.blockers,
        estimates=estimates,
        diversity=diversity,
        friction=friction,
        pr_queue=pr_queue,
        targets=targets,
        settings=settings,
        use_grades=True,
        root=root,
    )
    # Without grades, offer only ready tasks and the categories that the workspace names.
    asked_for = [*ready, *map(Candidate, sorted(named - stopped_lanes))]
    ungraded = replace(situation, candidates=asked_for, avoid=(), use_grades=False)
    if heartbeat.status == "insufficient_data" or heartbeat.stale:
        situation = ungraded
    picks = rank_picks(situation)
    budget = settings.selector.daily_budget_usd
    waits = (
        advise_wait(sessions, possible, bool(picks), settings.selector, now),
        budget_wait(spenders, budget, now),
    )
    notes = (
        starvation_note(picks, situation),
        budget_note(spenders, budget, now),
        saturation_note(sessions, estimates, settings),
    )
    return Recommendation(
        as_of=now,
        valid_until=now + timedelta(hours=settings.steering.valid_hours),
        heartbeat=heartbeat,
        categories=steering.lanes,
        avoid=steering.avoid,
        prefer=steering.prefer,
        diversity=diversity,
        friction=friction,
        picks=picks,
        alerts=list(alerts),
        coverage=coverage,
        blockers=list(steering.blockers),
        wait=max(filter(None, waits), key=lambda wait: wait.until, default=None),
        fallback_picks=rank_picks(ungraded),
        estimates=estimates,
        pr_queue=pr_queue,
        tasks=dict(sorted(Counter(map(_standing_of, tasks)).items())),
        waiting_on_owner=_waiting_on_owner(tasks, root),
        next_task_wakes=min(filter(None, (task.wait_until for task in tasks)), default=None),
        notes=list(filter(None, notes)),
        follow_through=measure_follow_through(sessions, advice_log),
        claim_minutes=settings.selector.claim_minutes,
    )


def _waiting_on_owner(tasks: Sequence[Task], root: Path | None) -> list[OwnerTask]:
    owners = sorted((it for it in tasks if it.needs == "owner"), key=lambda it: it.position)
    return [
        OwnerTask(
            id=it.id, title=it.title, file=it.path_in(root), line=it.line, found_by=it.found_by
        )
        for it in owners[:_MOST_FOR_THE_OWNER]
    ]


def _standing_of(task: Task) -> str:
    if task.ready:
        return "ready"
    return "closed" if task.state in CLOSED else "blocked"
