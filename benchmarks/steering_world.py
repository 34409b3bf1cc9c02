"""A simulated agent, the policies that advise it, and one closed-loop run."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from trimtab.core.session import Session
from trimtab.core.taxonomy import LANES
from trimtab.recommendation import Coverage, Diversity, PrQueue
from trimtab.settings import Settings
from trimtab.steering.diversity import measure_diversity
from trimtab.steering.heartbeat import measure_heartbeat
from trimtab.steering.lanes import measure_lanes
from trimtab.steering.selector.friction import measure_friction
from trimtab.steering.selector.recommend import recommend
from trimtab.steering.weights import Steering, steer

SESSIONS = 600
COLLAPSE, RUNS_DRY, RECOVERY = 200, 300, 400
STEADY_MEANS = (0.40, 0.45, 0.50, 0.55, 0.60, 0.65, 0.70)
SPREAD = 0.15
FOLLOW_RATE = 0.70
MONITORING_IDLE_RATE = 0.85
RESTRAINT_GRADE = 0.35
START = datetime(2026, 1, 1, tzinfo=UTC)


class World:
    """Ten lanes. The seed deals out their roles, so no policy gains from a lane's name."""

    def __init__(self, seed: int) -> None:
        names = [lane for lane in LANES if lane not in ("monitoring", "research")]
        random.Random(f"roles {seed}").shuffle(names)
        self.collapsing, *steady = names
        self.means = dict(zip(steady, STEADY_MEANS, strict=True))
        self.means |= {self.collapsing: 0.70, "research": 0.70, "monitoring": 0.60}

    def mean(self, lane: str, step: int) -> float:
        return 0.30 if lane == self.collapsing and COLLAPSE <= step < RECOVERY else self.means[lane]

    def idle_rate(self, lane: str, step: int) -> float:
        if lane == "research":
            return float(step >= RUNS_DRY)
        return MONITORING_IDLE_RATE if lane == "monitoring" else 0.0

    def expected(self, lane: str, step: int) -> float:
        idle = self.idle_rate(lane, step)
        return idle * RESTRAINT_GRADE + (1 - idle) * self.mean(lane, step)


@dataclass(frozen=True)
class View:
    """What a policy is shown before each session. Only the oracle looks at `world`."""

    sessions: Sequence[Session]
    steering: Steering
    diversity: Diversity
    settings: Settings
    now: datetime
    chance: random.Random
    world: World

    @property
    def allowed(self) -> list[str]:
        """The diversity rule: no lane that has had three of the last five sessions."""
        return [lane for lane in LANES if lane not in self.diversity.overrepresented]


Policy = Callable[[View], tuple[str, bool]]
"""Gives the lane advised, and whether it is a probe."""


def round_robin(view: View) -> tuple[str, bool]:
    return LANES[len(view.sessions) % len(LANES)], False


def rules_alone(view: View) -> tuple[str, bool]:
    """The heartbeat and the diversity tracker: a missing lane, by weight, never an avoided one."""
    lanes = [lane for lane in view.allowed if lane not in view.steering.avoid] or view.allowed
    lanes = [lane for lane in lanes if lane in view.diversity.missing] or lanes
    measured = view.steering.lanes
    weights = [measured[lane].weight if lane in measured else 1 for lane in lanes]
    return view.chance.choices(lanes, weights)[0], False


def plain_thompson(view: View) -> tuple[str, bool]:
    """Beta(1, 1) arms, graded rewards, and a decay of 0.99 on the arm played."""
    arms = dict.fromkeys(LANES, (0.0, 0.0))
    for session in view.sessions:
        (wins, losses), reward = arms[session.category], session.grade or 0
        arms[session.category] = (0.99 * wins + reward, 0.99 * losses + 1 - reward)
    draws = {n: view.chance.betavariate(1 + arms[n][0], 1 + arms[n][1]) for n in view.allowed}
    return max(draws, key=draws.__getitem__), False


def trimtab(view: View) -> tuple[str, bool]:
    first = recommend(
        sessions=view.sessions,
        steering=view.steering,
        diversity=view.diversity,
        friction=measure_friction(view.sessions, view.settings),
        tasks=(),
        pr_queue=PrQueue(),
        alerts=(),
        coverage=Coverage(),
        advice_log=(),
        settings=view.settings,
        now=view.now,
    ).picks[0]
    return first.category, first.probe


def oracle(view: View) -> tuple[str, bool]:
    return max(view.allowed, key=lambda lane: view.world.expected(lane, len(view.sessions))), False


POLICIES: dict[str, Policy] = {
    "Round-robin": round_robin,
    "Rules alone": rules_alone,
    "Plain Thompson": plain_thompson,
    "Trimtab": trimtab,
    "Oracle": oracle,
}


@dataclass
class Run:
    world: World
    sessions: list[Session] = field(default_factory=list)
    probes: set[int] = field(default_factory=set)
    against_diversity: int = 0
    in_drift: int = 0
    monitoring_avoided: int = 0


def simulate(policy: Policy, seed: int, settings: Settings) -> Run:
    """Every policy meets the same luck: the same lapses, noise and idle scans at each step."""
    run = Run(World(seed))
    luck, chance = random.Random(f"luck {seed}"), random.Random(f"policy {seed}")
    sessions, rules = run.sessions, settings.steering
    for step in range(SESSIONS):
        now = START + timedelta(hours=step)
        steering = steer(
            measure_heartbeat(sessions, rules, now), measure_lanes(sessions, rules), rules
        )
        diversity = measure_diversity(sessions, LANES, rules)
        advised, is_probe = policy(
            View(sessions, steering, diversity, settings, now, chance, run.world)
        )
        if is_probe:
            run.probes.add(step)
        run.against_diversity += advised in diversity.overrepresented
        run.in_drift += steering.heartbeat.status == "drift"
        run.monitoring_avoided += "monitoring" in steering.avoid

        follows, whim = luck.random() < FOLLOW_RATE, luck.choice(LANES)
        lane = advised if follows else whim
        idle = luck.random() < run.world.idle_rate(lane, step)
        grade = min(max(luck.gauss(run.world.mean(lane, step), SPREAD), 0), 1)
        sessions.append(
            Session(
                id=f"{seed}-{step}",
                time=now,
                category=lane,
                recommended_category=advised,
                grade=RESTRAINT_GRADE if idle else grade,
                kind="restraint" if idle else "output",
            )
        )
    return run
