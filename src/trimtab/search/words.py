"""Splits texts and queries into the words that are compared. `search.js` does the same."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from trimtab.core.errors import UsageError
from trimtab.core.limits import MAX_QUERY_CHARS

LINE_END = "¶"
"""Indexed between lines, as a word that no query contains, so that no phrase spans two lines."""
SHORTEST_PREFIX = 3
"""The shortest word that matches as a prefix: `deploy` finds `deployment`, but `CI` not `city`."""

# In these scripts, spaces do not set a word apart from its neighbours or its particles: Hebrew,
# Arabic, those of India and South-East Asia, Japanese, Chinese and Korean.
_UNSPACED = "\u0590-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_PIECES = re.compile(rf"([{_UNSPACED}])(?=([{_UNSPACED}])?)|([^\w{_UNSPACED}])")
_ACCENTS = re.compile("[\u0300-\u036f]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_WORD = re.compile(r"[a-z0-9\x80-\U0010ffff]+")
_PLURAL = re.compile(r"(?<=[a-z]{3}[a-hj-rtv-z])s$")
_QUOTED_OR_NOT = re.compile(r'["“”„]([^"“”„]*)["“”„]?|([^\s"“”„]+)')


class Term(NamedTuple):
    """A word of a query, or a phrase."""

    words: str
    """The normalised words, separated by single spaces."""
    is_prefix: bool
    """Whether the last word also matches longer words that start with it."""

    def is_in(self, text: str) -> bool:
        return f" {self.words}{'' if self.is_prefix else ' '}" in f" {words_of(text)} "


def parse_query(query: str) -> list[Term]:
    """Split a query into terms, which must all match. Quotation marks are the only syntax."""
    if len(query) > MAX_QUERY_CHARS:
        raise UsageError(f"A query may have {MAX_QUERY_CHARS:,} characters at most.")
    terms = [
        Term(_PLURAL.sub("", words) if bare else words, _is_prefix(words.split()[-1], not bare))
        for quoted, bare in _QUOTED_OR_NOT.findall(query)
        if (words := words_of(quoted or bare))
    ]
    if not terms:
        raise UsageError("Give at least one word to search for. Signs alone are not searched.")
    return terms


def words_of(text: str) -> str:
    return " ".join(_WORD.findall(simplified(text).lower()))


def simplified(text: str) -> str:
    """Normalise non-ASCII characters, since SQLite's `ascii` tokenizer only handles ASCII."""
    return text if text.isascii() else _NOT_ASCII.sub(lambda run: _simplified_run(run[0]), text)


@lru_cache(maxsize=4096)
def _simplified_run(run: str) -> str:
    """Lower the case, and remove accents and punctuation.

    Text in a script without spaces is split into overlapping pairs of characters.
    """
    bare = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", run)))
    return _PIECES.sub(r" \1\2 ", bare.lower().replace("ς", "σ"))


def _is_prefix(word: str, is_quoted: bool) -> bool:
    if re.match(f"[{_UNSPACED}]", word):
        return True  # Its last character may be paired with the next one in the text.
    return not is_quoted and len(word) >= SHORTEST_PREFIX and not (word.isdigit() and len(word) < 7)
