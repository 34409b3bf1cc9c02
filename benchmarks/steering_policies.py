"""The policies that advise a simulated agent, and one closed-loop run."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import cycle
from statistics import fmean

from steering_world import RESTRAINT, SESSIONS, Work, World

from trimtab.alerts.watch import watch
from trimtab.core.session import Session
from trimtab.core.taxonomy import LANES
from trimtab.recommendation import Coverage, PrQueue, Recommendation
from trimtab.settings import Settings
from trimtab.steering.diversity import measure_diversity
from trimtab.steering.heartbeat import checked_heartbeat, withhold
from trimtab.steering.lanes import lanes_in_use, measure_lanes
from trimtab.steering.selector.claims import Claims, free_picks
from trimtab.steering.selector.friction import measure_friction
from trimtab.steering.selector.recommend import recommend
from trimtab.steering.weights import steer

START = datetime(2026, 1, 1, tzinfo=UTC)
WARM_UP = 2 * len(LANES)
"""Sessions in rotation before any policy starts. They are not scored."""
SESSIONS_A_DAY = 24
DAY_SPREAD, SESSION_SPREAD = 0.05, 0.16
RUNGS = (0.10, 0.25, 0.40, 0.55, 0.60, 0.70, 0.78, 0.86, 0.92)


@dataclass(frozen=True)
class Conditions:
    follow_rate: float = 0.7
    check_every: int = 40
    """Sessions between runs of the warning checks, which cost far more than the selector."""
    settings: Settings = field(default_factory=Settings)


@dataclass
class Run:
    world: World
    conditions: Conditions
    graded: list[Session] = field(default_factory=list)
    """The sessions whose grades have arrived: all that a policy may see."""
    values: list[float] = field(default_factory=list)
    qualities: list[float] = field(default_factory=list)
    dollars: list[float] = field(default_factory=list)


Policy = Callable[[Run], Iterator[Work]]
"""Yields the advice for each session in turn."""


def round_robin(run: Run) -> Iterator[Work]:
    return map(Work, cycle(LANES))


def best_mean(run: Run) -> Iterator[Work]:
    while True:
        yield Work(_by_recent_mean(run.graded)[0])


def best_four(run: Run) -> Iterator[Work]:
    while True:
        yield from map(Work, _by_recent_mean(run.graded)[:4])


def _by_recent_mean(sessions: Sequence[Session]) -> list[str]:
    grades: dict[str, list[float]] = {lane: [] for lane in LANES}
    for session in sessions:
        grades[session.category].append(session.grade or 0)
    return sorted(LANES, key=lambda lane: -fmean(grades[lane][-20:] or [1]))


def oracle(run: Run) -> Iterator[Work]:
    choices = [Work(lane, model) for lane in LANES for model in run.world.prices]
    while True:
        yield max(choices, key=run.world.foresight)


def trimtab(run: Run) -> Iterator[Work]:
    settings, next_check = run.conditions.settings, run.conditions.check_every
    set_aside: frozenset[str] = frozenset()
    while True:
        now = _time_of(run.world.step)
        if len(run.graded) >= next_check:
            set_aside = watch(run.graded, settings, now).set_aside
            next_check += run.conditions.check_every
        picks = [pick.model_dump() for pick in advise(run.graded, set_aside, settings, now).picks]
        claims: Claims = {}
        for claimant in range(run.world.at_once):
            pick = free_picks(picks, claims, f"{run.world.step}")[0]
            claims[str(claimant)] = {"pick": pick}
            yield Work(pick["category"], pick["model"])


def advise(
    history: Sequence[Session], set_aside: frozenset[str], settings: Settings, now: datetime
) -> Recommendation:
    """The pipeline's steering stages, without the warehouse."""
    rules, sessions = settings.steering, withhold(history, set_aside)
    lanes = lanes_in_use(sessions, settings)
    heartbeat = checked_heartbeat(history, set_aside, (), rules, now)
    return recommend(
        sessions=sessions,
        steering=steer(heartbeat, measure_lanes(sessions, rules), rules, lanes),
        diversity=measure_diversity(sessions, lanes, rules),
        friction=measure_friction(sessions, settings),
        tasks=(),
        pr_queue=PrQueue(),
        alerts=(),
        coverage=Coverage(),
        advice_log=(),
        settings=settings,
        now=now,
    )


def simulate(
    kind: type[World], policy: Policy, seed: int, conditions: Conditions, model: str | None = None
) -> Run:
    """Every policy meets the same luck. Where none is advised, any model runs, or else `model`."""
    run = Run(world := kind(seed), conditions)
    luck, days = random.Random(f"luck {seed}"), random.Random(f"days {seed}")
    moods = [days.gauss(0, DAY_SPREAD) for _ in range(SESSIONS // SESSIONS_A_DAY + 1)]
    advice, rotation = policy(run), round_robin(run)
    warm_up = WARM_UP if world.at_once == 1 else 4 * world.at_once
    pending: list[Session] = []
    for step in range(SESSIONS):
        work = next(rotation if step < warm_up else advice)
        follows, whim = luck.random() < conditions.follow_rate, luck.choice(LANES)
        any_model = luck.choice(list(world.prices))
        work = work if follows or step < warm_up else Work(whim)
        work = work._replace(model=model or work.model or any_model)
        noise = moods[step // SESSIONS_A_DAY] + luck.gauss(0, SESSION_SPREAD)
        pending.append(_session(f"{seed}-{step}", work, world, noise, luck))
        if step >= warm_up:
            run.values.append(world.value(work))
            run.qualities.append(world.quality(work))
            run.dollars.append(world.prices[str(work.model)])
        world.advance(work.lane)
        if world.step % world.at_once == 0:
            late = world.at_once if world.at_once > 1 else 0
            run.graded += [pending.pop(0) for _ in range(len(pending) - late)]
    return run


def _session(name: str, work: Work, world: World, noise: float, luck: random.Random) -> Session:
    padding, idle = world.padding(work.lane), world.is_empty(work.lane)
    seen = world.quality(work) + padding + noise
    grade = RESTRAINT if idle else min(RUNGS, key=lambda rung: abs(rung - seen))
    commits = luck.randint(1, 3) * (3 if padding else 1)
    cost = world.prices[str(work.model)] * luck.lognormvariate(0, 0.4)
    return Session(
        id=name,
        time=_time_of(world.step),
        harness="harness",
        model=work.model,
        duration_seconds=luck.uniform(300, 1800),
        cost_usd=cost if world.shows_prices else None,
        has_record=True,
        category=work.lane,
        category_source="declared",
        grade=grade,
        grade_source="recorded",
        recorded_grade=grade,
        recorded_outcome="noop" if idle else "productive",
        kind="restraint" if idle else "output",
        deliverables=0 if idle else commits,
    )


def _time_of(step: int) -> datetime:
    return START + timedelta(days=step / SESSIONS_A_DAY)
