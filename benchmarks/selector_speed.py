"""CPU time of `recommend` on a full history, and of `trimtab next` against Python's own start.

python benchmarks/selector_speed.py
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

from trimtab.core.session import Session
from trimtab.core.taxonomy import LANES
from trimtab.inputs.tasks.task import Task
from trimtab.recommendation import Coverage, PrQueue, Recommendation
from trimtab.settings import Settings
from trimtab.state import StateDir
from trimtab.steering.diversity import measure_diversity
from trimtab.steering.heartbeat import measure_heartbeat
from trimtab.steering.lanes import measure_lanes
from trimtab.steering.selector.advice_log import Advice
from trimtab.steering.selector.friction import measure_friction
from trimtab.steering.selector.recommend import recommend
from trimtab.steering.weights import steer

SESSIONS, TASKS, REPEATS = 5000, 200, 21


def main() -> None:
    call = full_workspace()
    taken = median(cpu_ms(call, time.process_time) for _ in range(REPEATS))
    print(f"recommend, {SESSIONS} sessions and {TASKS} ready tasks: {taken:.0f} ms")
    with tempfile.TemporaryDirectory() as folder:
        state = StateDir.of(Path(folder))
        state.create()
        state.recommendation.write_text(call().model_dump_json(indent=2), encoding="utf-8")
        commands = {
            "Python importing click": ["-c", "import click"],
            "trimtab next": ["-m", "trimtab", "next", "-w", folder],
            "trimtab next --claim": ["-m", "trimtab", "next", "-w", folder, "--claim", "a"],
        }
        # In turns, so that a change in the machine's load falls on all of them alike.
        rounds = [[python_ms(words) for words in commands.values()] for _ in range(REPEATS)]
    medians = [median(column) for column in zip(*rounds, strict=True)]
    for name, taken in zip(commands, medians, strict=True):
        print(f"{name}: {taken:.0f} ms ({taken / medians[0]:.2f}x)")


def full_workspace() -> Callable[[], Recommendation]:
    chance, settings, now = random.Random(0), Settings(), datetime.now(UTC)
    times = [now - timedelta(hours=SESSIONS - n) for n in range(SESSIONS)]
    sessions = [
        Session(id=str(at), time=at, category=chance.choice(LANES), grade=chance.random())
        for at in times
    ]
    rules = settings.steering
    return partial(
        recommend,
        sessions=sessions,
        steering=steer(
            measure_heartbeat(sessions, rules, now), measure_lanes(sessions, rules), rules
        ),
        diversity=measure_diversity(sessions, LANES, rules),
        friction=measure_friction(sessions, settings),
        tasks=[
            Task(f"t{n}", category=chance.choice(LANES), ready=True, priority=n % 4, created=at)
            for n, at in enumerate(times[:TASKS])
        ],
        pr_queue=PrQueue(status="red", open=30),
        alerts=(),
        coverage=Coverage(),
        advice_log=[Advice(at, at + timedelta(days=1), chance.choice(LANES)) for at in times],
        settings=settings,
        now=now,
    )


def cpu_ms(call: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    call()
    return 1000 * (clock() - start)


def python_ms(words: Sequence[str]) -> float:
    run = partial(subprocess.run, [sys.executable, *words], check=True, stdout=subprocess.DEVNULL)
    return cpu_ms(run, lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))


if __name__ == "__main__":
    main()
