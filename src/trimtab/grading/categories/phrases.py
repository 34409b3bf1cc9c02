"""Finds many phrases in a text in one pass.

A phrase is words in order. `a|b` is either word, and `...` is a gap of up to four words.
"""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from trimtab.grading.categories.words import BREAK, stems

_GAP = 4
_NEGATIONS = frozenset(stems("no not never without nothing none skipped nor"))
_NEGATION_REACH = 3
_ENDS_A_GAP = _NEGATIONS | {BREAK, *stems("with for that which because but from by after when so")}


@dataclass(frozen=True, slots=True)
class Phrase:
    category: str
    strength: float
    rest: tuple[tuple[frozenset[str], int], ...]
    """For each word after the first: its alternatives, and how many words may come before it."""
    number: int


class PhraseIndex:
    def __init__(self) -> None:
        self._by_first_word: defaultdict[str, list[Phrase]] = defaultdict(list)
        self._count = 0

    def add(self, text: str, category: str, strength: float) -> None:
        slots: list[tuple[frozenset[str], int]] = []
        gap = 0
        for part in text.replace("...", " ... ").split():
            if part == "...":
                gap = _GAP
                continue
            if "|" in part:
                choices = [_either(part)]
            else:
                choices = [frozenset({stem}) for stem in stems(part) if stem != BREAK]
            for choice in choices:
                slots.append((choice, gap))
                gap = 0
        self._count += 1
        phrase = Phrase(category, strength, tuple(slots[1:]), self._count)
        for word in slots[0][0] if slots else ():
            insort(self._by_first_word[word], phrase, key=lambda other: -other.strength)

    def find(self, words: list[str]) -> Iterator[tuple[Phrase, int, int]]:
        """The strongest phrases that start at each word, and their spans. "No tests" is denied."""
        denied_until = -1
        for start, word in enumerate(words):
            if word == BREAK:
                denied_until = -1
                continue
            if word in _NEGATIONS:
                denied_until = start + _NEGATION_REACH
            elif start <= denied_until:
                continue
            if phrases := self._by_first_word.get(word):
                ahead = set(words[start + 1 : start + 2 + _GAP])
                best = 0.0
                for phrase in phrases:
                    if phrase.strength < best:
                        break
                    if phrase.rest and phrase.rest[0][0].isdisjoint(ahead):
                        continue
                    if end := _end_of(phrase, words, start + 1):
                        best = phrase.strength
                        yield phrase, start, end


@cache
def _either(words: str) -> frozenset[str]:
    return frozenset(stem for word in words.split("|") for stem in stems(word)[:1])


def _end_of(phrase: Phrase, words: list[str], position: int) -> int:
    for choices, gap in phrase.rest:
        for word in words[position : position + gap + 1]:
            position += 1
            if word in choices:
                break
            if word in _ENDS_A_GAP:
                return 0
        else:
            return 0
    return position
