"""What one session says and shows, as far as it can reveal a problem."""

from dataclasses import dataclass

from trimtab.core.evidence import Evidence
from trimtab.core.session import Session
from trimtab.grading.output import changed_files
from trimtab.grading.session_inputs import SessionInputs
from trimtab.inputs.journals.wording import split_sentences
from trimtab.inputs.transcripts.part import FailedCall
from trimtab.steering.selector.friction import came_up_empty, has_failed

_LONGEST_SENTENCE = 400


@dataclass(frozen=True, slots=True)
class Edit:
    """What one commit did to one file of work."""

    path: str
    commit: str
    subject: str


@dataclass(frozen=True, slots=True)
class SessionEvidence:
    session: Session
    sentences: tuple[str, ...] = ()
    """Its own words: the journal, the closing message and the record's reason for failing."""
    failures: tuple[FailedCall, ...] = ()
    failure_reason: str | None = None
    verified: bool = False
    """The tests passed after its change."""
    files: frozenset[str] = frozenset()
    """The files of work that it changed: neither notes nor ledgers."""
    edits: tuple[Edit, ...] = ()
    phrases: frozenset[str] = frozenset()
    claimed_task: str | None = None

    @property
    def produced_nothing(self) -> bool:
        return came_up_empty(self.session) or has_failed(self.session)


def evidence_of(
    session: Session, joined: SessionInputs, claimed_task: str | None = None
) -> SessionEvidence:
    journal, transcript, record = joined.journal, joined.transcript, joined.record
    reason = record.failure_reason if record else None
    texts = [section.text for section in journal.sections] if journal else []
    texts += [transcript.last_message if transcript else "", reason or ""]
    sentences = (text.strip()[:_LONGEST_SENTENCE] for text in split_sentences("\n".join(texts)))
    shown = transcript.evidence if transcript else Evidence()
    named = [deed.name for deed in journal.deeds if deed.kind == "file"] if journal else []
    touched = Evidence(joined.commits or shown.commits, (*shown.files, *named), joined.net)
    work = changed_files(touched, joined.novelty.ledgers, joined.grading)
    return SessionEvidence(
        session,
        sentences=tuple(dict.fromkeys(filter(None, sentences))),
        failures=transcript.failures if transcript else (),
        failure_reason=reason,
        verified=shown.verified,
        files=frozenset(work.files),
        edits=tuple(
            Edit(path, commit.id, commit.subject)
            for commit in work.commits
            for path in commit.paths
            if path in work.files
        ),
        phrases=joined.trace().phrases,
        claimed_task=claimed_task,
    )
