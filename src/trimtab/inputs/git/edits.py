"""Finds the sentences that an edit added to a file, and those that it removed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from os.path import commonprefix

from trimtab.core.limits import MAX_INSTRUCTION_BYTES
from trimtab.core.redaction import redact
from trimtab.core.repository import Repository
from trimtab.core.text import one_line, printable
from trimtab.inputs.git.content import blob_sizes, read_blobs

MAX_SENTENCES = 100
SENTENCE_CHARS = 200
LEAD_CHARS = 60
"""When a long reworded sentence is shortened, keep this many characters before the first change."""

_BEFORE_A_HEADING = re.compile(rb"\n\r?\n(?=#{2,6} )")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{2}[.!?])\s+(?![a-z])|(?<=[。！？])")
_BOLD = re.compile(r"(?<!/)\*\*(?!/)")
_MARKUP = re.compile(r"^\s*(?:(?:[-*+>]|#{1,6}|(?:\d{1,3}[.)])+)\s+|```\w*$)")


@dataclass(frozen=True, slots=True)
class Edit:
    old_blob: str
    new_blob: str
    """`old_blob` or `new_blob` is empty if the file did not exist on that side."""
    added: list[str]
    removed: list[str]
    """`added` and `removed` hold the first `MAX_SENTENCES` sentences, redacted, in file order."""
    added_count: int
    removed_count: int


def read_edits(repository: Repository, pairs: Sequence[tuple[str, str]]) -> Iterator[Edit]:
    """Yield an edit for each (old, new) blob pair, unless one is missing, binary or too large."""
    sizes = blob_sizes(repository, {blob for pair in pairs for blob in pair if blob})
    small = {blob: size for blob, size in sizes.items() if size <= MAX_INSTRUCTION_BYTES}
    readable = [pair for pair in pairs if all(blob in small for blob in pair if blob)]
    groups = [{blob: small[blob] for blob in pair if blob} for pair in readable]
    in_section = lru_cache(maxsize=2048)(_sentences)  # An edit leaves most sections as they were.

    def split(content: bytes) -> list[str]:
        sections = map(in_section, _BEFORE_A_HEADING.split(content))
        return list(dict.fromkeys(chain.from_iterable(sections)))

    for (old, new), texts in zip(readable, read_blobs(repository, groups), strict=True):
        if all(blob in texts for blob in (old, new) if blob):
            before, after = split(texts.get(old, b"")), split(texts.get(new, b""))
            added, removed = _only_in(after, before), _only_in(before, after)
            shown = _shortened(added, removed), _shortened(removed, added)
            yield Edit(old, new, *shown, len(added), len(removed))


def _sentences(content: bytes) -> list[str]:
    """The text's sentences, without spacing, numbering or emphasis, which do not change meaning."""
    # A credential can span lines, so the text is redacted before it is split.
    lines = redact(_BOLD.sub("", printable(content.decode(errors="replace")))).splitlines()
    found = (part for line in lines for part in _SENTENCE_END.split(_MARKUP.sub("", line)))
    bare = (" ".join(part.split()) for part in found)
    return [sentence for sentence in bare if any(map(str.isalnum, sentence))]


def _only_in(these: list[str], those: list[str]) -> list[str]:
    known = set(those)
    return [sentence for sentence in these if sentence not in known]


def _shortened(sentences: list[str], other_side: list[str]) -> list[str]:
    def shorten(sentence: str) -> str:
        if len(sentence) > SENTENCE_CHARS:
            others = other_side[:MAX_SENTENCES]
            starts = (commonprefix([sentence, it]) for it in others)  # noqa: RUF071 - not paths
            if (skipped := max(map(len, starts), default=0) - LEAD_CHARS) > LEAD_CHARS:
                sentence = f"…{sentence[skipped:]}"
        return one_line(sentence, SENTENCE_CHARS)

    return list(map(shorten, sentences[:MAX_SENTENCES]))
