"""The sessions as a table, with the columns and groups that the warning checks use.

A slice is a group of sessions, named by a subject such as `{"model": "opus"}`. A grouping lists the
columns to group by, and the empty grouping is the whole fleet. A lane is a category.
"""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from trimtab.acceptance import Acceptance
from trimtab.alerts.statistics import Comparison, Mask, Rows, Values, compare
from trimtab.core.session import Session
from trimtab.settings import Settings

Grouping = tuple[str, ...]

DIMENSIONS: Grouping = ("category", "harness", "model", "agent", "duration", "judge")
FLEET: tuple[Grouping, ...] = ((),)
BACKEND: Grouping = ("harness", "model")
BACKENDS: tuple[Grouping, ...] = (*FLEET, ("harness",), ("model",), BACKEND)
WORKERS: tuple[Grouping, ...] = (*BACKENDS, ("agent",))
WORK: tuple[Grouping, ...] = (*WORKERS, ("category",), ("harness", "category"))
EVERY_SLICE: tuple[Grouping, ...] = (*WORK, ("duration",), ("category", "duration"), ("judge",))
LIKE_WORK: Grouping = ("category", *BACKEND, "agent")

UNNAMED = "(unnamed)"
HOUR, DAY = 3600, 86_400
_SMALLEST_SLICE = 3
_OWN_BASELINE_FROM = 10
"""An agent with this many similar sessions gets its own baseline. Others share one."""

# The fields of `Session` that the checks read as columns. A flag is true if the field is set.
_LABELS = (
    "category", "harness", "model", "duration_bucket", "judge", "kind", "recorded_outcome",
    "ungraded_reason", "grade_source", "time_source", "agent",
)  # fmt: skip
_NUMBERS = (
    "grade", "recorded_grade", "evidence_grade", "judge_score", "deliverables", "tool_calls",
    "tool_failures", "tokens", "duration_seconds", "exit_code", "unrated_grade", "correction",
)  # fmt: skip
_FLAGS = (
    "failed", "has_record", "journal_path", "transcript_path", "commit_ids", "recorded_parts",
    "own_verdict", "judge_reason", "judge_failure", "unknown_events", "journal_digest",
)  # fmt: skip
_GRADE_PARTS = ("productivity", "alignment", "harm")


class Slice(NamedTuple):
    subject: dict[str, str]
    rows: Rows


def session_table(sessions: Sequence[Session]) -> pd.DataFrame:
    """A row for each session. Each label column's values are coded in order of first appearance."""
    fields = (*_LABELS, *_NUMBERS, *_FLAGS)
    cells = pd.DataFrame(map(attrgetter(*fields), sessions), columns=fields, dtype=object)
    # In a fleet whose judges have names, a score without a name may come from another judge.
    if any(session.judge and not session.own_verdict for session in sessions):
        cells.loc[~cells["judge"].astype(bool) & cells["judge_score"].notna(), "judge"] = UNNAMED
    parts = [session.grade_parts or session.recorded_parts for session in sessions]
    return pd.DataFrame(
        {name: pd.Categorical.from_codes(*pd.factorize(cells[name])) for name in _LABELS}
        | {name: cells[name].to_numpy(float) for name in _NUMBERS}
        | {name: cells[name].to_numpy(bool) for name in _FLAGS}
        | {name: np.array([part.get(name, np.nan) for part in parts]) for name in _GRADE_PARTS}
    ).rename(columns={"duration_bucket": "duration"})


