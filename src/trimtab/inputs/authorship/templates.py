"""Finds new files that are one template, filled in many times."""

import re
from collections import Counter
from collections.abc import Mapping

MANY_FILES = 8
SHARED_LINES = 0.8
OWN_WORDS = 0.4
LINES_COMPARED = 100
_WORD = re.compile(rb"[A-Za-z\x80-\xff]+")


def near_identical(files: Mapping[str, bytes]) -> set[str]:
    """The files that share their lines with many others, except for numbers and a few words."""
    if len(files) < MANY_FILES:
        return set()
    words = {
        path: list(map(_WORD.findall, text.splitlines()[:LINES_COMPARED]))
        for path, text in files.items()
    }
    common = _in_many([{word for line in lines for word in line} for lines in words.values()])
    shapes = {
        path: [
            b" ".join(word if word in common else b"_" for word in line) for line in lines if line
        ]
        for path, lines in words.items()
    }
    usual = _in_many([set(lines) for lines in shapes.values()])
    alike = {
        path
        for path, lines in shapes.items()
        if sum(line in usual for line in lines) >= SHARED_LINES * len(lines)
        and sum(line.count(b"_") for line in lines) <= OWN_WORDS * sum(map(len, words[path]))
    }
    return alike if len(alike) >= MANY_FILES else set()


def _in_many(files: list[set[bytes]]) -> set[bytes]:
    counts = Counter(item for items in files for item in items)
    return {item for item, count in counts.items() if count >= MANY_FILES}
