"""How well the published grade tells useful sessions from churn, within each repository.

    python benchmarks/grade_accuracy.py CORPUS CHECKOUTS [--keep FOLDER]

CORPUS holds `repos.csv` (`repo`, and `labelled_journals` joined by `|`) and `labels.csv` (`repo`,
`path`, `value`).
CHECKOUTS holds a clone of each repository, under the last part of its name; those that it lacks
are passed over. Each is run whole, as a user would run it. Exits 1 if a target is missed.
"""

import argparse
import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from trimtab.cli.terminal import print_table, say
from trimtab.core.text_files import read_text

GOOD, POOR = ("high", "medium"), ("churn", "failed")
Grades = Mapping[str, float | None]


@dataclass(frozen=True)
class Checkout:
    folder: Path
    journals: str
    state: Path
    labels: list[dict[str, str]]
    settings: Mapping[str, str] = field(default_factory=dict)
    """As environment variables."""

    def trimtab(self, *arguments: object) -> str:
        places = ["-w", self.folder, "--state-dir", self.state]
        command = [sys.executable, "-m", "trimtab", *map(str, [*arguments, *places])]
        environment = {"PATH": os.defpath, "HOME": str(self.state), **self.settings}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{self.folder}: {done.stdout}{done.stderr}")
        return done.stdout

    def end(self) -> datetime:
        """A minute after its last commit."""
        command = ["git", "-C", str(self.folder), "log", "-1", "--format=%ct"]
        return datetime.fromtimestamp(int(subprocess.check_output(command)) + 60, UTC)

    def grades(self) -> Grades:
        """By journal file, after a run. A file of several sessions has the mean of their grades."""
        self.trimtab("run", *(f"--journals={place}" for place in self.journals.split("|")))
        by_file: dict[str, list[float]] = {}
        for row in json.loads(self.trimtab("sessions", "--limit", 0, "--json")):
            if row["journal_path"] and row["grade"] is not None:
                by_file.setdefault(row["journal_path"].partition("#")[0], []).append(row["grade"])
        return {file: statistics.fmean(grades) for file, grades in by_file.items()}


def graded_as(
    values: Iterable[str], labels: list[dict[str, str]], grades: Grades
) -> list[float | None]:
    return [grades.get(label["path"]) for label in labels if label["value"] in values]


def auc(labels: list[dict[str, str]], grades: Grades) -> float | None:
    """The share of good and poor pairs in the right order. An entry with no grade is a tie."""
    wins = [
        0.5 if good is None or poor is None or good == poor else float(good > poor)
        for good in graded_as(GOOD, labels, grades)
        for poor in graded_as(POOR, labels, grades)
    ]
    return mean(wins)


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def find_checkouts(corpus: Path, folder: Path, states: Path) -> list[Checkout]:
    repos, labels = (
        list(csv.DictReader(read_text(corpus / name).splitlines()))
        for name in ("repos.csv", "labels.csv")
    )
    found = []
    for repo in repos:
        name = repo["repo"].rpartition("/")[2]
        own = [label for label in labels if label["repo"] == repo["repo"]]
        if own and (folder / name).is_dir():
            found.append(Checkout(folder / name, repo["labelled_journals"], states / name, own))
    return found


def without_a_judge(checkouts: list[Checkout]) -> bool:
    rows, areas, good, poor = [], [], [], []
    for checkout in checkouts:
        grades = checkout.grades()
        own_good, own_poor = (graded_as(v, checkout.labels, grades) for v in (GOOD, POOR))
        areas.append(auc(checkout.labels, grades))
        good += own_good
        poor += own_poor
        counts = [len(own_good), len(own_poor), (own_good + own_poor).count(None)]
        rows.append([checkout.folder.name, *counts, mean(own_good), mean(own_poor), areas[-1]])
    area, good_mean, poor_mean = (mean(values) or 0.0 for values in (areas, good, poor))
    rows.append(
        ["All", len(good), len(poor), (good + poor).count(None), good_mean, poor_mean, area]
    )
    print_table(("Repository", "Good", "Poor", "Ungraded", "Good mean", "Poor mean", "AUC"), rows)
    say(f"\nAUC {area:.3f} (wanted: 0.80 or more)")
    say(f"Good work {good_mean:.3f} (above 0.55), churn and failures {poor_mean:.3f} (below 0.50)")
    return area >= 0.8 and good_mean > 0.55 and poor_mean < 0.5


@contextmanager
def given_checkouts(description: str | None) -> Iterator[list[Checkout]]:
    """Those that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep each run's state")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        states = (options.keep or Path(scratch)).resolve()
        checkouts = find_checkouts(options.corpus, options.checkouts.resolve(), states)
        if not checkouts:
            parser.error(f"{options.checkouts} holds none of the labelled repositories")
        yield checkouts


if __name__ == "__main__":
    with given_checkouts(__doc__) as found_checkouts:
        sys.exit(0 if without_a_judge(found_checkouts) else 1)
