"""Finds blockers that session after session reports."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from trimtab.core.text import one_line
from trimtab.inputs.journals.blockers import cause_of, is_titled_blocked, says_stopped
from trimtab.insights.recurring.evidence import History, SessionEvidence
from trimtab.insights.recurring.grouping import Wording, group_similar, usual_words, wording
from trimtab.insights.recurring.recurrence import Occurrence, Recurrence, in_typical_words, recurs
from trimtab.insights.recurring.trouble import is_for_the_owner, subject_of

_CLEAR_IT = (
    "Provide what it is waiting for, or mark the work as blocked so that sessions stop checking on "
    "it."
)
_NUMBERED = re.compile(r"#\d+")
_NO_CAUSE = wording("blocker wait pending need require pr issue")


class _Report(NamedTuple):
    occurrence: Occurrence
    cause: str

    @property
    def words(self) -> Wording:
        """The words to group reports by: any numbers such as `#12`, or else the cause's words.

        Two pull requests that fail with the same message are then separate blockers.
        """
        return frozenset(_NUMBERED.findall(self.cause)) or subject_of(self.cause) - _NO_CAUSE


def find_blockers(history: History) -> Iterator[Recurrence]:
    reports = [report for evidence in history.sessions for report in _reports(evidence)]
    for group in group_similar(reports, lambda report: report.words):
        if recurs(occurrences := [report.occurrence for report in group], history.beyond_chance):
            found = wait(occurrences, usual_words([report.words for report in group]), history)
            # One word, such as a name, would not say what is held up.
            cause = one_line(group[-1].cause, 100)
            title = f"Held up by: {cause}" if " " in cause else found.title
            yield replace(found, title=title, needs_owner=True)


def wait(occurrences: Sequence[Occurrence], topic: Wording, history: History) -> Recurrence:
    freed = [each for each in occurrences if history.ready_tasks.called_blocked([each.text])]
    return Recurrence(
        "blocker",
        f"Keeps waiting: {in_typical_words(occurrences)}",
        occurrences,
        _CLEAR_IT,
        # A task that is reported blocked this often stops being ready. So if it is ready now, it
        # has been unblocked since.
        resolved=recurs(freed) and 2 * len(freed) > len(occurrences),
        needs_owner=is_for_the_owner(text for it in occurrences for text in (it.text, it.heading)),
        topic=topic,
    )


def _reports(evidence: SessionEvidence) -> Iterator[_Report]:
    title = evidence.session.title
    titles = () if is_titled_blocked(title) else filter(says_stopped, [title])
    for text in (*evidence.session.blockers, *titles):
        yield _Report(Occurrence.in_session(evidence, text), cause_of(text))
