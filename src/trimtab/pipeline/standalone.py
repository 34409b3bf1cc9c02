"""Brings single files to the grader, without a run."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from trimtab.core.errors import InputError, Skipped
from trimtab.core.session import Session
from trimtab.core.text_files import read_text
from trimtab.grading.categories.labels import journal_name, read_labels
from trimtab.grading.categories.model import WorkspaceModel
from trimtab.grading.grader import Grader
from trimtab.grading.joined import Joined
from trimtab.grading.novelty import Novelty, Trace, novelty_of
from trimtab.inputs.inventory import Inventory, Sources
from trimtab.inputs.journals.boilerplate import recurring_lines
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.journals.parse import read_journal
from trimtab.inputs.transcripts.health.score import assess
from trimtab.inputs.transcripts.transcript import Transcript
from trimtab.last_run import Request
from trimtab.pipeline.found_inputs import search_workspace, with_found
from trimtab.pipeline.run import sources_of
from trimtab.settings import Settings
from trimtab.state import StateDir

_NO_TIME = datetime.fromtimestamp(0, UTC)  # Neither a category nor a grade depends on it.
_MAX_NEIGHBOURS = 300
"""How many other journals are read to learn what the workspace has said before."""


class Journal(NamedTuple):
    path: str
    entry: Entry

    @property
    def id(self) -> str:
        return f"{self.path}#{self.entry.anchor}" if self.entry.anchor else self.path

    def label_in(self, labels: dict[str, str]) -> str | None:
        """A label given while the file had one entry stays with the oldest, until replaced."""
        names = [self.id, self.path] if self.entry.position == 0 else [self.id]
        return next((labels[name] for name in reversed(labels) if name in names), None)


class GradedJournal(NamedTuple):
    journal: Journal
    session: Session


def classify_files(
    paths: Sequence[Path], workspace: Path, state: StateDir, settings: Settings
) -> tuple[list[GradedJournal], list[Skipped]]:
    files, skipped = find_journals(paths, state)
    journals, refused = read_journals(files, workspace, settings)
    own = _journals_of(workspace, state, settings)
    others = [] if set(own).isdisjoint(files) else sorted(set(own) - set(files))
    neighbours, _ = read_journals(others[-_MAX_NEIGHBOURS:], workspace, settings)
    recurring = recurring_lines(journal.entry for journal in journals + neighbours)
    grader, labels = workspace_grader(state, settings), read_labels(state)
    graded: dict[str, Session] = {}
    earlier: list[Trace] = []
    asked = {journal.id for journal in journals}
    for journal in sorted(journals + neighbours, key=lambda j: (j.entry.time or _NO_TIME, j.id)):
        trace = _as_joined(journal, recurring, settings).trace()
        if journal.id in asked:
            novelty, label = novelty_of(trace, earlier), journal.label_in(labels)
            graded[journal.id] = grade_journal(journal, recurring, grader, label, novelty)
        earlier.append(trace)
    return [GradedJournal(journal, graded[journal.id]) for journal in journals], skipped + refused


def _journals_of(workspace: Path, state: StateDir, settings: Settings) -> list[str]:
    """Those that a run would read."""
    found = with_found(settings, search_workspace(workspace, state, settings))
    return list(Inventory(sources_of(Request(workspace, state, {}), found)).journals.stamps)


def workspace_grader(state: StateDir, settings: Settings) -> Grader:
    """With what the last run learnt."""
    model = WorkspaceModel.from_json(read_text(state.model)) if state.model.exists() else None
    return Grader(settings, model)


def grade_journal(
    journal: Journal,
    recurring: frozenset[int],
    grader: Grader,
    label: str | None = None,
    novelty: Novelty | None = None,
) -> Session:
    session = _as_joined(journal, recurring, grader.settings)
    return grader.grade(replace(session, compared=novelty), grader.categorise(session, label))


def _as_joined(journal: Journal, recurring: frozenset[int], settings: Settings) -> Joined:
    return Joined(
        journal.id,
        _NO_TIME,
        settings.grading,
        journal=journal.entry,
        journal_path=journal.id,
        recurring=recurring,
    )


def joined_transcript(transcript: Transcript, settings: Settings, *, settled: bool) -> Joined:
    return Joined(
        transcript.id,
        transcript.start,
        settings.grading,
        transcript=transcript,
        health=assess(transcript, settings.health, settled=settled),
        settled=settled,
    )


def find_journals(paths: Iterable[Path], state: StateDir) -> tuple[list[str], list[Skipped]]:
    """The files given and the journals in the folders given, in that order, each once."""
    files: dict[str, None] = {}
    skipped: list[Skipped] = []
    for path in paths:
        listing = Inventory(
            Sources([os.path.abspath(path)], [], [], [], [], [], str(state.root))
        ).journals
        files.update(dict.fromkeys(sorted(listing.stamps)))
        skipped += listing.skipped
    return list(files), skipped


def read_journals(
    files: Iterable[str], workspace: Path, settings: Settings
) -> tuple[list[Journal], list[Skipped]]:
    journals: list[Journal] = []
    skipped: list[Skipped] = []
    for file in files:
        path = journal_name(file, workspace)
        try:
            entries = read_journal(Path(file), path, settings.inputs.zone)
        except InputError as error:
            skipped.append(error.skipped(path))
        else:
            journals += (Journal(path, entry) for entry in entries)
    return journals, skipped
