"""A small linear model that learns categories from a workspace's labels, stored as plain JSON."""

import dataclasses
import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from trimtab.core.errors import TrimtabError
from trimtab.core.taxonomy import UNKNOWN
from trimtab.core.text import plural
from trimtab.grading.categories.document import Document
from trimtab.grading.categories.scoring import Scorer, Scores
from trimtab.grading.categories.words import BREAK
from trimtab.settings import Settings

MODEL_VERSION = 1
_FOLDS = 5
_MAX_TERMS = 4000
_REGULARISATION = 10.0
_RULE_PRIOR = 2.0
"""Scales a logit bonus for the categories that the rules favour, so a rare one can still win."""

RULE = "rule:"
_HEADLINES = ("title", "outcome", "commit_subjects")


class Guess(NamedTuple):
    ranked: list[tuple[str, float]]
    terms: list[str]
    """The terms that contributed most to the top category."""


class _Example(NamedTuple):
    category: str
    scores: Scores
    counts: Counter[str]


@dataclass(frozen=True, slots=True)
class WorkspaceModel:
    in_use: bool = False
    summary: str = ""
    categories: list[str] = field(default_factory=list)
    intercepts: list[float] = field(default_factory=list)
    idf: dict[str, float] = field(default_factory=dict)
    weights: dict[str, list[float]] = field(default_factory=dict)
    """For each feature, its weight in each category."""
    familiar: list[str] = field(default_factory=list)
    """The categories that occurred in training, as a label or as the rules' answer.

    The model never overrides the rules when they give any other category.
    """

    def predict(self, scores: Scores) -> Guess | None:
        """Rank the categories, or return None if the training examples do not cover this case."""
        if scores.category != UNKNOWN and scores.category not in self.familiar:
            return None
        vector = features(term_counts(scores), scores, self.idf)
        known = [
            (name, x, self.weights[name]) for name, x in vector.items() if name in self.weights
        ]
        terms = [item for item in known if not item[0].startswith(RULE)]
        if not terms or (scores.category == UNKNOWN and UNKNOWN not in self.familiar):
            return None
        logits = [
            intercept
            + sum(x * row[index] for _, x, row in known)
            + _RULE_PRIOR * vector.get(RULE + self.categories[index], 0)
            for index, intercept in enumerate(self.intercepts)
        ]
        best = logits.index(max(logits))
        odds = [math.exp(logit - logits[best]) for logit in logits]
        ranked = [(name, odd / sum(odds)) for name, odd in zip(self.categories, odds, strict=True)]
        terms.sort(key=lambda item: -item[1] * item[2][best])
        return Guess(
            sorted(ranked, key=lambda item: -item[1]),
            [f'"{as_written(name, scores)}"' for name, _, row in terms[:3] if row[best] > 0],
        )

    def to_json(self) -> str:
        return json.dumps({"schema_version": MODEL_VERSION, **dataclasses.asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> "WorkspaceModel":
        from pydantic import TypeAdapter, ValidationError

        try:
            model = TypeAdapter(cls).validate_json(text)
        except ValidationError as error:
            raise TrimtabError("the stored model is damaged; run `trimtab run --force`") from error
        rows = [model.intercepts, *model.weights.values()]
        if any(len(row) != len(model.categories) for row in rows):
            raise TrimtabError("the stored model is damaged; run `trimtab run --force`")
        return model


def train(examples: Sequence[tuple[Document, str]], settings: Settings) -> WorkspaceModel:
    """Train a model. It is marked `in_use` only if it beats the rules in cross-validation."""
    if not settings.classifier.learn:
        return WorkspaceModel(summary="Rules only: `classifier.learn` is off")
    # Drop duplicates, which would be both trained and tested on, and inflate the accuracy.
    distinct = {pair for pair in examples if pair[0] != Document() and pair[1] != UNKNOWN}
    count = plural(len(distinct), "labelled session")
    if len(distinct) < (needed := settings.classifier.min_examples):
        return WorkspaceModel(summary=f"Rules only: {count}, and a model needs {needed}")
    if len({category for _, category in distinct}) < 2:
        return WorkspaceModel(summary=f"Rules only: {count}, all of one category")
    scorer = Scorer(settings)
    rows = []
    for document, category in sorted(distinct, key=lambda pair: (pair[1], repr(pair[0]))):
        scores = scorer.score(document)
        rows.append(_Example(category, scores, term_counts(scores)))
    by_rules = sum(row.scores.category == row.category for row in rows) / len(rows)
    if by_rules == 1:
        return WorkspaceModel(summary=f"Rules only: they agree with all {count}")
    by_model = _cross_validated(rows)
    comparison = (
        f"{count}; cross-validated accuracy {by_model:.0%}, against {by_rules:.0%} by rules"
    )
    if by_model <= by_rules:
        return WorkspaceModel(summary=f"Rules only: {comparison}")
    return dataclasses.replace(_fit(rows), in_use=True, summary=f"Model in use: {comparison}")


def _cross_validated(rows: list[_Example]) -> float:
    """The cross-validated accuracy. Rows are sorted by category, so the folds are stratified."""
    right = 0
    for fold in range(_FOLDS):
        model = _fit([row for index, row in enumerate(rows) if index % _FOLDS != fold])
        for row in rows[fold::_FOLDS]:
            guess = model.predict(row.scores)
            right += row.category == (guess.ranked[0][0] if guess else row.scores.category)
    return right / len(rows)


def _fit(rows: list[_Example]) -> WorkspaceModel:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

    labels = [row.category for row in rows]
    frequency = Counter(term for row in rows for term in row.counts)
    common = sorted(frequency.items(), key=lambda item: (-item[1], item[0]))[:_MAX_TERMS]
    idf = {term: round(1 + math.log(len(rows) / n), 4) for term, n in common if n >= 2}
    if len(set(labels)) < 2 or not idf:
        return WorkspaceModel()
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(features(row.counts, row.scores, idf) for row in rows)
    with threadpool_limits(1):  # Threads only slow a fit this small, and reorder its sums.
        fitted = LogisticRegression(C=_REGULARISATION, max_iter=300).fit(matrix, labels)
    columns, intercepts = fitted.coef_.T.round(4).tolist(), fitted.intercept_.round(4).tolist()
    if len(fitted.classes_) == 2:  # scikit-learn keeps only the second category's weights.
        columns, intercepts = [[-w / 2, w / 2] for (w,) in columns], [0.0, *intercepts]
    return WorkspaceModel(
        categories=[str(name) for name in fitted.classes_],
        intercepts=intercepts,
        idf=idf,
        weights=dict(zip(vectorizer.feature_names_, columns, strict=True)),
        familiar=sorted({*labels, *(row.scores.category for row in rows)}),
    )


def term_counts(scores: Scores) -> Counter[str]:
    counts: Counter[str] = Counter()
    for section, words in scores.words.items():
        counts.update(words.stems * (3 if section == "title" else 1))
        if section in _HEADLINES:
            counts.update(f"{a} {b}" for a, b in pairwise(words.stems) if BREAK not in (a, b))
    for path in scores.paths:
        *folders, name = path.lower().split("/")
        counts.update([*(f"{folder}/" for folder in folders[-3:]), f"*.{name.rpartition('.')[2]}"])
    counts.pop(BREAK, None)
    return counts


def features(counts: Counter[str], scores: Scores, idf: Mapping[str, float]) -> dict[str, float]:
    """The features: unit-length TF-IDF, and each category's rule score relative to the best."""
    terms = {term: (1 + math.log(n)) * idf[term] for term, n in counts.items() if term in idf}
    length = math.hypot(*terms.values())
    vector = {term: value / length for term, value in terms.items()}
    if top := max(scores.totals.values(), default=0):
        vector.update(
            (RULE + name, 0.5 * (score / top) ** 2) for name, score in scores.totals.items()
        )
    return vector


def as_written(term: str, scores: Scores) -> str:
    """A stemmed term as the document originally spelt it."""
    wanted = term.split(" ")
    for words in scores.words.values():
        for start, stem in enumerate(words.stems):
            if stem == wanted[0] and words.stems[start : start + len(wanted)] == wanted:
                return words.quote(start, start + len(wanted))
    return term
