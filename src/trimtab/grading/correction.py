"""What ratings and verdicts teach about the sessions that have neither.

It is kernel ridge regression on the gap between their grade and Trimtab's own.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trimtab.core.session import WorkKind
from trimtab.core.text import plural
from trimtab.grading.precedence import ceiling, held_under

Values = NDArray[np.float64]
Rows = NDArray[np.intp]

MAX_TEXT_CHARS = 2000
FEWEST_EXAMPLES = 3
LEAST_GAIN = 0.05
"""The share of the squared error that a lesson must remove, each example left out in turn."""
FLAT_SPREAD = 0.03
"""A judge whose scores vary less than this would only teach its flatness to the fleet."""
# What wording, and the level and slope of a scale, each weigh against an example's own noise of 1.
_WORDS, _LEVEL, _SLOPE = 2.0, 2.0, 5.0
_PICKED = 1000.0
"""What the owner's choice of sessions weighs: enough to explain all that their ratings share."""
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\d_\u3040-\u30ff\u3400-\u9fff]{2,}")


class GradedCase(NamedTuple):
    id: str
    text: str
    kind: WorkKind | None
    own: float
    source: str | None
    """`rating` or `judge` makes it an example."""
    grade: float
    asked: bool = False
    """Trimtab chose it for rating, so it was not chosen for being bad, or good."""


class Lesson(NamedTuple):
    teacher: str
    examples: int
    error_before: float
    error_after: float
    """Root mean square, with each example left out in turn."""

    @property
    def is_a_gain(self) -> bool:
        return self.error_after**2 < (1 - LEAST_GAIN) * self.error_before**2

    def __str__(self) -> str:
        return (
            f"{plural(self.examples, self.teacher)} takes the typical error of a grade from "
            f"{self.error_before:.3f} to {self.error_after:.3f}, so it is "
            f"{'used' if self.is_a_gain else 'not used'}"
        )


class Likeness:
    """How alike any two of these sessions are."""

    def __init__(self, texts: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer  # Slow to import.

        def words(text: str) -> list[str]:
            return _WORD.findall(text[:MAX_TEXT_CHARS].lower()) or [text]

        self._terms = TfidfVectorizer(analyzer=words, sublinear_tf=True).fit_transform(texts)

    def in_words(self, rows: Rows) -> Values:
        """Every session against each of `rows`."""
        return np.asarray(_WORDS * (self._terms @ self._terms[rows].T).toarray())


def corrections(
    cases: Sequence[GradedCase], likeness: Likeness
) -> tuple[dict[str, float], list[Lesson]]:
    """What to add to the own grade of each case that is no example."""
    own, grade = (np.array([getattr(c, name) for c in cases]) for name in ("own", "grade"))
    judged, rated = (np.flatnonzero([c.source == s for c in cases]) for s in ("judge", "rating"))
    taught, lessons = own.copy(), []

    def learn(teacher: str, rows: Rows, kernel: Values) -> None:
        gaps = grade[rows] - taught[rows]
        inverse = np.linalg.inv(kernel[rows] + np.eye(len(rows)))
        weights = inverse @ gaps
        lessons.append(Lesson(teacher, len(rows), _rms(gaps), _rms(weights / inverse.diagonal())))
        if lessons[-1].is_a_gain:
            picked = np.array([teacher == "rating" and not cases[row].asked for row in rows])
            taught[:] += _despite_selection(kernel, rows, gaps, weights, picked)

    if len(judged) >= FEWEST_EXAMPLES and grade[judged].std() >= FLAT_SPREAD:
        scale = _LEVEL + _SLOPE * np.outer(own - own.mean(), own[judged] - own.mean())
        learn("verdict", judged, likeness.in_words(judged) + scale)
    if len(rated) >= FEWEST_EXAMPLES:
        learn("rating", rated, likeness.in_words(rated))
    if not any(lesson.is_a_gain for lesson in lessons):
        return {}, lessons
    tops = [ceiling(case.kind) for case in cases]
    changes = (np.array(list(map(held_under, tops, taught.clip(0, 1)))) - own).round(4).tolist()
    found = zip(cases, changes, strict=True)
    return {c.id: by for c, by in found if by and c.source not in ("judge", "rating")}, lessons


def _despite_selection(
    kernel: Values, rows: Rows, gaps: Values, weights: Values, picked: NDArray[np.bool_]
) -> Values:
    """Each case's correction, allowing that people pick out the bad sessions to rate.

    How the picked ones differ from each other is a lesson. That they are all worse than their
    grades is one only as far as they outnumber the similar sessions that were passed over.
    """
    if not picked.any():
        return kernel @ weights
    among_rated = kernel[rows] + np.eye(len(rows))
    contrasts = np.linalg.solve(among_rated + _PICKED * np.outer(picked, picked), gaps)
    alike = kernel**2  # Squared, or the few words that all sessions share would outweigh the rest.
    rated = alike[rows].sum(axis=0)
    others = (rated - alike[rows].diagonal()) * len(rows) / (len(rows) - 1)
    passed_over = alike.sum(axis=0) - rated
    belief = np.minimum(others / np.maximum(passed_over, 1e-9), 1) ** 2
    discounted = kernel @ (contrasts + np.where(picked, belief, 1) * (weights - contrasts))
    # Selection can only weaken a lesson: a mild complaint beside harsher ones is no praise.
    in_full = kernel @ weights
    return np.asarray(discounted.clip(np.minimum(in_full, 0), np.maximum(in_full, 0)))


def most_instructive(texts: Sequence[str], known: Sequence[int], limit: int) -> list[int]:
    """Those that, rated in turn, would say most about all that are not yet `known`."""
    doubt = Likeness(texts).in_words(np.arange(len(texts)))
    asked = list(known)
    for turn in range(min(len(known) + limit, len(texts))):
        if turn == len(asked):
            reach = (doubt**2).sum(axis=0) / (doubt.diagonal() + 1)
            reach[asked] = -1
            asked.append(int(reach.argmax()))
        answer = doubt[asked[turn]]
        doubt = doubt - np.outer(answer, answer) / (answer[asked[turn]] + 1)
    return asked[len(known) :]


def _rms(errors: Values) -> float:
    return float(np.sqrt(np.mean(errors**2)))
