"""Picks the sessions whose ratings would teach the grader most, for `rate --review`.

It reads the snapshot and not the warehouse, which a run may have locked.
"""

from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from trimtab.core.errors import InputError
from trimtab.core.session import Session
from trimtab.grading.correction import most_instructive
from trimtab.inputs.journals.parse import read_journal
from trimtab.state import StateDir
from trimtab.storage.snapshot import open_snapshot, select_sessions

NEWEST = 300
# A session with no title, such as a bare record, gives a person nothing to judge by.
_CANDIDATES = """sessions
    WHERE title <> '' AND not_steering IS NULL AND coalesce(ungraded_reason = 'no_evidence', true)
    ORDER BY time DESC, id LIMIT ?"""


class Question(NamedTuple):
    session: Session
    text: str
    """What its journal says."""


def worth_rating(
    workspace: Path, state: StateDir, rated: Collection[str], limit: int
) -> list[Question]:
    with open_snapshot(state.snapshot) as snapshot:
        sessions = select_sessions(snapshot, _CANDIDATES, NEWEST)
    questions = [Question(session, _journal_text(workspace, session)) for session in sessions]
    known = [
        n
        for n, s in enumerate(sessions)
        if s.rating or any(name in rated for name in (s.id, s.journal_path, s.transcript_path))
    ]
    texts = [f"{session.title} {text}" for session, text in questions]
    return [questions[n] for n in most_instructive(texts, known, limit)] if texts else []


def _journal_text(workspace: Path, session: Session) -> str:
    if not (key := session.journal_path):
        return ""
    return _entries(workspace, key).get(key) or _entries(workspace, key.rpartition("#")[0]).get(
        key, ""
    )


@cache
def _entries(workspace: Path, path: str) -> dict[str, str]:
    with suppress(InputError, OSError):
        return {
            f"{path}#{entry.anchor}".rstrip("#"): "\n".join(part.text for part in entry.sections)
            for entry in read_journal(workspace / path, path)
        }
    return {}
