"""Decides a session's category from its label, its record or journal, the classifier or judge."""

from dataclasses import dataclass

from trimtab.core.taxonomy import NOOP
from trimtab.grading.categories.classifier import Classifier
from trimtab.grading.output import measure_output
from trimtab.grading.session_inputs import SessionInputs
from trimtab.settings import Settings

_GUESSED = ("model", "rules", "none")
_JUDGE_CONFIDENCE = 0.9


@dataclass(frozen=True, slots=True)
class Category:
    category: str
    secondary: str | None
    category_source: str
    confidence: float
    category_reasons: tuple[str, ...]


def decide_category(
    session: SessionInputs, label: str | None, classifier: Classifier, settings: Settings
) -> Category:
    """Use the owner's label, else the category the session declared, else the classifier's.

    A session with no output, and no declared kind of work, gets the category it was asked to do.
    """
    canonical = settings.categories.canonical
    if labelled := canonical(label):
        return Category(labelled, None, "label", 1.0, ("Labelled by you",))

    record, journal = session.record, session.journal
    by_record = canonical(record.category) if record else None
    declared = by_record or (canonical(journal.category) if journal else None)
    sent_to = canonical(record.recommended_category) if record else None
    if sent_to and declared in (None, NOOP) and not _has_output(session, settings):
        return Category(
            sent_to, None, "intent", 1.0, ("It was asked to do this, and produced nothing",)
        )

    if declared:
        reason = f"Declared in its {'record' if by_record else 'journal'}"
        return Category(
            declared, _second_theme(session, declared, classifier), "declared", 1.0, (reason,)
        )
    read = classifier.classify(session.document())
    return Category(read.category, read.secondary, read.source, read.confidence, read.reasons)


def apply_judge_category(filed: Category, judged: str | None) -> Category:
    """The judge's category overrides the classifier's, but not a label or a declared one."""
    if not judged or filed.category_source not in _GUESSED:
        return filed
    if judged == filed.category:
        reasons = ("The judge's reading", *filed.category_reasons)
        return Category(judged, filed.secondary, "judge", _JUDGE_CONFIDENCE, reasons)
    reason = f"The judge's reading; without it, {filed.category}"
    return Category(judged, None, "judge", _JUDGE_CONFIDENCE, (reason,))


def _second_theme(session: SessionInputs, declared: str, classifier: Classifier) -> str | None:
    if not (session.journal or session.transcript):
        return None
    read = classifier.classify(session.document())
    return read.secondary if read.category == declared else None


def _has_output(session: SessionInputs, settings: Settings) -> bool:
    return any(
        measure_output(found, settings.grading).pieces for found in session.evidence.values()
    )
