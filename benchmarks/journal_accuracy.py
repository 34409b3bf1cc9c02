"""Accuracy of categories, and speed, on a corpus of labelled journals.

    python benchmarks/journal_accuracy.py CORPUS [--apart AGENT ...]

CORPUS has a folder for each agent, and `labels.csv` with `path`, `category`, `also_ok` (other
acceptable categories, joined by `|`) and `value` (high, medium, restraint, churn or failed).
Exits 1 if a target is missed.
"""

import argparse
import csv
import gc
import random
import statistics
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from sklearn.metrics import f1_score

from trimtab.cli.terminal import print_table, say
from trimtab.core.session import Session
from trimtab.core.taxonomy import NOOP, UNKNOWN
from trimtab.core.text_files import read_text
from trimtab.grading.categories.document import journal_document
from trimtab.grading.categories.model import train
from trimtab.grading.classify_files import Journal, read_journals
from trimtab.grading.grader import Grader
from trimtab.grading.standalone import session_of
from trimtab.inputs.journals.boilerplate import recurring_lines
from trimtab.settings import Settings

FOLDS = 5
SHUFFLES = 3
GOOD = ("high", "medium")
SETTINGS = Settings()


@dataclass
class Case:
    path: str
    category: str
    also_ok: list[str]
    value: str
    journal: Journal | None = None
    """The file's first entry. A file that is refused counts as a wrong answer."""
    result: Session | None = None

    @property
    def agent(self) -> str:
        return self.path.partition("/")[0]

    @property
    def answer(self) -> str:
        return self.result.category if self.result else UNKNOWN

    def accepts(self, answer: str) -> bool:
        return answer in (self.category, *self.also_ok)


def grade_journal(journal, recurring, grader):
    session = session_of(grader.settings, journal.id, journal=journal.entry, recurring=recurring)
    return grader.grade(session)


def cold_start(cases: list[Case], corpus: Path) -> frozenset[int]:
    """Read, classify and grade every case by the rules alone. Returns the recurring lines."""
    for case in cases:
        journals, _ = read_journals([str(corpus / case.path)], corpus, SETTINGS)
        case.journal = journals[0] if journals else None
    recurring = recurring_lines(case.journal.entry for case in cases if case.journal)
    grader = Grader(SETTINGS)
    for case in cases:
        case.result = case.journal and grade_journal(case.journal, recurring, grader)
    return recurring


def with_labels(cases: list[Case], recurring: frozenset[int]) -> list[tuple[Case, str]]:
    """Each case's answer once the other four fifths are labelled, over a few seeded shuffles."""
    answers = []
    for seed in range(SHUFFLES):
        shuffled = random.Random(seed).sample(cases, len(cases))
        for fold in range(FOLDS):
            examples = [
                (journal_document(case.journal.entry, recurring), case.category)
                for index, case in enumerate(shuffled)
                if case.journal and index % FOLDS != fold
            ]
            grader = Grader(SETTINGS, train(examples, SETTINGS))
            for case in shuffled[fold::FOLDS]:
                result = case.journal and grade_journal(case.journal, recurring, grader)
                answers.append((case, result.category if result else UNKNOWN))
    return answers


def lenient(answers: list[tuple[Case, str]]) -> float:
    return statistics.fmean(case.accepts(answer) for case, answer in answers)


def group_row(name: str, cases: list[Case], learnt: list[tuple[Case, str]]) -> list[object]:
    truth, answers = [case.category for case in cases], [case.answer for case in cases]
    paths = {case.path for case in cases}
    return [
        name,
        len(cases),
        statistics.fmean(case.category == case.answer for case in cases),
        lenient([(case, case.answer) for case in cases]),
        float(f1_score(truth, answers, labels=sorted(set(truth)), average="macro")),
        lenient([pair for pair in learnt if pair[0].path in paths]),
    ]


def print_confusion(cases: list[Case]) -> None:
    counts = Counter((case.category, case.answer) for case in cases)
    names = sorted({name for pair in counts for name in pair})
    totals = Counter(case.category for case in cases)
    rows = (
        [truth, *(counts[truth, answer] or None for answer in names), counts[truth, truth] / total]
        for truth, total in sorted(totals.items())
    )
    print_table(["Label", *(name[:7] for name in names), "Recall"], rows, "\nCold start: answers")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--apart", nargs="+", default=[], help="agents to sum up on their own")
    options = parser.parse_args()
    corpus = options.corpus.resolve()
    cases = [
        Case(row["path"], row["category"], row["also_ok"].split("|"), row["value"])
        for row in csv.DictReader(read_text(corpus / "labels.csv").splitlines())
    ]
    gc.freeze()  # The collector would charge the journals for scanning scikit-learn's modules.
    started = time.process_time()
    recurring = cold_start(cases, corpus)
    milliseconds = 1000 * (time.process_time() - started) / len(cases)
    learnt = with_labels(cases, recurring)

    groups = {
        agent: [c for c in cases if c.agent == agent] for agent in sorted({c.agent for c in cases})
    }
    if apart := [case for case in cases if case.agent in options.apart]:
        groups["Kept apart"] = apart
        groups["The others"] = [case for case in cases if case.agent not in options.apart]
    groups["All"] = cases
    headers = ("Agent", "Journals", "Strict", "Lenient", "Macro-F1", "Lenient, labelled")
    print_table(
        headers, (group_row(name, group, learnt) for name, group in groups.items() if group)
    )
    print_confusion(cases)
    say()
    cold = lenient([(case, case.answer) for case in cases])
    noop = statistics.fmean(case.answer == NOOP for case in cases if case.value in GOOD)
    targets = [
        ("Cold start, lenient", cold, "0.65 or more", cold >= 0.65),
        ("Four fifths labelled, lenient", lenient(learnt), "0.80 or more", lenient(learnt) >= 0.8),
        ("High and medium called noop", noop, "under 0.03", noop < 0.03),
        ("CPU ms a journal, with cold caches", milliseconds, "under 5", milliseconds < 5),
    ]
    rows = ((name, f"{x:.3f}", goal, "met" if met else "MISSED") for name, x, goal, met in targets)
    print_table(("Measure", "Result", "Target", ""), rows)
    return 0 if all(met for *_, met in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
