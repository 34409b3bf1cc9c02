"""Lines that recur through a workspace's journals say nothing about any one session."""

import re
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b

from trimtab.journals.entry import Entry

RECURRING_FROM = 5
"""A line is boilerplate once this many entries hold it."""
MAX_LINE_HASHES = 60

_WORD = re.compile(r"[^\W\d_]+")
# Counts change from day to day in a routine line, but each PR or commit is a new one.
_NAMES_OUTPUT = re.compile(r"\b(?:opened|merged|closed|filed|commit(?:ted)?|submitted|created)\b")


def line_hash(line: str, *, exact: bool = False) -> int:
    line = line.casefold()
    words = line.split() if exact or _NAMES_OUTPUT.search(line) else _WORD.findall(line)
    digest = blake2b(" ".join(words).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def recurring_lines(entries: Iterable[Entry]) -> frozenset[int]:
    counts = Counter(line for entry in entries for line in entry.line_hashes)
    return frozenset(line for line, count in counts.items() if count >= RECURRING_FROM)
