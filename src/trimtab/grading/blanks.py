"""Detects blank records and journals, which show that a session ran but not what it did."""

import re

from trimtab.grading.session_inputs import SessionInputs
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.records.record import Record

_KILLED = (124, 137, 143, -9, -15)
"""The exit codes of a run that `timeout` or a signal ended, before it could report."""
_LABEL = re.compile(r"^[^:：|\n]{0,40}[:：]|^\|[^|\n]{0,40}\|", re.MULTILINE)
_WORD = re.compile(r"[^\W_]+(?:/[^\W_]+)?")
_UNKNOWN = frozenset({"unknown", "n/a", "null", "tbd"})


def is_blank(session: SessionInputs, source: str) -> bool:
    """Whether the input named by `source` says nothing, and the session has no commits."""
    if session.commits:
        return False
    if source == "record" and session.record:
        return _is_blank_record(session.record)
    return source == "journal" and session.journal is not None and _is_blank_entry(session.journal)


def _is_blank_record(record: Record) -> bool:
    if record.outcome or record.deliverables or record.tool_calls:
        return False
    counted_no_calls = record.tool_calls == 0
    if counted_no_calls and record.token_count:
        return False
    if record.outcome_unknown or record.exit_code in _KILLED:
        return True
    return not (record.exit_code or (counted_no_calls and record.duration))


def _is_blank_entry(entry: Entry) -> bool:
    """Whether the entry is a template filled in with "unknown" or the like.

    An entry with only zeros is not blank: it says that nothing was done.
    """
    values = _LABEL.sub("", "\n".join(section.text for section in entry.sections))
    words = set(_WORD.findall(values.lower()))
    return bool(words & _UNKNOWN) and words <= _UNKNOWN | {"0"}
