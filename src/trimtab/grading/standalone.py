"""Grades a session from its raw inputs, without the warehouse.

`classify`, `health` and the blocking checks all do it this way.
"""

from datetime import UTC, datetime
from pathlib import Path

from trimtab.core.errors import InputError
from trimtab.core.session import Session
from trimtab.core.text_files import read_text
from trimtab.grading.categories.model import WorkspaceModel
from trimtab.grading.grader import Grader
from trimtab.grading.session_inputs import SessionInputs
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.journals.parse import parse_journal
from trimtab.inputs.records.parse import parse_record
from trimtab.inputs.records.record import Record
from trimtab.inputs.transcripts.combine import combine
from trimtab.inputs.transcripts.health.score import assess
from trimtab.inputs.transcripts.parse import read_transcript
from trimtab.inputs.transcripts.transcript import Transcript
from trimtab.settings import Settings
from trimtab.state import StateDir

SOME_TIME = datetime(2026, 1, 5, 9, tzinfo=UTC)
"""An arbitrary time for a session with no transcript. It affects neither category nor grade."""


def workspace_grader(state: StateDir, settings: Settings) -> Grader:
    """A grader that uses the category model trained by the last run, if there is one."""
    model = WorkspaceModel.from_json(read_text(state.model)) if state.model.exists() else None
    return Grader(settings, model)


def session_of(
    settings: Settings,
    name: str = "case",
    *,
    journal: Entry | None = None,
    transcript: Transcript | None = None,
    record: Record | None = None,
    recurring: frozenset[int] = frozenset(),
    settled: bool = True,
) -> SessionInputs:
    return SessionInputs(
        transcript.id if transcript else name,
        transcript.start if transcript else SOME_TIME,
        settings.grading,
        record=record,
        journal=journal,
        journal_path=name if journal else None,
        recurring=recurring,
        transcript=transcript,
        health=assess(transcript, settings.health, settled=settled) if transcript else None,
        settled=settled,
    )


def grade_raw(
    grader: Grader,
    *,
    journal: str | None = None,
    transcript: Path | None = None,
    record: str | None = None,
) -> Session:
    """Grade the first session in these inputs. Raises InputError if they hold none."""
    zone = grader.settings.inputs.zone
    entries = parse_journal(journal, "journal/case.md", zone) if journal else []
    transcripts = combine(read_transcript(transcript, zone).parts) if transcript else []
    if not (entries or transcripts or record):
        raise InputError("stub", "it holds no session")
    session = session_of(
        grader.settings,
        journal=next(iter(entries), None),
        transcript=next(iter(transcripts), None),
        record=parse_record(record, zone) if record else None,
    )
    return grader.grade(session)
