"""The recent sessions, commits and tasks that are searched for recurring problems.

A *ledger* is a prose or data file that many recent sessions wrote to, such as a running log. A
*work file* is a file of real output, not a note or a ledger.
"""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from trimtab.core.evidence import Evidence
from trimtab.core.session import Session
from trimtab.grading.output import changed_files
from trimtab.grading.session_inputs import SessionInputs
from trimtab.inputs.journals.wording import split_sentences
from trimtab.inputs.tasks.task import Task
from trimtab.inputs.transcripts.part import FailedCall
from trimtab.insights.recurring.added_lines import AddedLine
from trimtab.steering.selector.blocked_tasks import TaskNames
from trimtab.steering.selector.friction import came_up_empty, has_failed

FEWEST_TIMES = 3
SESSIONS_PER_COINCIDENCE = 60
_LONGEST_SENTENCE = 400


@dataclass(frozen=True, slots=True)
class SessionEvidence:
    session: Session
    sentences: tuple[str, ...] = ()
    """The sentences of the session's journal, closing message and recorded failure reason."""
    failures: tuple[FailedCall, ...] = ()
    failure_reason: str | None = None
    verified: bool = False
    """The tests passed after its change."""
    files: frozenset[str] = frozenset()
    """The work files that the session changed."""
    ledgers: frozenset[str] = frozenset()
    """The ledgers that the session changed."""
    phrases: frozenset[str] = frozenset()
    claimed_task: str | None = None

    @property
    def produced_nothing(self) -> bool:
        return came_up_empty(self.session) or has_failed(self.session)


@dataclass(frozen=True, slots=True)
class CommitEvidence:
    id: str
    time: datetime
    subject: str
    by: SessionEvidence | None = None
    """The session that made the commit. None if a script made it."""
    paths: Sequence[str] = ()
    work: Sequence[str] = ()
    """The work files whose content the commit changed."""
    added: Sequence[str] = ()
    appended: Sequence[str] = ()
    """The files in which it deleted next to nothing."""
    moved_to: Sequence[str] = ()
    rewritten: Sequence[str] = ()
    """The files in which it replaced at least half of the lines."""
    lines: Sequence[AddedLine] = ()

    @property
    def noted(self) -> list[AddedLine]:
        """The lines added to notes and logs. Work files are left out: they can say anything."""
        return [line for line in self.lines if line.path not in self.work]


@dataclass(frozen=True)
class History:
    """Recent sessions and commits, oldest first, and the tasks. People's commits are left out."""

    sessions: Sequence[SessionEvidence] = ()
    commits: Sequence[CommitEvidence] = ()
    tasks: Sequence[Task] = ()

    def without(self, sessions: Container[str], is_private: Callable[[str], bool]) -> "History":
        """A copy without the given sessions, and without the content of private files."""

        def shown(paths: Sequence[str]) -> list[str]:
            return [path for path in paths if not is_private(path)]

        commits = [
            replace(
                commit,
                by=None if commit.by and commit.by.session.id in sessions else commit.by,
                work=shown(commit.work),
                moved_to=shown(commit.moved_to),
                lines=[line for line in commit.lines if not is_private(line.path)],
            )
            for commit in self.commits
        ]
        kept = [each for each in self.sessions if each.session.id not in sessions]
        return History(kept, commits, self.tasks) if kept else History()

    @cached_property
    def ready_tasks(self) -> TaskNames:
        return TaskNames([task for task in self.tasks if task.ready])

    @property
    def beyond_chance(self) -> int:
        """How often a wording must recur to count. More sessions give more repeats by chance."""
        return FEWEST_TIMES + len(self.sessions) // SESSIONS_PER_COINCIDENCE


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
    return SessionEvidence(
        session,
        sentences=tuple(dict.fromkeys(filter(None, sentences))),
        failures=transcript.failures if transcript else (),
        failure_reason=reason,
        verified=shown.verified,
        files=frozenset(changed_files(touched, joined.novelty.ledgers, joined.grading).files),
        ledgers=frozenset(joined.novelty.ledgers),
        phrases=joined.trace().phrases,
        claimed_task=claimed_task,
    )
