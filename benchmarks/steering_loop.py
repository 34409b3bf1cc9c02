"""Does the steering raise the true value of sessions? Policies advise the same simulated agents.

    python benchmarks/steering_loop.py --plot docs/images/steering.png

The defaults were tuned on seeds under 1000, and are reported on seeds from 2000. Any setting can
be varied through the environment, such as TRIMTAB_SELECTOR__POINTS__CROWDING=0, and
`--without crowding` leaves a term out.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from steering_policies import (
    Conditions,
    Run,
    best_four,
    best_mean,
    oracle,
    round_robin,
    simulate,
    trimtab,
)
from steering_world import SESSIONS, WORLDS, PricedModels

from trimtab.steering.selector.terms import TERMS

POLICIES = {"Best recent mean": best_mean, "Best four in turn": best_four, "Trimtab": trimtab}

Shares = dict[str, np.ndarray]
"""By policy and then by seed, the percentage of the gap from round-robin to the oracle closed."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=16)
    parser.add_argument("--first-seed", type=int, default=2000)
    parser.add_argument("--follow-rate", type=float, default=Conditions.follow_rate)
    parser.add_argument("--check-every", type=int, default=Conditions.check_every)
    parser.add_argument("--world", default="", help="only those whose names contain this")
    parser.add_argument("--without", choices=TERMS, action="append", default=[], metavar="TERM")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    for term in arguments.without:
        del TERMS[term]
    conditions = Conditions(arguments.follow_rate, arguments.check_every)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    print(f"Seeds {seeds[0]} to {seeds[-1]}, {SESSIONS} sessions each; ± one standard error.\n")
    print_row("World", *POLICIES)
    print_row(*["---"] * (1 + len(POLICIES)))
    results, routed = {}, []
    for name, world in WORLDS.items():
        if arguments.world not in name:
            continue
        runs = {
            policy: [simulate(world, policy, seed, conditions) for seed in seeds]
            for policy in (round_robin, oracle, *POLICIES.values())
        }
        floor, ceiling = mean_values(runs[round_robin]), mean_values(runs[oracle])
        results[name] = {
            label: 100 * (mean_values(runs[policy]) - floor) / (ceiling - floor).mean()
            for label, policy in POLICIES.items()
        }
        print_row(name, *map(with_error, results[name].values()))
        routed += runs[trimtab] if world is PricedModels else []
    average = {p: np.mean([shares[p] for shares in results.values()], axis=0) for p in POLICIES}
    print_row("Average", *map(with_error, average.values()))
    if routed:
        print_routing(routed, seeds, conditions)
    if arguments.plot:
        plot(results | {"Average": average}, arguments.plot)


def mean_values(runs: Sequence[Run]) -> np.ndarray:
    return np.array([fmean(run.values) for run in runs])


def standard_error(values: np.ndarray) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def with_error(shares: np.ndarray) -> str:
    return f"{shares.mean():.0f}% ± {standard_error(shares):.0f}"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_routing(routed: Sequence[Run], seeds: range, conditions: Conditions) -> None:
    """Trimtab picks the lanes throughout. Only the choice of model differs."""
    fleets = {"Routed": routed} | {
        f"Only {model}": [simulate(PricedModels, trimtab, s, conditions, model) for s in seeds]
        for model in PricedModels.prices
    }
    print()
    print_row("Models", "True value", "Dollars a session", "Value a dollar")
    print_row(*["---"] * 4)
    for name, runs in fleets.items():
        value = fmean(quality for run in runs for quality in run.qualities)
        cost = fmean(dollars for run in runs for dollars in run.dollars)
        print_row(name, f"{value:.3f}", f"{cost:.2f}", f"{value / cost:.2f}")


def plot(results: Mapping[str, Shares], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.8), layout="constrained")
    axes, rows = figure.subplots(), np.arange(len(results))
    styles = (("#e69f00", "^", -0.2), ("#009e73", "s", 0.2), ("#0072b2", "o", 0.0))
    for policy, (colour, marker, offset) in zip(POLICIES, styles, strict=True):
        shares = [world[policy] for world in results.values()]
        axes.errorbar(
            [share.mean() for share in shares],
            rows + offset,
            xerr=list(map(standard_error, shares)),
            fmt=marker,
            color=colour,
            label=policy,
        )
    for row in rows[::2]:
        axes.axhspan(row - 0.5, row + 0.5, color="#f2f2f2", zorder=0)
    for edge in (0, 100):
        axes.axvline(edge, color="#666666", linewidth=1)
    axes.set_yticks(rows, list(results))
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_xlabel(
        "Gap closed (%), from round-robin (0) to the oracle (100), ± one standard error"
    )
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(POLICIES), frameon=False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    main()
