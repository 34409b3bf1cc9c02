"""Finds a model's quotation in the workspace's text, to check that it is real.

Only words and *figures* (numbers and hashes) are compared, since a model often drops Markdown,
rewraps lines or changes quotation marks. The workspace's text is shown, never the model's.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from trimtab.core.text import one_line
from trimtab.inputs.tasks.written.likeness import terms
from trimtab.insights.problem import Quote
from trimtab.review.material import Material, Passage

MAX_QUOTE_CHARS = 240
LEAD_CHARS = 120
FEWEST_TERMS = 3
FEWEST_LETTER_BYTES = 10
MAX_HITS_IN_A_PASSAGE = 200
_ESCAPE = r"\\u[0-9a-f]{4}|\\[nrt]"
_GAP = rf"(?:{_ESCAPE}|[\W_]){{0,80}}"
_FIGURE = r"\b(?=[a-f]{0,39}\d)[0-9a-f]{7,40}\b|\d+"
"""A hash or a number."""
_TOKEN = re.compile(rf"(?i){_ESCAPE}|(?P<figure>{_FIGURE})|(?P<word>[^\W\d_]+)")
_ELLIPSIS = re.compile(r"…|\.{3}")
_START = re.compile(r"[^\w\s]{0,3}[A-Za-z]{0,30}\Z")
_END = re.compile(r"[A-Za-z]{0,30}[^\w\s]{0,3}")


class Hit(NamedTuple):
    quote: Quote
    line: str
    """The whole line on which the quotation starts."""
    time: datetime
    session_id: str | None
    is_in_a_file: bool


def find(quotation: str, material: Material, *, any_figures: bool = False) -> list[Hit]:
    """Every match of the quotation. With `any_figures`, "run 7 failed" also finds "run 8 failed".

    A few common words would be found anywhere, so a short quotation must match a whole line.
    """
    piece = max(_ELLIPSIS.split(quotation), key=len)
    tokens = [it for it in _TOKEN.finditer(piece) if it.lastgroup and it.start() < MAX_QUOTE_CHARS]
    words = [token["word"] for token in tokens if token["word"]]
    count = len(terms(" ".join(words)))
    if count < FEWEST_TERMS - 1 or len("".join(words).encode()) < FEWEST_LETTER_BYTES:
        return []
    pattern = re.compile(_GAP.join(_pattern(token, any_figures) for token in tokens), re.I)
    longest = [word.lower() for word in sorted(words, key=len)[-3:]]
    # If the model cut words before this piece, show them: one of them may be a "not".
    with_lead = bool(quotation.partition(piece)[0].strip(" .…"))
    hits = (
        hit
        for passage in material.passages
        if all(word in passage.lowered for word in longest)
        for hit in _hits(pattern, passage, material, with_lead)
    )
    return [hit for hit in hits if count >= FEWEST_TERMS or shape(hit.line) == shape(piece)]


@lru_cache(maxsize=16384)
def shape(text: str) -> str:
    """The text's words in lower case, so that lines compare without figures and punctuation."""
    return " ".join(it["word"] for it in _TOKEN.finditer(text.lower()) if it["word"])


def says_the_same(one: str, other: str) -> bool:
    """Whether one quotation contains the other, ignoring figures and punctuation."""
    short, long = sorted((shape(one), shape(other)), key=len)
    return short in long and (len(terms(short)) >= FEWEST_TERMS or short == long != "")


def _pattern(token: re.Match[str], any_figures: bool) -> str:
    if token["word"]:
        return re.escape(token[0])
    return rf"(?<!\d)(?:{_FIGURE if any_figures else token[0]})(?!\d)"


def _hits(
    pattern: re.Pattern[str], passage: Passage, material: Material, with_lead: bool
) -> Iterator[Hit]:
    text = passage.text
    for found in list(pattern.finditer(text))[-MAX_HITS_IN_A_PASSAGE:]:
        # Whole words are shown, or "safe" could be quoted from "unsafe".
        before = _START.search(text, max(found.start() - 33, 0), found.start())
        after = _END.match(text, found.end())
        shown = text[(before or found).start() : (after or found).end()]
        line_start = text.rfind("\n", 0, found.start()) + 1
        line = text[line_start:].partition("\n")[0]
        if with_lead:
            shown = text[max(line_start, found.start() - LEAD_CHARS) : (after or found).end()]
        is_a_file = passage.kind == "file"
        number = text.count("\n", 0, line_start) + 1
        source = f"{passage.source}:{number}" if is_a_file else passage.source
        quote = Quote(text=one_line(shown, 2 * MAX_QUOTE_CHARS), source=source)
        yield Hit(quote, line, *material.written(passage, line), is_a_file)
