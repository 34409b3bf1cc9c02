"""Takes one session from raw input to its grade, outside the warehouse."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from trimtab.core.errors import InputError
from trimtab.core.session import Session
from trimtab.grading.grader import Grader
from trimtab.grading.joined import Joined
from trimtab.inputs.journals.parse import parse_journal
from trimtab.inputs.records.parse import parse_record
from trimtab.inputs.transcripts.combine import combine
from trimtab.inputs.transcripts.parse import read_transcript
from trimtab.pipeline.standalone import joined_transcript
from trimtab.settings import Settings

SOME_TIME = datetime(2026, 1, 5, 9, tzinfo=UTC)


class Trial:
    """It uses the rules alone, because labels and retraining must never hold publishing."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.grader = Grader(settings)

    def grade(
        self,
        *,
        journal: str | None = None,
        transcript: Path | None = None,
        record: str | None = None,
    ) -> Session:
        """Raises InputError if an input holds no session."""
        zone = self.settings.inputs.zone
        entries = parse_journal(journal, "journal/case.md", zone) if journal else []
        transcripts = combine(read_transcript(transcript, zone).parts) if transcript else []
        if not (entries or transcripts or record):
            raise InputError("stub", "it holds no session")
        session = Joined("case", SOME_TIME, self.settings.grading)
        if transcripts:
            session = joined_transcript(transcripts[0], self.settings, settled=True)
        recorded = parse_record(record, zone) if record else None
        entry = next(iter(entries), None)
        return self.grader.grade(replace(session, record=recorded, journal=entry))
