"""Sessions that say and do the same thing over again."""

from collections.abc import Iterator, Sequence

from trimtab.core.text import one_line
from trimtab.insights.recurring.evidence import SessionEvidence
from trimtab.insights.recurring.recurrence import (
    Occurrence,
    Recurrence,
    group_similar,
    masked,
    similarity,
)

FEWEST_IN_A_LOOP = 4
ALIKE = 0.7
ALIKE_WITHOUT_OUTPUT = 0.4
"""Enough for two long reports with the same title, if neither session produced anything."""
ALIKE_WITHOUT_FILES = 0.9
LONG_REPORT = 30
"""In phrases."""
FEWEST_PHRASES = 3
_IDLE = "Give the agent new work, or start it less often: `trimtab next --should-run` says when."
_BUSY = "Find what sends each session back to the same place: its prompt, or a task never closed."


def find_loops(history: Sequence[SessionEvidence]) -> Iterator[Recurrence]:
    for group in group_similar(list(filter(_may_be_a_repeat, history)), _are_alike):
        if len(group) >= FEWEST_IN_A_LOOP:
            last = group[-1]
            title = f"Near-identical sessions: {one_line(masked(last.session.title), 80)}"
            action = _IDLE if last.session.kind == "restraint" else _BUSY
            occurrences = [Occurrence(each, _summary(each)) for each in group]
            yield Recurrence("loop", title.removesuffix(": "), occurrences, action)


def _may_be_a_repeat(evidence: SessionEvidence) -> bool:
    session = evidence.session
    # A monitoring session that finds nothing is meant to be the same each time.
    is_a_watch = session.category == "monitoring" and session.kind == "restraint"
    return len(evidence.phrases) >= FEWEST_PHRASES and not is_a_watch


def _are_alike(one: SessionEvidence, other: SessionEvidence) -> bool:
    alike = similarity(one.phrases, other.phrases)
    if one.produced_nothing and other.produced_nothing:
        are_long = min(len(one.phrases), len(other.phrases)) >= LONG_REPORT
        if are_long and ALIKE_WITHOUT_OUTPUT <= alike < ALIKE:
            return masked(one.session.title) == masked(other.session.title)
        return alike >= ALIKE
    # A template can report different work in the same words, so the files must match too.
    return one.files == other.files and alike >= (ALIKE if one.files else ALIKE_WITHOUT_FILES)


def _summary(evidence: SessionEvidence) -> str:
    return " ".join(evidence.sentences[:2]) or evidence.session.title
