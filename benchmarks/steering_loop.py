"""Does the steering raise grades? Five policies advise the same simulated agents.

    python benchmarks/steering_loop.py --plot docs/images/steering.png

The defaults were tuned on seeds under 1000, and are reported on seeds from 1000. Any setting can
be varied through the environment, such as TRIMTAB_SELECTOR__BANDIT__SHARPNESS=1.
"""

import argparse
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from steering_world import COLLAPSE, POLICIES, RECOVERY, RUNS_DRY, SESSIONS, Run, simulate

from trimtab.core.taxonomy import LANES
from trimtab.settings import Settings

RESAMPLES = 2000
SMOOTHING = 20

Runs = Mapping[str, Sequence[Run]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    settings = Settings(categories={"lanes": LANES})
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    runs = {
        name: [simulate(policy, seed, settings) for seed in seeds]
        for name, policy in POLICIES.items()
    }
    print(f"Seeds {seeds[0]} to {seeds[-1]}, {SESSIONS} sessions each; 95% bootstrap intervals.\n")
    print_grades(runs)
    print_behaviour(runs["Trimtab"])
    if arguments.plot:
        plot(runs, arguments.plot)


def print_grades(runs: Runs) -> None:
    means = {name: grades_of(group).mean(axis=1) for name, group in runs.items()}
    floor, ceiling = means["Round-robin"], means["Oracle"]
    print("| Policy | Mean grade | Gap closed | Leaves the collapsed lane | Longest wait |")
    print("|---|---|---|---|---|")
    for name, own in means.items():
        paired = np.column_stack([own - floor, ceiling - floor])
        gap = interval(paired, lambda rows: rows[:, 0].mean() / rows[:, 1].mean(), ".0%")
        left = interval([sessions_to_leave(run) for run in runs[name]], np.median, "g")
        wait = max(map(longest_wait, runs[name]))
        print(f"| {name} | {interval(own, np.mean, '.3f')} | {gap} | {left} | {wait} |")
    lead = interval(means["Trimtab"] - means["Rules alone"], np.mean, "+.3f")
    print(f"\nTrimtab against the rules alone: {lead}")


def print_behaviour(runs: Sequence[Run]) -> None:
    total = len(runs) * SESSIONS
    returns = [delay for run in runs if (delay := sessions_to_return(run)) is not None]
    leaves = [sessions_to_leave(run) for run in runs]
    print(f"Left the collapsed lane within 10 in {sum(n <= 10 for n in leaves)} runs")
    in_favour = [
        sessions_to_leave(run)
        for run in runs
        if picks_of_collapsing(run, range(COLLAPSE - 10, COLLAPSE))
    ]
    left = interval(in_favour, np.median, "g")
    print(f"In the {len(in_favour)} runs that picked it just before it fell, left after {left}")
    print(f"Took it up again in {len(returns)} runs, after {interval(returns, np.median, 'g')}")
    print(f"Runs with a wait over 50: {sum(longest_wait(run) > 50 for run in runs)}")
    print(f"Probes: {sum(len(run.probes) for run in runs) / total:.1%} of advice")
    print(f"Advice against the diversity rule: {sum(run.against_diversity for run in runs)}")
    print(
        f"Monitoring avoided in {sum(run.monitoring_avoided for run in runs)} "
        f"of {sum(run.in_drift for run in runs)} sessions in drift"
    )


def grades_of(runs: Sequence[Run]) -> np.ndarray:
    return np.array([[session.grade for session in run.sessions] for run in runs])


def picks_of_collapsing(run: Run, steps: range) -> list[int]:
    """When the collapsing lane was the first pick, probes aside."""
    advised = (s for s in steps if run.sessions[s].recommended_category == run.world.collapsing)
    return [step for step in advised if step not in run.probes]


def sessions_to_leave(run: Run) -> int:
    """From the lane's first bad session to the LAST time it is picked before it recovers."""
    bad = (s for s in range(COLLAPSE, RECOVERY) if run.sessions[s].category == run.world.collapsing)
    first_bad = next(bad, RECOVERY)
    return max(picks_of_collapsing(run, range(first_bad, RECOVERY)), default=first_bad) - first_bad


def sessions_to_return(run: Run) -> int | None:
    picks = picks_of_collapsing(run, range(RECOVERY, SESSIONS))
    return picks[0] - RECOVERY if picks else None


def longest_wait(run: Run) -> int:
    """The most sessions that passed between two visits to a lane with work."""
    waits = []
    for lane in LANES:
        end = RUNS_DRY if lane == "research" else SESSIONS
        visits = [step for step in range(end) if run.sessions[step].category == lane]
        waits += [later - earlier - 1 for earlier, later in pairwise([-1, *visits, end])]
    return max(waits)


def interval(
    by_seed: Sequence[float] | np.ndarray, statistic: Callable[[np.ndarray], float], style: str
) -> str:
    values = np.asarray(by_seed)
    samples = np.random.default_rng(0).integers(len(values), size=(RESAMPLES, len(values)))
    low, high = np.percentile([statistic(values[rows]) for rows in samples], [2.5, 97.5])
    return f"{statistic(values):{style}} ({low:{style}} to {high:{style}})"


def plot(runs: Runs, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 6.5), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    steps = np.arange(SMOOTHING, SESSIONS + 1)
    colours = ("#999999", "#e69f00", "#009e73", "#0072b2", "#000000")
    for (name, group), colour in zip(runs.items(), colours, strict=True):
        picked = np.zeros((len(group), SESSIONS))
        for row, run in zip(picked, group, strict=True):
            row[picks_of_collapsing(run, range(SESSIONS))] = 100
        for axes, values in ((top, grades_of(group)), (bottom, picked)):
            smooth = np.lib.stride_tricks.sliding_window_view(values, SMOOTHING, 1).mean(axis=2)
            centre, margin = smooth.mean(0), 1.96 * smooth.std(0, ddof=1) / np.sqrt(len(group))
            axes.plot(steps, centre, color=colour, label=name, linewidth=1 + (name == "Trimtab"))
            axes.fill_between(
                steps, centre - margin, centre + margin, color=colour, alpha=0.15, lw=0
            )
    events = {
        COLLAPSE: "a lane collapses",
        RUNS_DRY: "another runs dry",
        RECOVERY: "the first recovers",
    }
    for axes in (top, bottom):
        axes.spines[["top", "right"]].set_visible(False)
        for step in events:
            axes.axvline(step, color="#999999", linestyle=":", linewidth=1)
    for step, event in events.items():
        top.text(step, 1.01, event, transform=top.get_xaxis_transform(), ha="center", size=9)
    top.set_ylabel(f"Mean grade, last {SMOOTHING} sessions")
    bottom.set_ylabel("Advice for the collapsing lane (%)")
    bottom.set_xlabel(f"Session (mean of {len(runs['Trimtab'])} seeds, with 95% intervals)")
    figure.legend(
        *top.get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False
    )
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    main()
