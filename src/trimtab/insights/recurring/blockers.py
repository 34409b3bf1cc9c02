"""The same thing, reported as holding work up by session after session."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trimtab.core.text import one_line
from trimtab.inputs.journals.blockers import cause_of, is_titled_blocked, says_stopped
from trimtab.inputs.tasks.task import Task
from trimtab.insights.recurring.evidence import SessionEvidence
from trimtab.insights.recurring.recurrence import (
    SHARED_WORDS,
    Occurrence,
    Recurrence,
    common_stems,
    group_similar,
    keywords,
    recurs,
    similarity,
)
from trimtab.steering.selector.blocked_tasks import TaskNames

ALIKE = 0.5
UNEXPLAINED = "Sessions start only to find themselves blocked"
_ACTION = "This needs a person: clear it, or park the work that waits for it."
_NO_CAUSE = "Read a few of them for the cause, and start no session while it holds."
_BLOCKER_WORDS = keywords(
    "blocked blocker stuck waiting awaiting wait pending need needed require pr issue"
)


class _Report(NamedTuple):
    occurrence: Occurrence
    cause: str
    words: frozenset[str]


def find_blockers(
    history: Sequence[SessionEvidence], tasks: Sequence[Task]
) -> Iterator[Recurrence]:
    ready = TaskNames([task for task in tasks if task.ready])
    reports = [report for evidence in history for report in _reports(evidence)]
    for group in group_similar(reports, _are_alike):
        if recurs(occurrences := [report.occurrence for report in group]):
            title = f"Held up by: {one_line(group[-1].cause, 100)}"
            topic = common_stems([report.cause for report in group])
            # A task that is called blocked this often is held, unless it has been freed since.
            freed = recurs(each for each in occurrences if ready.called_blocked([each.text]))
            yield Recurrence("blocker", title, occurrences, _ACTION, resolved=freed, topic=topic)
    explained = {report.occurrence.evidence.session.id for report in reports}
    unexplained = [
        Occurrence(evidence, evidence.session.title)
        for evidence in history
        if evidence.produced_nothing
        and evidence.session.id not in explained
        and is_titled_blocked(evidence.session.title)
    ]
    if recurs(unexplained):
        yield Recurrence("blocker", UNEXPLAINED, unexplained, _NO_CAUSE)


def _are_alike(one: _Report, other: _Report) -> bool:
    """Two pull requests that fail in the same words are two blockers."""
    ours, theirs = ({word for word in each.words if word[0] == "#"} for each in (one, other))
    if ours and theirs:
        return bool(ours & theirs)
    shares_enough = len(one.words & other.words) >= SHARED_WORDS or one.words == other.words
    return shares_enough and similarity(one.words, other.words) >= ALIKE


def _reports(evidence: SessionEvidence) -> Iterator[_Report]:
    title = evidence.session.title
    titles = () if is_titled_blocked(title) else filter(says_stopped, [title])
    for text in (*evidence.session.blockers, *titles):
        cause = cause_of(text)
        if words := keywords(cause) - _BLOCKER_WORDS:
            yield _Report(Occurrence(evidence, text), cause, words)
