"""The sentences in which a session says that work is held up, wherever it writes them."""

import re
from collections.abc import Iterable, Sequence

from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.inputs.journals.markdown import Block
from trimtab.inputs.journals.statements import Statement

MAX_BLOCKERS = 8
_LONGEST = 240
_HINTS = ("block", "stuck", "on hold", "wait", "cannot", "can't", "could not", "unable")
_STOPPED = re.compile(
    r"(?i)\b(?:blocked|stuck|on hold)\b|\bblockers?(?: remains?)?:|^waiting (?:on|for):"
    r"|\b(?:cannot|can't|could not|unable to) (?:proceed|continue)\b"
    # A review comes in the course of things. A key or a permission may never come.
    r"|\b(?:await(?:s|ing)?|wait(?:s|ing)? (?:on|for)) "
    r"(?:\S+ ){0,4}(?:credential|access|permission)"
)
_SLOWED = re.compile(r"(?i)\b(?:a?wait(?:s|ing)|can(?:not|'t))\b")
_OVER = re.compile(
    r"(?i)(?:\b(?:no longer|not|was|were|had been|previously|never|if|when|from)|n't) (?:\w+ )?"
    r"(?:blocked|stuck|waiting|awaiting|on hold)"
)
_NOTHING = r"\W*(?:(?:none|nothing|n/?a|no (?:\w+ )?(?:blockers?|issues?))\b|(?:no\W*)?$)"
_NONE = re.compile(_NOTHING, re.IGNORECASE)
_EMPTY_LIST = re.compile(rf"(?i)\b(?:block(?:ers?|ed)(?: on| by)?|waiting (?:on|for)):{_NOTHING}")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])\s+(?=[A-Z`*])(?!(?i:it|this|that|still|blocked|waiting|awaiting)\b)|\n"
)


def says_stopped(text: str) -> bool:
    """It says more than that something is awaited, as a review is after any good session."""
    return _STOPPED.search(_OVER.sub("", text)) is not None


def blockers_in(texts: Iterable[str]) -> tuple[str, ...]:
    """The plainest first, since only so many are kept."""
    hinted = (text for text in texts if any(map(text.lower().__contains__, _HINTS)))
    sentences = dict.fromkeys(part for text in hinted for part in _SENTENCE_END.split(text))
    found = sorted(filter(_is_held_up, sentences), key=lambda text: not says_stopped(text))
    return tuple(one_line(excerpt(text, _LONGEST), _LONGEST) for text in found[:MAX_BLOCKERS])


def journal_blockers(blocks: Sequence[Block], statements: Sequence[Statement]) -> tuple[str, ...]:
    """Next steps and status reports count here, though they are no part of the session's work."""
    listed = [statement.text for statement in statements if statement.part == "blockers"]
    if listed and _NONE.match(listed[0]):
        listed = []  # What follows is a remark.
    said = (block.text for block in blocks if block.kind == "line")
    # Away from its heading, an item must say for itself what it is.
    items = [text if says_stopped(text) else f"Blocker: {text}" for text in listed]
    return blockers_in([*items, *(line for line in said if not any(t in line for t in listed))])


def _is_held_up(sentence: str) -> bool:
    if _EMPTY_LIST.search(sentence):
        return False
    return says_stopped(sentence) or _SLOWED.search(_OVER.sub("", sentence)) is not None
