"""Adjusts Trimtab's own grades by learning from the owner's ratings and the judge's verdicts.

Rated and judged sessions are the examples. Kernel ridge regression on the gap between their grade
and Trimtab's own predicts a correction for the other sessions. A "lesson" is one such fit, and its
"teacher" is either the ratings or the verdicts.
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
"""The share of the leave-one-out squared error that a lesson must remove in order to be used."""
FLAT_SPREAD = 0.03
"""A judge whose scores have a smaller standard deviation is ignored: it would flatten grades."""
# Kernel weights, relative to a noise variance of 1: for similar wording, and for the offset and
# slope between the judge's scale and Trimtab's.
_WORDS, _LEVEL, _SLOPE = 2.0, 2.0, 5.0
_PICKED = 1000.0
"""The kernel weight for "the owner chose to rate this", large enough to absorb any shared bias."""
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\d_\u3040-\u30ff\u3400-\u9fff]{2,}")


class GradedCase(NamedTuple):
    id: str
    text: str
    kind: WorkKind | None
    own: float
    source: str | None
    """The grade's source. With `rating` or `judge`, the session is a training example."""
    grade: float
    asked: bool = False
    """Trimtab asked for this rating, so the session was not picked for being bad or good."""


class Lesson(NamedTuple):
    teacher: str
    examples: int
    error_before: float
    error_after: float
    """The leave-one-out root mean square error."""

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
    """Measures how similar sessions' texts are, by TF-IDF."""

    def __init__(self, texts: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer  # Slow to import.

        def words(text: str) -> list[str]:
            return _WORD.findall(text[:MAX_TEXT_CHARS].lower()) or [text]

        self._terms = TfidfVectorizer(analyzer=words, sublinear_tf=True).fit_transform(texts)

    def in_words(self, rows: Rows) -> Values:
        """A matrix of the weighted similarity between every session and each of `rows`."""
        return np.asarray(_WORDS * (self._terms @ self._terms[rows].T).toarray())


def corrections(
    cases: Sequence[GradedCase], likeness: Likeness
) -> tuple[dict[str, float], list[Lesson]]:
    """What to add to each unrated, unjudged case's own grade, by id, and the lessons tried."""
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
    """Each case's correction, allowing for people's tendency to pick bad sessions to rate.

    Differences among the picked sessions are learnt in full. A gap that they all share is learnt
    only to the extent that they outnumber the similar sessions that were not rated.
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
    # The discount may shrink a correction but never flip its sign: a mildly bad rating among
    # harsher ones must not raise a grade.
    in_full = kernel @ weights
    return np.asarray(discounted.clip(np.minimum(in_full, 0), np.maximum(in_full, 0)))


def most_instructive(texts: Sequence[str], known: Sequence[int], limit: int) -> list[int]:
    """The indexes of up to `limit` texts whose ratings would teach most about the others.

    They are chosen greedily. `known` holds the indexes that are already rated.
    """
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