class Fleet:
    """The session table, and the measures that several checks derive from it.

    Checks get its columns as arrays, which are far quicker to index than a `Series`. A missing
    number is NaN, so every comparison with it is false.
    """

    def __init__(
        self,
        sessions: Sequence[Session],
        settings: Settings,
        now: datetime,
        accepted: Sequence[Acceptance],
    ) -> None:
        self.sessions, self.settings, self.accepted = sessions, settings, accepted
        self.limits, self.grading = settings.alerts, settings.grading
        self.size, self.now = len(sessions), now
        self.table = session_table(sessions)
        self._labels = {
            str(name): pd.Categorical(column)
            for name, column in self.table.select_dtypes("category").items()
        }
        self._strata: dict[Grouping, Rows] = {}
        self._slices: dict[Grouping, list[Slice]] = {(): [Slice({}, np.arange(self.size))]}
        self.time = np.array([session.time.timestamp() for session in sessions])
        # A clock that runs ahead must not make the rest of the fleet seem to have stopped.
        self.latest = self.time[self.time <= now.timestamp()].max(initial=self.time[0])

        self.lane = self.labels("category").codes.astype(np.intp)
        self.lane_names: list[str] = self.labels("category").categories.tolist()
        self.recorded = self.has("grade_source", "recorded")
        self.failed = self.flag("failed") | self.has(
            "recorded_outcome", "failed", "violated_policy"
        )
        # A row in a log of runs has text, like a journal entry, but no journal file.
        self.is_a_logged_run = self.flag("journal_digest") & ~self.flag("journal_path")
        self.may_rest = self.has("category", *self.grading.restraint_categories)
        self.restraint = self.has("kind", "restraint")
        self.empty = self.has("kind", "dead", "ci_watch", "bookkeeping", "fruitless")
        self.deliverables, self.calls = self.column("deliverables"), self.column("tool_calls")
        self.shipped = self.deliverables > 0
        # A sparse record does not report its output, so it may have had some.
        unreported = (
            self.has("kind", None) & ~self.failed & ~self.has("recorded_outcome", "noop", "blocked")
        )
        self.may_have_shipped = self.shipped | unreported
        self.duration = self.column("duration_seconds")
        # A runner that does not time its sessions writes zero.
        if (self.duration[self.shipped] == 0).sum() > self.shipped.sum() / 2:
            self.duration = np.where(self.duration == 0, np.nan, self.duration)

        self.grade = self.column("grade")
        self.graded = ~np.isnan(self.grade)
        self.own_verdict = self.flag("own_verdict")
        # Ignore a score from Trimtab's judge if it had only a sparse record to read.
        is_bare = unreported & ~self.flag("journal_path") & ~self.flag("transcript_path")
        self.score = np.where(self.own_verdict & is_bare, np.nan, self.column("judge_score"))
        productivity, alignment = self.column("productivity"), self.column("alignment")
        # `base` is the grade that checks may question, without the judge's part where that is
        # known. Ratings and Trimtab's own verdicts are left out, because they settle disputes.
        self.base = np.where(np.isnan(productivity), self.grade, productivity)
        self.base[~self.graded | self.has("grade_source", "rating", "judge")] = np.nan
        self.score_is_grade = np.isclose(self.base, self.score) | self.has("grade_source", "judge")
        self.score_in_grade = self.score_is_grade | np.isclose(alignment, self.score)
        # Grades are comparable only if they share a source, and all have or lack a judge's part.
        self.table["scale"] = 2 * self.labels("grade_source").codes + ~np.isnan(alignment)
        # Restraint (finding nothing to do) is graded low on purpose. But if it is graded as low as
        # a failure, it may be real work that the grader misread, so it does not count as `rested`.
        self.rested = self.restraint & (self.grade > self.grading.fruitless)
        self.trusted = np.ones(self.size, dtype=bool)

    def without(self, grades: Mask, scores: Mask) -> Self:
        """A copy for the next layer of checks, which must not rely on these grades and scores."""
        rest = copy(self)
        rest.trusted, rest.score = self.trusted & ~grades, np.where(scores, np.nan, self.score)
        return rest

    @property
    def witness(self) -> Values:
        """The judge's score as a second opinion on the grade. NaN where the score is the grade."""
        return np.where(self.score_is_grade, np.nan, self.score)

    def column(self, name: str) -> Values:
        return self.table[name].to_numpy(float)

    def flag(self, name: str) -> Mask:
        return self.table[name].to_numpy(bool)

    def labels(self, name: str) -> pd.Categorical:
        return self._labels[name]

    def has(self, name: str, *labels: str | None) -> Mask:
        """Which sessions have one of these labels. It is several times quicker than `isin`."""
        column = self.labels(name)
        # A missing label has the code -1, which indexes the last item.
        wanted = [label in labels for label in (*column.categories.tolist(), None)]
        return np.array(wanted, dtype=bool).take(column.codes)

    def shared_label(self, name: str, rows: Rows) -> str | None:
        """The label that all of `rows` have in this column, if there is one."""
        first, *others = self.labels(name)[rows].unique()
        return first if isinstance(first, str) and not others else None

    def count_lanes(self, rows: Rows) -> int:
        return len(np.unique(self.lane[rows]))

    def in_lanes_of(self, rows: Rows) -> Mask:
        return np.isin(self.lane, self.lane[rows])

    def compare(self, values: Values, control: Rows, rows: Rows) -> Comparison:
        """Compare the mean of `rows` with that of `control`, weighted to the same categories."""
        return compare(values, self.lane, control, rows)

    def matching(self, subject: Mapping[str, str]) -> Mask:
        mask = np.ones(self.size, dtype=bool)
        for dimension in subject.keys() & DIMENSIONS:
            mask &= self.has(dimension, subject[dimension])
        return mask

    def mask(self, rows: Rows) -> Mask:
        mask = np.zeros(self.size, dtype=bool)
        mask[rows] = True
        return mask

    def during(self, rows: Rows, margin: int = 0) -> Mask:
        """Every session from the first of `rows` to the last, and `margin` more on each side."""
        mask = np.zeros(self.size, dtype=bool)
        mask[max(rows[0] - margin, 0) : rows[-1] + margin + 1] = True
        return mask

    def strata(self, grouping: Grouping) -> Rows:
        """A code for each session, shared by those that are alike in these columns."""
        if grouping not in self._strata:
            groups = self.table.groupby(list(grouping), dropna=False)
            codes = np.asarray(groups.ngroup(), dtype=np.intp)
            if "agent" in grouping and (rest := tuple(n for n in grouping if n != "agent")):
                # Many agents with a few sessions each would leave little to compare with.
                is_few = np.bincount(codes)[codes] < _OWN_BASELINE_FROM
                codes = np.where(is_few, codes.max() + 1 + self.strata(rest), codes)
            self._strata[grouping] = codes
        return self._strata[grouping]

    def slices(self, groupings: Iterable[Grouping], among: Mask) -> list[Slice]:
        found = []
        for grouping in groupings:
            if grouping not in self._slices:
                self._slices[grouping] = self._split(grouping)
            for whole in self._slices[grouping]:
                if len(rows := whole.rows[among[whole.rows]]) >= _SMALLEST_SLICE:
                    found.append(Slice(whole.subject, rows))
        return found

    def _split(self, grouping: Grouping) -> list[Slice]:
        """One slice for each combination of these labels. A session that lacks one is left out."""
        found = []
        for key, rows in self.table.groupby(list(grouping)).indices.items():
            names = key if isinstance(key, tuple) else (key,)
            if all(isinstance(name, str) and name for name in names):
                found.append(Slice(dict(zip(grouping, names, strict=True)), np.asarray(rows)))
        return found
