"""False alerts on healthy simulated fleets, and how soon a fleet-wide fall is caught.

    python benchmarks/alert_rates.py [--fleets N] [--falls N] [--step N] [--seed N]

Each fleet runs 100 sessions a day with grades of standard deviation 0.15. The checks are run as
a live fleet would run them: again every few sessions, on the history up to that point.
"""

import argparse
import math
import random
import statistics
import time
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from trimtab.alerts.watch import watch
from trimtab.core.session import Session
from trimtab.recommendation import Alert
from trimtab.settings import Settings

PER_DAY, HEALTHY_DAYS, SPREAD = 100, 14, 0.15
HEALTHY, FALLEN = 0.712, 0.655
FLEET_SESSIONS, LONGEST_WAIT = 2000, 600
START = datetime(2026, 1, 1, tzinfo=UTC)
BACKENDS = (("claude-code", "opus"), ("claude-code", "haiku"), ("codex", "gpt"), ("gptme", "opus"))
LANE_OFFSETS = {
    "code": 0.06, "infrastructure": 0.03, "content": 0.0, "research": 0.0, "cleanup": -0.03,
    "triage": -0.06,
}  # fmt: skip
LADDER = (0.40, 0.55, 0.60, 0.70, 0.78, 0.86, 0.92)
SHAPES = ("plain", "judged", "moody", "ladder", "untidy")
DAILY_SPREAD = 0.03
"""Of a moody fleet's own mean, from one day to the next."""
SETTINGS = Settings()


def simulate(rng: random.Random, shape: str, means: list[float]) -> list[Session]:
    sessions, moment = [], START
    moods: dict[date, float] = defaultdict(lambda: rng.gauss(0, DAILY_SPREAD))
    for number, mean in enumerate(means):
        moment += timedelta(days=rng.expovariate(PER_DAY))
        mood = moods[moment.date()] if shape == "moody" else 0
        sessions.append(_session(rng, shape, f"s{number}", moment, mean + mood))
    return sessions


def _session(rng: random.Random, shape: str, name: str, moment: datetime, mean: float) -> Session:
    harness, model = rng.choices(BACKENDS, (4, 2, 3, 1))[0]
    category = rng.choice(list(LANE_OFFSETS))
    if shape != "plain":
        mean += LANE_OFFSETS[category]
    grade = _within_scale(rng.gauss(mean, SPREAD))
    if shape == "ladder":
        grade = min(LADDER, key=lambda rung: abs(rung - grade))
    session = Session(
        name, moment, harness=harness, model=model, category=category, has_record=True,
        duration_seconds=rng.lognormvariate(6.3, 0.9), grade=grade, recorded_grade=grade,
        grade_source="recorded", kind="output", recorded_outcome="productive",
        deliverables=rng.randint(1, 6),
    )  # fmt: skip
    if shape == "untidy":
        session = _with_mishaps(rng, session)
    if shape in ("judged", "untidy") and session.grade is not None and rng.random() < 0.9:
        score = _within_scale(rng.gauss(0.2 + 0.65 * session.grade, 0.12))
        session = replace(session, judge="judge", judge_score=score)
    return session


def _with_mishaps(rng: random.Random, session: Session) -> Session:
    """The background of a sound fleet: some empty, failed, refused and unlabelled sessions."""
    empty = replace(session, deliverables=0, kind="fruitless", recorded_outcome="noop", grade=0.25)
    if session.category in SETTINGS.grading.restraint_categories:
        empty = replace(empty, kind="restraint", grade=0.35, duration_seconds=rng.uniform(20, 200))
    failed = replace(empty, kind="fruitless", recorded_outcome="failed", failed=True, grade=0.1)
    ungraded = replace(session, grade=None, grade_source=None, kind=None, deliverables=None)
    mishaps = (
        (empty, 8),
        (replace(empty, kind="bookkeeping", recorded_outcome="productive", grade=0.25), 4),
        (replace(failed, duration_seconds=rng.uniform(1, 60)), 3),
        (replace(ungraded, ungraded_reason="refused"), 1),
        (replace(ungraded, ungraded_reason="no_evidence"), 2),
        (replace(session, category="unknown"), 3),
        (session, 79),
    )
    chosen = rng.choices(*zip(*mishaps, strict=True))[0]
    return replace(chosen, recorded_grade=chosen.grade)


def _within_scale(value: float) -> float:
    return round(min(max(value, 0.0), 1.0), 3)


def alerts_after(sessions: list[Session], count: int) -> list[Alert]:
    return watch(sessions[:count], SETTINGS, sessions[count - 1].time).alerts


def false_alerts(sessions: list[Session], step: int) -> Counter[str]:
    """Every start counts, also that of an alert that had ended or has changed its subject."""
    started: Counter[str] = Counter()
    active: set[tuple[str, str]] = set()
    for count in range(step, len(sessions) + 1, step):
        now = {(alert.check, str(alert.subject)) for alert in alerts_after(sessions, count)}
        started.update(check for check, _ in now - active)
        active = now
    return started


def sessions_to_catch(sessions: list[Session], healthy: int, step: int) -> float:
    for waited in range(step, LONGEST_WAIT + 1, step):
        if any(alert.kind == "quality" for alert in alerts_after(sessions, healthy + waited)):
            return waited
    return math.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fleets", type=int, default=10, help="healthy fleets of each shape")
    parser.add_argument("--falls", type=int, default=100, help="falling fleets of each shape")
    parser.add_argument("--step", type=int, default=10, help="sessions between refreshes")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)

    for shape in SHAPES if options.fleets else ():
        started: Counter[str] = Counter()
        for _ in range(options.fleets):
            started += false_alerts(simulate(rng, shape, [HEALTHY] * FLEET_SESSIONS), options.step)
        rate = started.total() / options.fleets
        print(f"{shape}: {rate:.2f} false alerts per {FLEET_SESSIONS:,} sessions {dict(started)}")

    healthy = HEALTHY_DAYS * PER_DAY
    means = [HEALTHY] * healthy + [FALLEN] * LONGEST_WAIT
    for shape in SHAPES[:3] if options.falls else ():
        fleets = (simulate(rng, shape, means) for _ in range(options.falls))
        waits = sorted(sessions_to_catch(fleet, healthy, options.step) for fleet in fleets)
        print(
            f"{shape}: fall caught after a median of {statistics.median(waits):g} sessions, "
            f"nine in ten by {waits[math.ceil(0.9 * len(waits)) - 1]:g}, "
            f"{waits.count(math.inf)} of {len(waits)} not within {LONGEST_WAIT}"
        )

    history = simulate(rng, "untidy", [HEALTHY] * SETTINGS.steering.history)
    began = time.process_time()
    for _ in range(5):
        alerts_after(history, len(history))
    print(f"{len(history):,} sessions: {(time.process_time() - began) * 200:.0f} ms of CPU")


if __name__ == "__main__":
    main()
