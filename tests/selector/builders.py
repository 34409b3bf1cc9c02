"""Histories and tasks, and the whole path from them to a recommendation."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from trimtab.core.session import Session
from trimtab.inputs.tasks.task import Task
from trimtab.insights.blocked_work import find_blocked_work
from trimtab.recommendation import Coverage, PrQueue
from trimtab.settings import Settings
from trimtab.state import StateDir
from trimtab.steering.diversity import measure_diversity
from trimtab.steering.heartbeat import measure_heartbeat
from trimtab.steering.lanes import lanes_in_use, measure_lanes
from trimtab.steering.selector.friction import measure_friction
from trimtab.steering.selector.recommend import recommend
from trimtab.steering.weights import steer

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)
STEP = timedelta(minutes=10)


def did(category, grade=0.7, **fields):
    return Session(id="", time=NOW, category=category, grade=grade, **{"kind": "output"} | fields)


def idle(category="monitoring"):
    return did(category, 0.35, kind="restraint")


def rounds(count, **grades):
    return [did(category, grade) for _ in range(count) for category, grade in grades.items()]


def history(sessions):
    """The sessions, ten minutes apart, the last of them ten minutes ago."""
    return [
        replace(session, id=f"s{at}", time=NOW - (len(sessions) - at) * STEP)
        for at, session in enumerate(sessions)
    ]


def task(name, category="code", **fields):
    return Task(id=name, category=category, **{"title": name, "ready": True} | fields)


def advise(
    sessions=(),
    tasks=(),
    *,
    queue=None,
    log=(),
    alerts=(),
    now=NOW,
    lanes=(),
    problems=(),
    **selector,
):
    settings = Settings(selector=selector, categories={"lanes": lanes})
    sessions, rules = history(sessions), settings.steering
    return recommend(
        sessions=sessions,
        steering=steer(
            measure_heartbeat(sessions, rules, now),
            measure_lanes(sessions, rules),
            rules,
            lanes_in_use(sessions, settings),
            [task.category for task in tasks if task.ready],
            find_blocked_work(problems, sessions, tasks, settings.selector, now),
        ),
        diversity=measure_diversity(sessions, lanes_in_use(sessions, settings), rules),
        friction=measure_friction(sessions, settings),
        tasks=tasks,
        pr_queue=queue or PrQueue(),
        alerts=alerts,
        coverage=Coverage(),
        advice_log=log,
        settings=settings,
        now=now,
        spenders=sessions,
    )


def order(recommendation):
    return [pick.task or pick.category for pick in recommendation.picks]


def first(*arguments, **options):
    return order(advise(*arguments, **options))[0]


def publish(workspace, recommendation):
    state = StateDir.of(workspace)
    state.create()
    state.recommendation.write_text(recommendation.model_dump_json(), encoding="utf-8")
    return state


HEALTHY = rounds(10, code=0.75, content=0.65, infrastructure=0.6)
DRIFTING = rounds(10, triage=0.2, code=0.65, content=0.6)
"""In drift, with triage avoided."""
