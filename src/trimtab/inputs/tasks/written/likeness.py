"""Decides whether two short texts are about the same piece of work.

A title's *name* is its main part: that of "Fix the login page (urgent)" is "Fix the login page".
Names are compared by their *terms*, which are their stemmed words.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Generic, TypeVar

_WORD = re.compile(
    r"[a-z\d]+(?:[.-]\d+)*|[\u3040-\u9fff](?=([\u3040-\u9fff]))|[^\W\u3040-\u9fff_]+"
)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_EXPLANATION = re.compile(r" [-—–] |[:.;] |[。—]")
_SMALL_WORDS = frozenset({
    "a", "an", "and", "as", "at", "by", "for", "from", "in", "into", "is", "it", "its", "of", "on",
    "or", "the", "to", "with",
})  # fmt: skip
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|e|s)$")
SHORTEST_NAME = 3
_SHARED_PERCENT = 80
_MOST_COMPARED = 200

T = TypeVar("T")


class Titles(Generic[T]):
    """Finds things by their titles, without comparing each with every other."""

    def __init__(self, titled: Iterable[tuple[str, T]]) -> None:
        self._titled = list(titled)
        self._by_term: dict[str, list[int]] = defaultdict(list)
        for index, (title, _) in enumerate(self._titled):
            for term in terms(name_of(title)):
                self._by_term[term].append(index)

    def like(self, title: str) -> Iterator[T]:
        """The things whose titles describe the same work as `title`.

        Only titles that share one of its rarest terms are compared.
        """
        holders = (self._by_term.get(term) for term in sorted(terms(name_of(title))))
        rarest = sorted(filter(None, holders), key=len)[:SHORTEST_NAME]
        for index in sorted({index for it in rarest for index in it[:_MOST_COMPARED]}):
            other, thing = self._titled[index]
            if is_same_work(title, other):
                yield thing


@lru_cache(maxsize=16384)
def terms(text: str) -> frozenset[str]:
    """The text's stemmed words, except stop words. Chinese and Japanese give character pairs."""
    found = _WORD.finditer(unicodedata.normalize("NFKC", text).casefold())
    words = {word[0] + (word[1] or "") for word in found} - _SMALL_WORDS
    return frozenset(_ENDING.sub("", word) for word in words)


@lru_cache(maxsize=16384)
def name_of(title: str) -> str:
    """The title without bracketed text, and without any explanation after a dash or a colon."""
    title = " ".join(_ASIDE.sub("", title).split()) or title
    leads = (title[: end.start()] for end in _EXPLANATION.finditer(title))
    return next((lead for lead in leads if len(terms(lead)) >= SHORTEST_NAME), title)


def is_same_work(one: str, other: str) -> bool:
    """Whether the shorter name is nearly all in the longer one, and makes up over half of it."""
    short, long = sorted((terms(name_of(one)), terms(name_of(other))), key=len)
    if short == long:
        return bool(short)
    is_within = len(short) >= SHORTEST_NAME and covers(long, short)
    return is_within and 2 * len(short) > len(long) and not any(map(_has_digit, long - short))


def covers(said: frozenset[str], name: frozenset[str]) -> bool:
    """Whether `said` has nearly all terms of `name`, and all its numbers: step 2 is not step 3."""
    missing = name - said
    return 100 * len(name & said) >= _SHARED_PERCENT * len(name) and not any(
        map(_has_digit, missing)
    )


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))
