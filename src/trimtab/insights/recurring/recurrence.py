"""The sessions in which one thing was seen, and how its occurrences are matched."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from trimtab.insights.problem import ProblemKind
from trimtab.insights.recurring.evidence import SessionEvidence

FEWEST_SESSIONS = 3
SHARED_WORDS = 2
"""Two reports may share one word by chance."""

_MASKS = {
    "<url>": re.compile(r"\bhttps?://\S+"),
    "<path>": re.compile(r"(?<![\w.@~/\\-])(?:[A-Z]:)?[\w.@~-]*+(?:[/\\][\w.@~-]*+)++"),
    "<date>": re.compile(r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+Z?)?"),
    "<id>": re.compile(
        r"\b(?=[\w-]*\d)(?:[0-9a-f-]{7,}|[a-z]{2,8}_[A-Za-z\d]{8,}|[A-Za-z\d]{16,})\b"
    ),
    "<n>": re.compile(r"(?<![A-Za-z\d])\d+(?:[.:,T-]\d+)*"),
}
_WORD = re.compile(r"#\d+|[^\W\d_][\w-]*\w")
_FILLER = frozenset(
    """a about after again all also am an and any are as at be because been before but by can
    could did do does due for from had has have if in into is it its my no not now of on once only
    or our remain remains session since so some still than that the their then there this to today
    until up was we were when which while will with without yet""".split()  # noqa: SIM905
)
_STEM = 6
_TROUBLE = frozenset({"failed", "fail", "failing", "error", "blocked", "waiting", "timed", "out"})

T = TypeVar("T")


class Occurrence(NamedTuple):
    evidence: SessionEvidence
    text: str


@dataclass(frozen=True)
class Recurrence:
    kind: ProblemKind
    title: str
    occurrences: Sequence[Occurrence]
    """Oldest first. The last is the example."""
    action: str
    tasks: tuple[str, ...] = ()
    resolved: bool = False
    """Something later shows that it is over."""
    topic: frozenset[str] = frozenset()
    """For a problem found in sessions' own words, the word stems that most of them use."""

    @property
    def by_session(self) -> dict[str, SessionEvidence]:
        return {evidence.session.id: evidence for evidence, _ in self.occurrences}


def recurs(occurrences: Iterable[Occurrence], fewest: int = FEWEST_SESSIONS) -> bool:
    return len({evidence.session.id for evidence, _ in occurrences}) >= fewest


def masked(text: str) -> str:
    """Replace URLs, paths, dates, ids and numbers, which differ between occurrences."""
    for mask, pattern in _MASKS.items():
        text = pattern.sub(mask, text)
    return " ".join(text.split())


def keywords(text: str) -> frozenset[str]:
    words = (word for word in _WORD.findall(text.casefold()) if word not in _FILLER)
    return frozenset(word.removesuffix("s") for word in words)


def common_stems(texts: Sequence[str]) -> frozenset[str]:
    counts = Counter(
        stem for text in texts for stem in {word[:_STEM] for word in keywords(text) - _TROUBLE}
    )
    return frozenset(word for word, count in counts.items() if 2 * count >= len(texts))


def similarity(one: frozenset[str], other: frozenset[str]) -> float:
    """Dice's coefficient."""
    return 2 * len(one & other) / (len(one) + len(other)) if one and other else 0.0


def group_similar(items: Sequence[T], alike: Callable[[T, T], bool]) -> list[list[T]]:
    """Items are compared with a group's newest member only, so groups cannot grow by chaining."""
    groups: list[list[T]] = []
    for item in reversed(items):
        if group := next((group for group in groups if alike(group[0], item)), None):
            group.append(item)
        else:
            groups.append([item])
    return [group[::-1] for group in groups]
