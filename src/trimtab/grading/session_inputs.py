"""Holds everything that is known about one session: its record, journal, transcript and commits."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from trimtab.core.evidence import Commit, Evidence, NetChange
from trimtab.grading.categories.document import Document, journal_document
from trimtab.grading.novelty import NO_HISTORY, Novelty, Trace, novelty_of, phrases_of
from trimtab.inputs.bookkeeping import material_of
from trimtab.inputs.finding.words import hint_of
from trimtab.inputs.git.work import commit_evidence, commits_title
from trimtab.inputs.journals.entry import Entry, Role
from trimtab.inputs.journals.evidence import journal_evidence
from trimtab.inputs.journals.headings import NUMBERED_SESSION, subject_of
from trimtab.inputs.records.evidence import record_evidence
from trimtab.inputs.records.record import Record
from trimtab.inputs.transcripts.health.score import Health
from trimtab.inputs.transcripts.transcript import Transcript
from trimtab.settings.grading import GradingSettings

SHORTEST_STATEMENT = 12
_CHANGED_NOTHING = (None, "looked", "explained")
_ASIDE = re.compile(r"\([^()]*\)")
_PLACES_IT = re.compile(rf"{NUMBERED_SESSION.pattern}|\d:\d\d|\d{{4}}-\d\d-\d\d")


@dataclass(frozen=True)
class SessionInputs:
    id: str
    time: datetime
    grading: GradingSettings
    time_source: str = "record"
    not_steering: str | None = None
    agent: str | None = None
    headline: str | None = None
    """The subject of its main commit. None if all of its subjects come from a template."""
    has_stock_title: bool = False
    """Whether many other journal entries have the same title, ignoring numbers."""
    record: Record | None = None
    journal: Entry | None = None
    journal_path: str | None = None
    journal_files: tuple[str, ...] = ()
    """The journal pages that it added to, if the added text is used as its entry."""
    recurring: frozenset[int] = frozenset()
    """The hashes of its journal's lines that recur across the workspace (boilerplate)."""
    transcript: Transcript | None = None
    transcript_path: str | None = None
    health: Health | None = None
    unreadable: str | None = None
    """Why its transcript was not understood."""
    settled: bool = True
    cut_off: datetime | None = None
    """The time given to `--as-of`, if the session went on after it."""
    commits: tuple[Commit, ...] = ()
    """Its commits as git shows them, oldest first. A shared commit has only the files it names."""
    git_covers: bool = False
    """Whether `commits` is complete, so that a file missing from them was not changed."""
    net: tuple[NetChange, ...] = ()
    missing_commits: tuple[str, ...] = ()
    git_harness: str | None = None
    git_model: str | None = None
    compared: Novelty | None = None
    """Its novelty against earlier sessions, or None if it was not compared with them."""

    @cached_property
    def novelty(self) -> Novelty:
        return self.compared or (novelty_of(self.trace(), ()) if self.journal else NO_HISTORY)

    @cached_property
    def evidence(self) -> dict[str, Evidence]:
        """The evidence from each input, keyed by the input's name, the most trustworthy first."""
        found = {}
        if self.transcript:
            found["transcript"] = self.transcript.evidence
        if self.journal:
            routine = self.compared.routine if self.compared else self.recurring
            found["journal"] = journal_evidence(self.journal, routine, self.grading)
        if self.record:
            found["record"] = record_evidence(self.record)
        if self.commits and not found:
            found["git"] = commit_evidence(self.commits)
        return found

    @property
    def title(self) -> str:
        """A title that says what was done. A journal's title is a fallback if it is only a date, a
        number or boilerplate."""
        journal, record = self.journal, self.record
        given = journal.title if journal else ""
        names_no_work = _PLACES_IT.search(given) or hint_of([given]) == "journal"
        is_stock = self.has_stock_title and bool(self.headline or names_no_work)
        if self.agent and names_no_work and self.agent in given:  # Such as "09:00 scout (cron)".
            is_stock |= not subject_of(_ASIDE.sub("", given).replace(self.agent, ""))
        titles = (
            not is_stock and subject_of(given) and given,
            self.transcript and self.transcript.title,
            journal and (self.headline or _first_statement(journal) or given),
            record and (record.session_name or next(iter(record.deliverables or ()), "")),
            self.headline or commits_title(self.commits),
        )
        return next((title for title in titles if isinstance(title, str) and title), "")

    def trace(self) -> Trace:
        """The session's text and documents, for measuring novelty.

        The prompt is left out, because a runner repeats it in every session.
        """
        words = [commit.subject for commit in self.commits]
        paths = [path for commit in self.commits for path in commit.paths]
        if transcript := self.transcript:
            paths += transcript.evidence.files
            words += [transcript.last_message, *transcript.evidence.files]
        if journal := self.journal:
            words = [journal.title, *(section.text for section in journal.sections)]
            paths += (deed.name for deed in journal.deeds if deed.kind == "file")
        return Trace(
            self.id,
            phrases_of("\n".join(words)),
            frozenset(path for path in paths if material_of(path) != "source"),
            frozenset(journal.line_hashes if journal else ()),
        )

    def _changed_source(self) -> bool:
        return any(change.lines and material_of(change.path) == "source" for change in self.net)

    def document(self) -> Document:
        """What the classifier reads: the journal's text, plus facts from the other inputs."""
        document = journal_document(self.journal, self.recurring) if self.journal else Document()
        if transcript := self.transcript:
            document = replace(
                document,
                title=document.title or transcript.title,
                execution=document.execution or transcript.prompt,
                outcome=document.outcome or transcript.last_message,
                commands=transcript.commands,
            )
            facts = transcript.evidence
        elif self.record:
            facts = record_evidence(self.record)
        elif self.commits and not self.journal:
            document, facts = Document(title=self.title), self.evidence["git"]
        elif document.ending in _CHANGED_NOTHING and self._changed_source():
            # Git shows a change that the journal omits.
            document = replace(document, ending="changed")
            facts = commit_evidence(self.commits)
        else:
            return document
        subjects = tuple(commit.subject for commit in facts.commits if commit.subject)
        return replace(
            document,
            made_nothing=document.made_nothing and not (facts.files or facts.commits),
            paths=facts.files or document.paths,
            commit_subjects=subjects or document.commit_subjects,
        )


def _first_statement(journal: Entry) -> str:
    roles: tuple[Role, ...] = ("goal", "outcome", "execution", "body", "deliverables")
    lines = (line for role in roles for line in journal.text_of(role).splitlines())
    return next((line for line in lines if len(subject_of(line)) >= SHORTEST_STATEMENT), "")
