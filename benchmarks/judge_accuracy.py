"""What verdicts and ratings do for the published grade, within each repository.

    python benchmarks/judge_accuracy.py CORPUS CHECKOUTS [--keep FOLDER]

The arguments are those of `grade_accuracy.py`. Verdicts are replayed from the `judge_score` and
`judge_category` of `labels.csv`, so no model is called. Exits 1 if a target is missed.

Which few sessions teach matters a great deal, so many draws are averaged. The first goes through
a whole run, and must give the grades that the others are computed by.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import duckdb
from grade_accuracy import Checkout, Grades, auc, given_checkouts, mean

from trimtab.cli.terminal import print_table, say
from trimtab.grading.correction import Likeness, corrections
from trimtab.grading.judge.verdicts import Verdict, judge_id, record_verdict
from trimtab.grading.precedence import ceiling, held_under
from trimtab.grading.ratings import rated_grade
from trimtab.grading.tables.grades import read_cases
from trimtab.settings import Settings
from trimtab.settings.judge import JudgeSettings
from trimtab.state import StateDir
from trimtab.storage.warehouse import Warehouse

DRAWS, RATINGS, FEWEST_LEFT = 200, 10, 8
REPLAYING = {"TRIMTAB_JUDGE__MODEL": "replayed", "TRIMTAB_JUDGE__MAX_PER_RUN": "0"}
SETTINGS = Settings()
COLUMNS = ("Judge", "Published", "Rest", "A fifth", "Gap", "Gap then", "Rest", "Ten ratings")
Label = dict[str, str]
Measure = Callable[[list[Label], Grades], float | None]


class Trial:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout, self.state = replace(checkout, settings=REPLAYING), StateDir(checkout.state)
        self._forget()
        self.untaught = self.checkout.grades()
        with duckdb.connect(self.state.warehouse, read_only=True) as connection:
            warehouse = Warehouse(connection, {})
            self.cases = read_cases(warehouse, SETTINGS.steering.history)
            self.keys = warehouse.pairs("SELECT id, content_key FROM judge_keys")
            self.ids = warehouse.pairs(
                "SELECT split_part(journal_path, '#', 1), list(id) FROM grades GROUP BY 1"
            )
        self.likeness = Likeness([case.text for case in self.cases])

    def _forget(self) -> None:
        self.state.ratings.unlink(missing_ok=True)
        self.state.verdicts.unlink(missing_ok=True)

    def published(self, source: str, given: Sequence[Label]) -> Grades:
        for label in given if source == "judge" else ():
            for key in filter(None, map(self.keys.get, self.ids.get(label["path"], ()))):
                verdict = Verdict(
                    content_key=key,
                    judge=judge_id(JudgeSettings(model="replayed")),
                    time=datetime.now(UTC),
                    score=float(label["judge_score"]),
                    category=label["judge_category"],
                )
                record_verdict(self.state, verdict)
        if source == "rating":
            rows = [
                f'"{id}",{row["value"]}' for row in given for id in self.ids.get(row["path"], ())
            ]
            (table := self.state.root / "given.csv").write_text("\n".join(["id,value", *rows]))
            self.checkout.trimtab("rate", "--from", table)
        self.state.last_run.unlink()  # A verdict from outside a run is no change of input.
        grades = self.checkout.grades()
        self._forget()
        return grades

    def computed(self, source: str, given: Sequence[Label]) -> Grades:
        said = {id: label for label in given for id in self.ids.get(label["path"], ())}
        cases = list(self.cases)
        for n, case in enumerate(cases):
            if (label := said.get(case.id)) and source == "rating":
                grade = rated_grade(label["value"], SETTINGS.grading)
                cases[n] = case._replace(source=source, grade=grade)
            elif label and self.keys.get(case.id):
                grade = held_under(ceiling(case.kind), float(label["judge_score"]))
                cases[n] = case._replace(source=source, grade=grade)
        changes = defaultdict(float, corrections(cases, self.likeness)[0])
        own = {case.id: case.own + changes[case.id] for case in cases}
        paths = (label["path"] for label in self.checkout.labels)
        return {path: mean(map(own.get, self.ids.get(path, ()))) for path in paths}

    def rest_graded(
        self, source: str, pool: list[Label], count: int, *measures: Measure
    ) -> list[float | None]:
        """Each measure's mean for the sessions not given, without the lesson and with it."""
        draws, draw = [], random.Random(0)
        for number in range(DRAWS):
            given = draw.sample(pool, count)
            rest = [label for label in self.checkout.labels if label not in given]
            grades = self.computed(source, given)
            if number == 0:
                self._must_match(grades, self.published(source, given), rest)
            draws.append([of(rest, g) for of in measures for g in (self.untaught, grades)])
        return [mean(column) for column in zip(*draws, strict=True)]

    def _must_match(self, computed: Grades, published: Grades, rest: list[Label]) -> None:
        for path in (label["path"] for label in rest):
            if abs((computed.get(path) or 0) - (published.get(path) or 0)) > 0.002:
                sys.exit(f"{path}: a run gives {published.get(path)}, not {computed.get(path)}")


def gap_to_the_judge(labels: list[Label], grades: Grades) -> float | None:
    pairs = ((grades.get(label["path"]), label["judge_score"]) for label in labels)
    return mean(abs(grade - float(score)) for grade, score in pairs if grade is not None and score)


def figures(checkout: Checkout) -> list[float | None]:
    trial, labels = Trial(checkout), checkout.labels
    found: list[float | None] = [None] * len(COLUMNS)
    if judged := [label for label in labels if label.get("judge_score")]:
        found[0] = auc(judged, {label["path"]: float(label["judge_score"]) for label in judged})
        found[1] = auc(judged, trial.published("judge", judged))
        fifth = round(len(judged) / 5)
        found[2:6] = trial.rest_graded("judge", judged, fifth, auc, gap_to_the_judge)
    if len(labels) >= RATINGS + FEWEST_LEFT:
        found[6:] = trial.rest_graded("rating", labels, RATINGS, auc)
    return found


def measure(checkouts: list[Checkout]) -> bool:
    with_pairs = [c for c in checkouts if auc(c.labels, {}) is not None]
    rows = {checkout.folder.name: figures(checkout) for checkout in with_pairs}
    means = [mean(column) for column in zip(*rows.values(), strict=True)]
    print_table(("AUC", *COLUMNS), [[name, *row] for name, row in (rows | {"All": means}).items()])
    alone, published, rest, with_fifth, gap, gap_then, others, with_ten = (m or 0.0 for m in means)
    say(f"\nAll verdicts: {published:.3f}, and the judge alone {alone:.3f} (wanted: within 0.02)")
    say(f"A fifth of them: the rest go from {rest:.3f} to {with_fifth:.3f} (wanted: a gain),")
    say(f"  and their mean gap to the judge's scores from {gap:.3f} to {gap_then:.3f}")
    say(f"Ten ratings: the rest go from {others:.3f} to {with_ten:.3f} (wanted: a gain)")
    return published >= alone - 0.02 and with_fifth > rest and with_ten > others


if __name__ == "__main__":
    with given_checkouts(__doc__) as found_checkouts:
        sys.exit(0 if measure(found_checkouts) else 1)
