"""A document's category, from the workspace's model if it has one, else from the rules."""

from dataclasses import dataclass
from typing import Literal

from trimtab.core.taxonomy import NOT_LANES, UNKNOWN
from trimtab.grading.categories.document import Document
from trimtab.grading.categories.model import WorkspaceModel
from trimtab.grading.categories.scoring import Scorer
from trimtab.settings import Settings

_DOUBT = 3.0
"""Points given to "none of these", so that a lone weak phrase is never a confident answer."""


@dataclass(frozen=True, slots=True)
class Classification:
    category: str = UNKNOWN
    secondary: str | None = None
    confidence: float = 0.0
    source: Literal["rules", "model", "none"] = "none"
    reasons: tuple[str, ...] = ()


_EMPTY = Document()
_NO_EVIDENCE = Classification(reasons=("Nothing shows what kind of work it was",))


class Classifier:
    def __init__(self, settings: Settings, model: WorkspaceModel | None = None) -> None:
        self._settings = settings.classifier
        self._scorer = Scorer(settings)
        self._model = model if model and model.in_use and settings.classifier.learn else None

    def classify(self, document: Document) -> Classification:
        if document == _EMPTY:
            return _NO_EVIDENCE
        scores = self._scorer.score(document)
        if self._model and (guess := self._model.predict(scores)):
            category, probability = guess.ranked[0]
            learnt = "learnt from this workspace's labels: " + ", ".join(guess.terms)
            reasons = (learnt.rstrip(": "), *scores.reasons(category))
            secondary = self._secondary(guess.ranked)
            return Classification(category, secondary, round(probability, 3), "model", reasons)
        if scores.category == UNKNOWN:
            return _NO_EVIDENCE
        ranked = scores.ranked()
        top = ranked[0][1]
        confidence = top / (top + sum(score for _, score in ranked[1:2]) + _DOUBT)
        return Classification(
            scores.category,
            self._secondary([item for item in ranked if item[1] >= self._settings.min_score]),
            round(confidence, 3),
            "rules",
            scores.reasons(scores.category),
        )

    def _secondary(self, ranked: list[tuple[str, float]]) -> str | None:
        floor = ranked[0][1] * self._settings.secondary_share
        others = (name for name, score in ranked[1:] if score >= floor and name not in NOT_LANES)
        return next(others, None)
