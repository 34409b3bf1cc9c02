"""What a session says is holding work up, in its own words."""

import re

from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.grading.joined import Joined

MAX_BLOCKERS = 5
_LONGEST = 240
_NOT_DENIED = r"(?<!not )(?<!n't )(?<!longer )(?<!was )(?<!were )(?<!been )"
_BLOCKED_WORDS = ("blocked", "stuck", "on hold")
_BLOCKED = re.compile(rf"(?i){_NOT_DENIED}\b(?:{'|'.join(_BLOCKED_WORDS)})\b")
_HELD_UP = re.compile(r"(?i)\b(?:blocke[dr]|stuck|on hold|a?wait(?:s|ing)|can(?:not|'t))\b")
_BEFORE_NO_SUBJECT = re.compile(r"(?i)\n(?=(?:it|this|that|still|blocked|waiting|awaiting)\b)")
_CLAUSE_END = re.compile(r"[.;,!?]\s|\n|\s(?:so|since|because|while|but|as)\s")


def blockers_of(session: Joined, stalled: bool) -> tuple[str, ...]:
    """All that a `stalled` session says is about its blocker, and so is its goal.

    One that got work done also names tasks that are going well, so only single clauses count.
    """
    journal, transcript, record = session.journal, session.transcript, session.record
    texts = [section.text for section in journal.sections] if journal else []
    texts += [transcript.last_message] if transcript else []
    texts += [record.failure_reason] if record and record.failure_reason else []
    said = "\n".join(texts)
    if stalled:
        lines = _BEFORE_NO_SUBJECT.sub(" ", said).splitlines()
        found = [line for line in lines if _HELD_UP.search(line)]
        found += journal.text_of("goal").splitlines()[:1] if journal else []
    elif any(map(said.lower().__contains__, _BLOCKED_WORDS)):
        found = [clause for clause in _CLAUSE_END.split(said) if _BLOCKED.search(clause)]
    else:
        return ()
    distinct = list(dict.fromkeys(found))[:MAX_BLOCKERS]
    return tuple(one_line(excerpt(text, _LONGEST), _LONGEST) for text in distinct)
