"""The sessions as columns, and the slices that checks look at."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from trimtab.acceptance import Acceptance
from trimtab.core.session import Session
from trimtab.settings import Settings

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Values = NDArray[np.float64]
Grouping = tuple[str, ...]

FLEET: tuple[Grouping, ...] = ((),)
BACKENDS: tuple[Grouping, ...] = (*FLEET, ("harness",), ("model",), ("harness", "model"))
WORK: tuple[Grouping, ...] = (*BACKENDS, ("category",), ("harness", "category"))
EVERY_SLICE: tuple[Grouping, ...] = (*WORK, ("duration",), ("category", "duration"), ("judge",))
LIKE_WORK: Grouping = ("category", "harness", "model")

UNNAMED = "(unnamed)"
HOUR, DAY = 3600, 86_400
_SMALLEST_SLICE = 3


class Slice(NamedTuple):
    subject: dict[str, str]
    rows: Rows


class Labels:
    """A text column as integer codes."""

    def __init__(self, values: Iterable[str | None]) -> None:
        self._code_of: dict[str | None, int] = {}
        codes = [self._code_of.setdefault(value, len(self._code_of)) for value in values]
        self.codes = np.array(codes, dtype=np.intp)
        self.names = list(self._code_of)

    def among(self, *names: str | None) -> Mask:
        chosen = np.zeros(len(self.names), dtype=bool)
        chosen[[self._code_of[name] for name in names if name in self._code_of]] = True
        return chosen[self.codes]

    def name_at(self, row: int) -> str | None:
        return self.names[int(self.codes[row])]

    def distinct(self, rows: Rows) -> int:
        return len(np.unique(self.codes[rows]))

    def like(self, rows: Rows) -> Mask:
        """Every session that shares a label with one of `rows`."""
        return np.isin(self.codes, self.codes[rows])


class Fleet:
    """Checks only read it. A missing number is NaN, so every comparison with it is false."""

    def __init__(
        self,
        sessions: Sequence[Session],
        settings: Settings,
        now: datetime,
        accepted: Sequence[Acceptance],
    ) -> None:
        self.sessions, self.settings, self.accepted = sessions, settings, accepted
        self.limits, self.rungs = settings.alerts, settings.grading
        self.size, self.now = len(sessions), now
        self._columns: dict[str, Values] = {}
        self._slices: dict[Grouping, list[Slice]] = {}
        self.time = np.array([session.time.timestamp() for session in sessions])
        # A clock that runs ahead must not make the rest of the fleet seem to have stopped.
        self.latest = self.time[self.time <= now.timestamp()].max(initial=self.time[0])

        self.category, self.harness = self.labels("category"), self.labels("harness")
        # Beside judges that have names, scores without one may be from any other.
        unnamed = UNNAMED if any(s.judge and not s.own_verdict for s in sessions) else None
        judges = Labels(s.judge or (None if s.judge_score is None else unnamed) for s in sessions)
        self.dimensions = {
            "category": self.category,
            "harness": self.harness,
            "model": self.labels("model"),
            "duration": self.labels("duration_bucket"),
            "judge": judges,
        }
        self.kind, self.outcome = self.labels("kind"), self.labels("recorded_outcome")
        self.ungraded, self.source = self.labels("ungraded_reason"), self.labels("grade_source")
        self.recorded = self.source.among("recorded")
        self.failed = self.flag("failed") | self.outcome.among("failed", "violated_policy")
        self.may_rest = self.category.among(*self.rungs.restraint_categories)
        self.empty = self.kind.among("dead", "ci_watch", "bookkeeping", "fruitless")
        self.deliverables, self.calls = self.column("deliverables"), self.column("tool_calls")
        self.shipped = self.deliverables > 0
        # A sparse record says nothing of its output, which is not to say that it had none.
        untold = self.kind.among(None) & ~self.failed & ~self.outcome.among("noop", "blocked")
        self.may_have_shipped = self.shipped | untold
        self.duration = self.column("duration_seconds")
        # Zero is the default of a runner that times nothing.
        if (self.duration[self.shipped] == 0).sum() > self.shipped.sum() / 2:
            self.duration[self.duration == 0] = np.nan

        self.grade, self.score = self.column("grade"), self.column("judge_score")
        self.graded = ~np.isnan(self.grade)
        self.own_verdict = self.flag("own_verdict")
        # A bare record shows a judge nothing to go by.
        is_bare = untold & ~self.flag("journal_path") & ~self.flag("transcript_path")
        self.score = np.where(self.own_verdict & is_bare, np.nan, self.score)
        productivity, alignment = self.part("productivity"), self.part("alignment")
        # The grade that can be doubted, with the judge taken out where it can be. A rating is the
        # operator's word, and Trimtab's judge is what settles doubts.
        self.base = np.where(np.isnan(productivity), self.grade, productivity)
        self.base[~self.graded | self.source.among("rating", "judge")] = np.nan
        self.score_is_grade = np.isclose(self.base, self.score) | self.source.among("judge")
        self.score_in_grade = self.score_is_grade | np.isclose(alignment, self.score)
        # Grades from different sources, or with and without a judge's part, do not compare.
        self.scale = 2 * self.source.codes + ~np.isnan(alignment)
        # Restraint is graded low on purpose. Graded like failure, it may be misread work.
        self.rested = self.kind.among("restraint") & (self.grade > self.rungs.fruitless)
        self.sound = np.ones(self.size, dtype=bool)

    def without(self, grades: Mask, scores: Mask) -> Self:
        """What the next layer of checks may rely on."""
        rest = copy(self)
        rest.sound, rest.score = self.sound & ~grades, np.where(scores, np.nan, self.score)
        return rest

    @property
    def witness(self) -> Values:
        """The judge's score, where it is not simply the grade."""
        return np.where(self.score_is_grade, np.nan, self.score)

    def column(self, field: str) -> Values:
        if field not in self._columns:
            self._columns[field] = np.array(list(map(attrgetter(field), self.sessions)), float)
        return self._columns[field]

    def flag(self, field: str) -> Mask:
        return np.array(list(map(bool, map(attrgetter(field), self.sessions))))

    def part(self, name: str) -> Values:
        parts = [(s.grade_parts or s.recorded_parts).get(name, np.nan) for s in self.sessions]
        return np.array(parts, dtype=float)

    def matching(self, subject: Mapping[str, str]) -> Mask:
        mask = np.ones(self.size, dtype=bool)
        for dimension in subject.keys() & self.dimensions.keys():
            mask &= self.dimensions[dimension].among(subject[dimension])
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
        """A code for each session, shared by those that are alike in these dimensions."""
        codes = np.zeros(self.size, dtype=np.intp)
        for dimension in grouping:
            labels = self.dimensions[dimension]
            codes = codes * len(labels.names) + labels.codes
        return np.unique(codes, return_inverse=True)[1]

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
        strata = self.strata(grouping)
        order = np.argsort(strata, kind="stable")
        found = []
        for rows in np.split(order, np.flatnonzero(np.diff(strata[order])) + 1):
            names = {key: self.dimensions[key].name_at(rows[0]) for key in grouping}
            subject = {key: name for key, name in names.items() if name}
            if len(rows) >= _SMALLEST_SLICE and len(subject) == len(grouping):
                found.append(Slice(subject, rows))
        return found

    def labels(self, field: str) -> Labels:
        return Labels(map(attrgetter(field), self.sessions))
