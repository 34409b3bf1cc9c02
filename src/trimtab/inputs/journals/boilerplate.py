"""Finds boilerplate: lines that recur in many journal entries, and so describe no one session."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b

from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.journals.wording import bare_words

RECURRING_FROM = 5
"""A line is boilerplate once this many entries hold it."""
MAX_LINE_HASHES = 60

# Numbers are normally ignored, since the counts in a routine line change from day to day. In a line
# with one of these words they are kept, since they identify a new PR or commit.
_NAMES_OUTPUT = frozenset(
    {"opened", "merged", "closed", "filed", "commit", "committed", "submitted", "created"}
)


@lru_cache(maxsize=16384)
def line_hash(line: str, *, exact: bool = False) -> int:
    """A hash that ignores case and punctuation, and digits unless `exact` or they name output."""
    words = bare_words(line.casefold())
    if exact or not _NAMES_OUTPUT.isdisjoint(words):
        words = bare_words(line.casefold(), numbers=True)
    digest = blake2b(" ".join(words).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def recurring_lines(entries: Iterable[Entry]) -> frozenset[int]:
    counts = Counter(line for entry in entries for line in entry.line_hashes)
    return frozenset(line for line, count in counts.items() if count >= RECURRING_FROM)
