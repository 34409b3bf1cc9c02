"""A `Recurrence` is something seen repeatedly, and an `Occurrence` is one time that it was seen."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple, Self

from trimtab.core.text import one_line
from trimtab.inputs.journals.markdown import plain
from trimtab.insights.problem import ProblemKind
from trimtab.insights.recurring.added_lines import AddedLine
from trimtab.insights.recurring.evidence import FEWEST_TIMES, CommitEvidence, SessionEvidence
from trimtab.insights.recurring.grouping import Wording, similarity, usual_words, wording

_FEW_WORDS, _ENOUGH_WORDS = 2, 5
_CHARS = 100
_JSON_VALUE = re.compile(r'": ?"((?:[^"\\]|\\.)*)')
_MARKER = re.compile(r"^(?:[-+>|\s]|\d+[.)] |\[ \])+|[|\s.,:]+$")


class Occurrence(NamedTuple):
    text: str
    source: str
    time: datetime
    by: SessionEvidence | None
    event: str
    """The id of the session, or else of the commit. Repeats within one event count once."""
    file: str = ""
    heading: str = ""

    @classmethod
    def in_session(cls, by: SessionEvidence, text: str) -> Self:
        return cls(text, by.session.id, by.session.time, by, by.session.id)

    @classmethod
    def in_commit(cls, commit: CommitEvidence, line: AddedLine | None = None) -> Self:
        """An occurrence for a line that the commit added or, with no line, for its subject."""
        path, text, heading = line or AddedLine("", commit.subject)
        source = f"{commit.id[:7]}:{path}".removesuffix(":")
        session = commit.by.session if commit.by else commit
        return cls(text, source, session.time, commit.by, session.id, path, heading)

    @property
    def words(self) -> Wording:
        return wording(self.text)


@dataclass(frozen=True)
class Recurrence:
    kind: ProblemKind
    title: str
    occurrences: Sequence[Occurrence]
    action: str
    tasks: tuple[str, ...] = ()
    resolved: bool = False
    """True if later evidence shows that the problem is over."""
    needs_owner: bool = False
    topic: Wording = frozenset()
    """The words that most occurrences share, if the problem was found in the workspace's text."""

    @property
    def events(self) -> frozenset[str]:
        return frozenset(each.event for each in self.occurrences)

    @property
    def sessions(self) -> list[SessionEvidence]:
        """The sessions in which it occurred, oldest first."""
        found = {each.event: each.by for each in self.occurrences if each.by}
        return sorted(found.values(), key=lambda each: each.session.time)

    @property
    def times_by_scripts(self) -> int:
        return len(self.events) - len(self.sessions)


def merge_into(
    kept: list[Recurrence], new: Recurrence, is_same: Callable[[Recurrence, Recurrence], bool]
) -> None:
    """Merge `new` into the first match in `kept`, which keeps its title, or else append it."""
    for place, old in enumerate(kept):
        if is_same(old, new):
            kept[place] = replace(
                old,
                occurrences=[*old.occurrences, *new.occurrences],
                tasks=old.tasks + new.tasks,
                # A loop is only a symptom, so it does not decide who can remove the cause.
                needs_owner=old.needs_owner or (new.needs_owner and new.kind != "loop"),
            )
            return
    kept.append(new)


def recurs(occurrences: Iterable[Occurrence], fewest: int = FEWEST_TIMES) -> bool:
    return len({each.event for each in occurrences}) >= fewest


def in_typical_words(occurrences: Sequence[Occurrence]) -> str:
    """The text of the most typical occurrence, shortened for a title. The newest wins a tie."""
    usual = usual_words([each.words for each in occurrences])

    def telling(words: Wording) -> float:
        return similarity(words, usual) * min(len(words), _ENOUGH_WORDS)

    typical = max(occurrences, key=lambda each: (telling(each.words), each.time))
    values = _JSON_VALUE.findall(typical.text) if typical.text.startswith("{") else []
    in_words = ", ".join(value for value in values if " " in value or value.isalpha())
    said = _MARKER.sub("", plain(in_words or typical.text))
    needs_context = typical.heading and len(typical.words) <= _FEW_WORDS
    return one_line(f"{said} (under “{plain(typical.heading)}”)" if needs_context else said, _CHARS)
