"""Measures how much of a session's text is new, compared with the sessions just before it.

It compares *phrases* (pairs of adjacent words), so it works in any language.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from trimtab.inputs.journals.boilerplate import RECURRING_FROM

WINDOW = 50
"""Each session is compared with this many earlier sessions."""
LEDGER_WINDOW = 20
LEDGER_FROM = 5
"""A prose or data file is a *ledger* (the agent's notes, not output) once this many of the last
`LEDGER_WINDOW` sessions wrote to it."""

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, Japanese and Chinese.
_VOWEL_SIGNS = "\u0900-\u0963\u0980-\u0dff"  # Indic scripts, whose vowels are not letters.
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}]++|[{_VOWEL_SIGNS}])++")
_HASH = re.compile(r"\b[0-9a-f]{7,40}\b")


@dataclass(frozen=True, slots=True)
class Trace:
    """The parts of a session that are compared with other sessions."""

    id: str
    phrases: frozenset[str]
    documents: frozenset[str]
    """The prose and data files that it wrote."""
    lines: frozenset[int]
    """Its journal's line hashes."""


@dataclass(frozen=True, slots=True)
class Novelty:
    phrases: int = 0
    new_phrases: int = 0
    closest: str | None = None
    """The earlier session that shares the most phrases with it."""
    ledgers: tuple[str, ...] = ()
    """The session's files that many recent sessions also wrote."""
    routine: tuple[int, ...] = ()
    """The hashes of its journal's lines that recur in recent sessions' journals."""

    @property
    def share(self) -> float:
        return self.new_phrases / self.phrases if self.phrases else 1.0


NO_HISTORY = Novelty()


def phrases_of(text: str) -> frozenset[str]:
    """Pairs of neighbouring words, or of characters where words are not spaced. Figures and
    hashes are left out, since they change in a report that says nothing new."""
    return frozenset(map(" ".join, pairwise(_WORD.findall(_HASH.sub("", text.casefold())))))


def novelty_of(trace: Trace, earlier: Sequence[Trace]) -> Novelty:
    """Compare a session with the `earlier` ones, which are oldest first."""
    earlier = earlier[-WINDOW:]
    shared = {other.id: trace.phrases & other.phrases for other in reversed(earlier)}
    repeated = frozenset().union(*shared.values())
    written = Counter(
        path for other in earlier[-LEDGER_WINDOW:] for path in trace.documents & other.documents
    )
    said = Counter(line for other in earlier for line in trace.lines & other.lines)
    return Novelty(
        phrases=len(trace.phrases),
        new_phrases=len(trace.phrases) - len(repeated),
        closest=max(shared, key=lambda name: len(shared[name])) if repeated else None,
        ledgers=tuple(sorted(path for path, count in written.items() if count >= LEDGER_FROM)),
        routine=tuple(sorted(line for line, count in said.items() if count + 1 >= RECURRING_FROM)),
    )
