"""How often `trimtab changes` gives a verdict, on simulated fleets with good and bad days.

python benchmarks/change_verdicts.py [--trials 400] [--seed 1000]
"""

import argparse
from datetime import UTC, datetime, timedelta
from itertools import product

import numpy as np

from trimtab.core.session import Session
from trimtab.insights.change import Change
from trimtab.insights.experiments import assess_changes

SIDE = 200
LANES = {"code": 0.68, "triage": 0.5, "content": 0.6}
MIXES = ((0.5, 0.25, 0.25), (0.3, 0.45, 0.25))
"""The mix of work moves with the change, which must not be taken for its effect."""
SESSION_SPREAD = 0.15


def verdict(random: np.random.Generator, effect: float, per_day: int, day_spread: float) -> str:
    start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=random.random())
    days = random.normal(0, day_spread, 2 * SIDE // per_day + 3)
    lanes = np.concatenate([random.choice(list(LANES), SIDE, p=mix) for mix in MIXES]).tolist()
    sessions = []
    for n, lane in enumerate(lanes):
        time = start + timedelta(days=n / per_day)
        mean = LANES[lane] + days[(time.date() - start.date()).days] + effect * (n >= SIDE)
        grade = min(max(random.normal(mean, SESSION_SPREAD), 0), 1)
        sessions.append(Session(str(n), time, category=lane, grade=grade))
    change = Change(title="", time=sessions[SIDE].time, kind="instructions")
    return assess_changes([change], sessions)[0].verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    random, trials = np.random.default_rng(options.seed), range(options.trials)
    print("sessions a day | spread of days | verdicts with no effect | 0.10 found")
    for per_day, spread in product((5, 24, 50, 100), (0, 0.03, 0.05)):
        false = np.mean([verdict(random, 0, per_day, spread) != "unclear" for _ in trials])
        found = np.mean([verdict(random, 0.1, per_day, spread) == "better" for _ in trials])
        print(f"{per_day:14} | {spread:14} | {false:23.1%} | {found:10.1%}")


if __name__ == "__main__":
    main()
