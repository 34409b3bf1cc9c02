"""How often `trimtab changes` gives a verdict, on simulated fleets with good and bad days,
and how often it says that a problem stopped after a change.

python benchmarks/change_verdicts.py [--trials 400] [--seed 1000]
"""

import argparse
from datetime import UTC, datetime, timedelta
from itertools import product

import numpy as np

from trimtab.core.session import Session
from trimtab.insights.change import Change
from trimtab.insights.experiments import assess_changes
from trimtab.insights.problem import Problem
from trimtab.insights.problem_outcomes import with_problem_outcomes

SIDE = 200
LANES = {"code": 0.68, "triage": 0.5, "content": 0.6}
MIXES = ((0.5, 0.25, 0.25), (0.3, 0.45, 0.25))
"""The mix of work moves with the change, which must not be taken for its effect."""
SESSION_SPREAD = 0.15
PROBLEM_BEGINS, PROBLEM_ENDS, SESSIONS = 100, 140, 200
ERROR = "the registry token has expired"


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


def credited(random: np.random.Generator, rate: float, edit_every: int, cure: str | None) -> str:
    """The title of the change that a problem is said to have stopped after, or nothing.

    The problem ends at a change that says `cure`, or by itself. Unrelated edits come at random.
    """
    start = datetime(2026, 1, 1, tzinfo=UTC)
    sessions = [Session(str(n), start + timedelta(hours=n), grade=0.6) for n in range(SESSIONS)]
    met = [s for s in sessions[PROBLEM_BEGINS:PROBLEM_ENDS] if random.random() < rate]
    if len(met) < 3:
        return ""
    problem = Problem(
        kind="failure",
        title=ERROR,
        session_count=len(met),
        session_ids=[session.id for session in met],
        first_seen=met[0].time,
        last_seen=met[-1].time,
        example=ERROR,
        action="",
    )
    edits = [("other", s, "Be brief.") for s in sessions if random.random() < 1 / edit_every]
    edits += [("cure", sessions[PROBLEM_ENDS], cure)] if cure else []
    changes = [
        Change(title=title, time=session.time, kind="instructions", commit=str(n))
        for n, (title, session, _) in enumerate(edits)
    ]
    sentences = {str(n): [text] for n, (*_, text) in enumerate(edits)}
    changes = assess_changes(changes, sessions)
    found = with_problem_outcomes(changes, sentences, [], [problem], sessions)
    return next((change.title for change in found if change.problems), "")


def print_problems(random: np.random.Generator, trials: range) -> None:
    print("share of sessions | edit every | cure names it | cure does not | no cure, yet credited")
    for rate, every in product((0.25, 0.75), (5, 30, 100)):
        named, unnamed = (
            np.mean([credited(random, rate, every, cure) == "cure" for _ in trials])
            for cure in ("Renew the registry token first.", "Log in first.")
        )
        false = np.mean([bool(credited(random, rate, every, None)) for _ in trials])
        print(f"{rate:17} | {every:10} | {named:13.0%} | {unnamed:13.0%} | {false:21.1%}")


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
    print()
    print_problems(np.random.default_rng(options.seed), trials)


if __name__ == "__main__":
    main()
