"""Both errors of the warning checks, on simulated fleets.

    python -m benchmarks.alert_rates [falls] [broken] [false] [delay] [week] [OPTIONS]

falls   real falls whose grades were withheld, and those that raised no alert
broken  broken graders whose grades were neither set aside nor disputed
false   alerts on healthy fleets, checked as a live fleet is: again every few sessions
delay   sessions until a fleet-wide fall from 0.712 to 0.655 is caught
week    fleets with an alert, at the end of 800 sessions that are 0.06 lower than the 1,600 before
"""

import argparse
import math
import random
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchmarks.alert_cases import BROKEN, FALLS, worse
from benchmarks.alert_world import DAILY_SPREAD, SETTINGS, STYLES, Case, simulate
from trimtab.alerts.watch import Findings, watch
from trimtab.core.session import Session

ONSET, LOOKS = 600, (40, 100, 200)
HEALTHY_SESSIONS = 2000
HEALTHY, FALLEN, BEFORE_FALL, LONGEST_WAIT = 0.712, 0.655, 1400, 400
DAYS = {"days alike": 0.0, "good and bad days": DAILY_SPREAD}
WEEK, WEEKS_FALL = 800, 0.06
LEVEL_FOR_HEALTHY = 0.73
"""Lanes, models and the scale's top take this down to about 0.712 for sessions with output."""


def look(sessions: Sequence[Session]) -> Findings:
    return watch(sessions, SETTINGS, sessions[-1].time)


def trials(cases: dict[str, Case], seeds: range) -> Iterator[tuple[str, list[Session], set[str]]]:
    """Each case once for each seed, in a style of grading that changes from one to the next."""
    for seed in seeds:
        for number, (name, case) in enumerate(cases.items()):
            style = case.styles[(seed + number) % len(case.styles)]
            fleet = simulate(1000 * seed + number, style, ONSET + LOOKS[-1], case, ONSET)
            yield f"{name} ({style}, seed {seed})", *fleet


def real_falls(seeds: range) -> None:
    tally: Counter[str] = Counter()
    for name, sessions, fallen in trials(FALLS, seeds):
        looks = [look(sessions[: ONSET + waited]) for waited in LOOKS]
        alerts = [a for a in looks[-1].alerts if fallen.intersection(a.session_ids)]
        hidden = any(found.set_aside & fallen for found in looks)
        outcome = (
            "disputed" if any(a.disputed for a in alerts) else "reported" if alerts else "no alert"
        )
        tally.update(
            ["hidden" if hidden else outcome] + ["more than one alert"] * (len(alerts) > 1)
        )
        if hidden or len(alerts) != 1:
            print(f"  {'HIDDEN ' * hidden}{name}: {[(a.check, a.subject) for a in alerts]}")
    print(f"{len(FALLS) * len(seeds)} real falls of {len(FALLS)} kinds: {dict(tally)}")


def broken_graders(seeds: range) -> None:
    tally: Counter[str] = Counter()
    for name, sessions, spoilt in trials(BROKEN, seeds):
        found = look(sessions)
        aside, doubted = (
            len(ids & spoilt) / len(spoilt) for ids in (found.set_aside, found.disputed)
        )
        outcome = "set aside" if aside > 0.5 else "disputed" if aside + doubted > 0.5 else "missed"
        tally.update([outcome] + ["more than one alert"] * (len(found.alerts) > 1))
        if outcome == "missed" or len(found.alerts) > 1:
            print(f"  {outcome}: {name}: {[(a.check, a.subject) for a in found.alerts]}")
    print(f"{len(BROKEN) * len(seeds)} broken graders of {len(BROKEN)} kinds: {dict(tally)}")


def false_alerts(sessions: Sequence[Session], step: int) -> Counter[tuple[str, str]]:
    """By kind and check. Every start counts, also after a pause or under another subject."""
    started: Counter[tuple[str, str]] = Counter()
    active: set[tuple[str, str, str]] = set()
    for count in range(step, len(sessions) + 1, step):
        now = {(a.kind, a.check, str(a.subject)) for a in look(sessions[:count]).alerts}
        started.update((kind, check) for kind, check, _ in now - active)
        active = now
    return started


def shared_among(agents: int, sessions: list[Session]) -> list[Session]:
    pick = random.Random(0).randrange
    return [replace(s, agent=f"job-{pick(agents)}") for s in sessions] if agents else sessions


def healthy_fleets(seeds: range, step: int, agents: int) -> None:
    for style in STYLES:
        fleets = (shared_among(agents, simulate(s, style, HEALTHY_SESSIONS)[0]) for s in seeds)
        started = sum((false_alerts(fleet, step) for fleet in fleets), Counter[tuple[str, str]]())
        rate = sum(n for (kind, _), n in started.items() if kind in ("measurement", "quality"))
        checks = {check: n for (_, check), n in started.items()}
        print(f"{style}: {rate / len(seeds):.2f} false per {HEALTHY_SESSIONS:,} sessions {checks}")


def sees_a_fall(sessions: Sequence[Session]) -> bool:
    return any(alert.kind == "quality" or alert.disputed for alert in look(sessions).alerts)


def sessions_to_catch(seed: int, daily_spread: float, step: int) -> float:
    case, style = Case({}, worse(HEALTHY - FALLEN)), STYLES[seed % len(STYLES)]
    size = BEFORE_FALL + LONGEST_WAIT
    sessions, _ = simulate(seed, style, size, case, BEFORE_FALL, LEVEL_FOR_HEALTHY, daily_spread)
    for waited in range(step, LONGEST_WAIT + 1, step):
        if sees_a_fall(sessions[: BEFORE_FALL + waited]):
            return waited
    return math.inf


def delays(seeds: range, step: int) -> None:
    for days, spread in DAYS.items():
        waits = [sessions_to_catch(seed, spread, step) for seed in seeds]
        print(
            f"{days}: caught after a median of {statistics.median(waits):g} sessions; "
            f"{waits.count(math.inf)} of {len(waits)} not within {LONGEST_WAIT}"
        )


def lower_weeks(seeds: range) -> None:
    case = Case({}, worse(WEEKS_FALL))
    for days, spread in DAYS.items():
        fleets = (
            simulate(
                seed, STYLES[seed % len(STYLES)], 3 * WEEK, case, 2 * WEEK, daily_spread=spread
            )
            for seed in seeds
        )
        caught = sum(sees_a_fall(sessions) for sessions, _ in fleets)
        print(f"{days}: {caught} of {len(seeds)} have an alert at the end of the week")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=["falls", "broken", "false", "delay", "week"])
    parser.add_argument(
        "--seeds", type=int, default=6, help="five times this for `delay` and `week`"
    )
    parser.add_argument("--agents", type=int, default=0, help="agents in each fleet of `false`")
    parser.add_argument(
        "--first-seed", type=int, default=200, help="the checks were tuned below 200"
    )
    parser.add_argument("--step", type=int, default=20, help="sessions between refreshes")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    more_seeds = range(seeds.start, seeds.start + 5 * len(seeds))
    parts = {
        "falls": lambda: real_falls(seeds),
        "broken": lambda: broken_graders(seeds),
        "false": lambda: healthy_fleets(seeds, options.step, options.agents),
        "delay": lambda: delays(more_seeds, options.step),
        "week": lambda: lower_weeks(more_seeds),
    }
    for part in options.parts:
        parts[part]()
    history, _ = simulate(0, "composite", SETTINGS.steering.history)
    began = time.process_time()
    look(history)
    print(f"{len(history):,} sessions: {(time.process_time() - began) * 1000:.0f} ms of CPU")


if __name__ == "__main__":
    main()
