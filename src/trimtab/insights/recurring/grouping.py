"""Groups texts that say the same thing, in any language. A text's *wording* is its set of words."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_matrix

from trimtab.inputs.tasks.written.likeness import terms

ALIKE = 0.6
SHARED_WORDS = 2
"""How many words two texts must share to be related. One may be shared by chance."""
MOST_WORDINGS = 4000
"""Every pair of wordings is compared, so only this many are used: the commonest, then newest."""

Wording = frozenset[str]
T = TypeVar("T")

_MASKS = {
    "<url>": re.compile(r"\bhttps?://\S+"),
    "<path>": re.compile(
        r"(?<![\w.@~/\\-])(?:[A-Z]:)?[\w.@~-]*+(?:[/\\][\w.@~-]*+)++", flags=re.ASCII
    ),
    "<date>": re.compile(r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+Z?)?"),
    "<id>": re.compile(
        r"\b(?=[\w-]*\d)(?:[0-9a-f-]{7,}|[a-z]{2,8}_[A-Za-z\d]{8,}|[A-Za-z\d]{16,})\b"
    ),
    "<n>": re.compile(r"(?<![A-Za-z\d])\d+(?:[.:,T-]\d+)*"),
}
_FIGURE = re.compile(r"[a-z]*\d[a-z\d]*", flags=re.IGNORECASE)
_FILLER = terms(
    """about after again all also am any are be because been before but can could did do does due
    had has have if my no not now once only our remain session since so some still than that their
    then there this today until up was we were when which while will without yet i s t"""
)


def masked(text: str) -> str:
    """Replace URLs, paths, dates, ids and numbers, which differ between occurrences."""
    for mask, pattern in _MASKS.items():
        text = pattern.sub(mask, text)
    return " ".join(text.split())


@lru_cache(maxsize=65536)
def wording(text: str) -> Wording:
    """The text's set of words, without filler words and words that contain a digit."""
    return terms(_FIGURE.sub(" ", text)) - _FILLER


def usual_words(wordings: Sequence[Wording]) -> Wording:
    """The words that occur in at least half of the wordings."""
    counts = Counter(word for words in wordings for word in words)
    return frozenset(word for word, count in counts.items() if 2 * count >= len(wordings))


def similarity(one: frozenset[str], other: frozenset[str]) -> float:
    """Dice's coefficient."""
    return 2 * len(one & other) / (len(one) + len(other)) if one and other else 0.0


def group_similar(
    items: Iterable[T], words_of: Callable[[T], Wording], alike: float = ALIKE
) -> list[list[T]]:
    """Group items with similar words, the largest group first. Items with no words are left out.

    Each group keeps the given order. Every member is similar to one central item, so a group cannot
    grow through a chain of matches.
    """
    listed = list(items)
    places: dict[Wording, list[int]] = defaultdict(list)
    for place, item in enumerate(listed):
        if words := words_of(item):
            places[words].append(place)
    wordings = sorted(places, key=lambda it: (-len(places[it]), -places[it][-1]))[:MOST_WORDINGS]
    if not wordings:
        return []
    neighbours = _neighbours(wordings, alike)
    support = neighbours @ np.array([len(places[words]) for words in wordings])
    is_free = np.ones(len(wordings), dtype=bool)
    groups = []
    for centre in np.argsort(-support, kind="stable"):
        if is_free[centre]:
            near = neighbours.indices[neighbours.indptr[centre] : neighbours.indptr[centre + 1]]
            groups.append(sorted(at for it in near[is_free[near]] for at in places[wordings[it]]))
            is_free[near] = False
    return [[listed[at] for at in group] for group in sorted(groups, key=len, reverse=True)]


def _neighbours(wordings: Sequence[Wording], alike: float) -> csr_matrix:
    """A matrix with a 1 for each pair of wordings whose similarity is at least `alike`."""
    numbers: dict[str, int] = {}
    columns = [numbers.setdefault(word, len(numbers)) for words in wordings for word in words]
    sizes = np.array([len(words) for words in wordings])
    has_word = csr_matrix((np.ones(len(columns), np.float32), columns, np.r_[0, sizes.cumsum()]))
    shared = (has_word @ has_word.T).tocoo()
    kept = 2 * shared.data / (sizes[shared.row] + sizes[shared.col]) >= alike - 1e-6
    return csr_matrix((np.ones(kept.sum()), (shared.row[kept], shared.col[kept])), shared.shape)
