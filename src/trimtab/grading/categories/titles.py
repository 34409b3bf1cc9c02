"""Tells the words of a title that name the work from those that name its topic."""

import re
from collections.abc import Iterator

from trimtab.grading.categories.words import BREAK, stems

_HEAD = 1.5
"""What a phrase gains by opening or closing a title: "Research on CI", "CI retrospective"."""
_TOPIC = 0.6
"""The share that it keeps where it says what the work was about."""
_BEFORE_A_TOPIC = frozenset(stems("on about for into regarding"))
_BUILDING_VERBS = frozenset(stems("add build create fix implement improve refactor repair update"))
_PREFIX = re.compile(
    r"(?:^|[:—–|] |- )\[?([^\W\d][\w -]{1,23}?)(?:\([^()]{0,40}\))?!?(?=:|\]| [-—–] )"
)
_BEFORE_A_STOP = re.compile(r"(?i)(?:\b([a-z]+) )?\b([a-z-]+)(?=:| [-—–(]| (?:on|of|into) |$)")


def prefixes(line: str) -> list[str]:
    """Such as `Research` in "Day 3 — Research: caching"."""
    return _PREFIX.findall(line)


def head_nouns(title: str) -> Iterator[str]:
    """The one or two words that end each part of a title: "Release retrospective: week 9"."""
    if _BUILDING_VERBS.isdisjoint(stems(title)):  # "Fix the cache cleanup" is no cleanup.
        for before, last in _BEFORE_A_STOP.findall(title):
            yield from (f"{before} {last}", last)


def emphasis(words: list[str], start: int, end: int, opens: bool) -> float:
    """How much a phrase's place in a title adds to it or takes from it."""
    for word in reversed(words[:start]):
        if word == BREAK:
            break
        if word in _BEFORE_A_TOPIC:
            return _TOPIC
    following = words[end] if end < len(words) else BREAK
    return _HEAD if opens or following == BREAK or following in _BEFORE_A_TOPIC else 1.0
