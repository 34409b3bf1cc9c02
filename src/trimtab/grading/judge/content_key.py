"""The key under which a verdict is stored: a hash of the session's own content.

No other session can change it.
"""

import hashlib
import json

from trimtab.grading.blanks import is_blank
from trimtab.grading.session_inputs import SessionInputs


def content_key(session: SessionInputs) -> str | None:
    """The session's key, or None if there is nothing to judge.

    An empty session must not be sent, since a model would give it a low score rather than none.
    """
    if any(found.outage for found in session.evidence.values()) or session.unreadable:
        return None
    if all(is_blank(session, source) for source in session.evidence):
        return None
    own = _own_account(session)
    return hashlib.sha256(json.dumps(own).encode()).hexdigest()[:32] if own else None


def is_bare(session: SessionInputs) -> bool:
    """Whether the session has only a record, and that lists no work.

    It says so little that it is judged only to settle a disputed grade.
    """
    record = session.record
    return bool(record and not (record.deliverables or session.journal or session.transcript))


def _own_account(session: SessionInputs) -> list[object]:
    """The content to hash.

    It leaves out the category and the commits matched to a journal, transcript or record, since a
    label or a neighbouring session can change those.
    """
    own: list[object] = []
    if (journal := session.journal) and (journal.sections or session.commits):
        when = journal.time and str(journal.time if journal.has_clock_time else journal.time.date())
        own += [journal.title, when, [section.text for section in journal.sections]]
    if (transcript := session.transcript) and (transcript.prompt or transcript.evidence.tool_calls):
        own += [transcript.prompt, transcript.last_message, transcript.commands]
        own += [transcript.evidence.files, transcript.evidence.tool_calls]
    if own:
        return own
    if record := session.record:
        own = [record.session_name, record.deliverables, record.outcome, record.tool_calls]
        return own if any(own) or record.deliverables == () else []
    return [(commit.subject, commit.paths, commit.lines) for commit in session.commits]
