"""Reads what a session says about blocked work: whether it is blocked, in which task, and why."""

import re
from collections.abc import Iterable, Sequence

from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.inputs.journals.markdown import Block
from trimtab.inputs.journals.statements import Statement
from trimtab.inputs.journals.wording import any_of, split_sentences

MAX_BLOCKERS = 8
_LONGEST = 240
_HINTS = ("block", "stuck", "on hold", "wait", "cannot", "can't", "could not", "unable")
_STOPPED = re.compile(
    r"(?i)\b(?:blocked|stuck|on hold)\b|\bblockers?(?: remains?)?:|^waiting (?:on|for):"
    r"|\b(?:cannot|can't|could not|unable to) (?:proceed|continue)\b"
    # Unlike a review, a credential or a permission may never arrive.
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
_CONTINUES = re.compile(r"(?i)(?:it|this|that|still|blocked|waiting|awaiting)\b")
"""A sentence that opens like this needs the one before it to say what is blocked."""
_CLAUSE_END = re.compile(
    r"(?i)(?:[.;,!?]|\s(?:so|since|because|while|but|as))\s(?!(?:it is |still )*(?:blocked|stuck))"
)

_BLOCKED_BY = re.compile(
    r"(?i)\b(?:(?:blocked|stuck|on hold)(?: \w+ly| again)?"
    r"(?: (?:on|by|until|pending|because|due to|waiting (?:on|for))\b|:| \(| [-—–] )"
    r"|blockers?(?: remains?)?:|(?:cannot|can't|could not|unable to) (?:proceed|continue)"
    r" (?:\w+ )?(?:without|until|because|due to))(?P<cause>.+)"
)
_WAITING_FOR = re.compile(r"(?i)\b(?:await(?:s|ing)?|wait(?:ing|s) (?:on|for))\b(?P<cause>.+)")
_CLEARED = re.compile(r"(?i)\b(?:unblock(?:ed|s)|resolved|cleared)\b")
_CAUSE_END = re.compile(r"[.;!?](?:\s|$)|[()]|, | [-—–] | so ")
_PURPOSE = re.compile(r"(\S+ \S+) to (?!the |an? ).*")
# Narrower than `_BLOCKED_BY`: what follows "Blocked:" or an opening "Blocked on" is often the task.
_TRAILING_CAUSE = re.compile(
    r"(?i)(?:(?<=\s)(?:blocked|waiting|stuck) (?:on|for|until)|blocked by)\b.*"
)

_SOMEONE = "review|approval|input|response|decision|sign-off|feedback|human|maintainer|owner|access"
_ENDS_BLOCKED = any_of(rf"""
    ^blocked
    (?<!not )(?<!longer )blocked (?:on|by|until|session|state|cycle)
    (?:still|all|am|remains?) (?:\w+ ){{0,2}}blocked
    (?:awaiting|wait(?:ing)? (?:on|for)) (?:\w+(?:'s)? ){{0,2}}(?:{_SOMEONE})
""")
_TITLED_BLOCKED = re.compile(r"(?i)(?<![\w-])blocked(?: (?:session|cycle|run)\b| ?[:()—–-]|$)")


def says_stopped(text: str) -> bool:
    """Whether the text says work has stopped. A routine wait for a review does not count."""
    return _STOPPED.search(_OVER.sub("", text)) is not None


def blockers_in(texts: Iterable[str]) -> tuple[str, ...]:
    """The sentences that report a blocker. Those that say work has stopped are kept first."""
    hinted = (text for text in texts if any(map(text.lower().__contains__, _HINTS)))
    sentences = dict.fromkeys(part for text in hinted for part in split_sentences(text, _CONTINUES))
    found = sorted(filter(_is_held_up, sentences), key=lambda text: not says_stopped(text))
    return tuple(one_line(excerpt(text, _LONGEST), _LONGEST) for text in found[:MAX_BLOCKERS])


def journal_blockers(blocks: Sequence[Block], statements: Sequence[Statement]) -> tuple[str, ...]:
    """A journal entry's blockers, including those in its next steps and status reports."""
    listed = _listed(statements)
    said = (block.text for block in blocks if block.kind == "line")
    # An item is stored without its heading, so it may need a prefix.
    items = [text if says_stopped(text) else f"Blocker: {text}" for text in listed]
    return blockers_in([*items, *(line for line in said if not any(t in line for t in listed))])


def ends_blocked(conclusion: Iterable[str], statements: Sequence[Statement]) -> bool:
    """Whether a journal lists a blocker, or its `conclusion` (lower-case lines) reports one."""
    return any(map(_ENDS_BLOCKED.search, conclusion)) or any(
        not text.lower().startswith("no") for text in _listed(statements)
    )


def is_titled_blocked(title: str) -> bool:
    """Whether a title labels the session as blocked, as "Session 12: blocked" does."""
    return _TITLED_BLOCKED.search(title) is not None


def stopped_clauses(text: str) -> list[str]:
    return [clause for clause in _CLAUSE_END.split(text) if says_stopped(clause)]


def cause_of(text: str) -> str:
    """The B of "A is blocked by B". It is empty if no cause is given, or it has been cleared."""
    found = _BLOCKED_BY.search(text) or _WAITING_FOR.search(text)
    if not found or _CLEARED.search(text):
        return ""
    return _PURPOSE.sub(r"\1", _CAUSE_END.split(found["cause"].strip(" :(*"))[0])


def without_cause(text: str) -> str:
    """The part of "A is blocked by B" that names A."""
    return _TRAILING_CAUSE.sub("", text)


def _listed(statements: Sequence[Statement]) -> list[str]:
    """The items under a heading such as "Blockers", or nothing if the first item is "None"."""
    listed = [statement.text for statement in statements if statement.part == "blockers"]
    return [] if listed and _NONE.match(listed[0]) else listed


def _is_held_up(sentence: str) -> bool:
    if _EMPTY_LIST.search(sentence):
        return False
    return says_stopped(sentence) or _SLOWED.search(_OVER.sub("", sentence)) is not None
