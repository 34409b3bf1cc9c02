"""Grades journal files for `trimtab classify`.

It reuses the last run's result where that is still valid, and otherwise grades the text alone.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from trimtab.core.errors import InputError, NotTrustedError, Skipped
from trimtab.core.session import Session
from trimtab.grading.categories.labels import journal_name, read_labels
from trimtab.grading.grader import Grader
from trimtab.grading.novelty import Trace, novelty_of
from trimtab.grading.standalone import session_of, workspace_grader
from trimtab.inputs.inventory import Inventory, Sources
from trimtab.inputs.journals.boilerplate import recurring_lines
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.journals.parse import read_journal
from trimtab.inputs.workspace import Workspace
from trimtab.request import Request
from trimtab.settings import Settings
from trimtab.state import StateDir

_UNDATED = datetime.fromtimestamp(0, UTC)
_MAX_NEIGHBOURS = 300
"""How many other journals are read, to recognise boilerplate and repeated content."""


class Journal(NamedTuple):
    path: str
    entry: Entry

    @property
    def id(self) -> str:
        return f"{self.path}#{self.entry.anchor}" if self.entry.anchor else self.path

    def label_in(self, labels: dict[str, str]) -> str | None:
        """This entry's latest label. A label on the bare path applies to the oldest entry."""
        names = [self.id, self.path] if self.entry.position == 0 else [self.id]
        return next((labels[name] for name in reversed(labels) if name in names), None)


class GradedJournal(NamedTuple):
    journal: Journal
    session: Session
    from_run: bool = False
    """The result is from the last run, which also used commits, transcripts and other inputs."""


def classify_files(
    paths: Sequence[Path], workspace: Path, state: StateDir, settings: Settings
) -> tuple[list[GradedJournal], list[Skipped]]:
    files, skipped = find_journals(paths, state)
    journals, refused = read_journals(files, workspace, settings)
    labels = read_labels(state)
    graded = by_run = _graded_by_last_run(journals, labels, workspace, state)
    if len(by_run) < len(journals):
        own = _journals_of(workspace, state)
        others = [] if set(own).isdisjoint(files) else sorted(set(own) - set(files))
        neighbours, _ = read_journals(others[-_MAX_NEIGHBOURS:], workspace, settings)
        grader = workspace_grader(state, settings)
        graded = _graded_by_text(journals, neighbours, grader, labels) | by_run
    results = [GradedJournal(each, graded[each.id], each.id in by_run) for each in journals]
    return results, skipped + refused


def _graded_by_last_run(
    journals: list[Journal], labels: dict[str, str], workspace: Path, state: StateDir
) -> dict[str, Session]:
    """The last run's sessions for the journals whose text, label and settings are unchanged."""
    if _modified(state.snapshot) <= _modified(workspace / "trimtab.toml"):
        return {}
    from trimtab.storage.session_queries import with_journals  # DuckDB is slow to import.

    stored = with_journals(state.snapshot, (journal.id for journal in journals))
    ran = {(session.journal_path, session.journal_digest): session for session in stored}
    return {
        journal.id: session
        for journal in journals
        if (session := ran.get((journal.id, journal.entry.digest)))
        and journal.label_in(labels) in (None, _label_of(session))
    }


def _modified(file: Path) -> int:
    return file.stat().st_mtime_ns if file.exists() else 0


def _label_of(session: Session) -> str:
    return session.category if session.category_source == "label" else "unknown"


def _graded_by_text(
    journals: list[Journal], neighbours: list[Journal], grader: Grader, labels: dict[str, str]
) -> dict[str, Session]:
    recurring = recurring_lines(journal.entry for journal in journals + neighbours)
    graded: dict[str, Session] = {}
    earlier: list[Trace] = []
    asked = {journal.id for journal in journals}
    for journal in sorted(journals + neighbours, key=lambda j: (j.entry.time or _UNDATED, j.id)):
        session = session_of(
            grader.settings, journal.id, journal=journal.entry, recurring=recurring
        )
        trace = session.trace()
        if journal.id in asked:
            category = grader.categorise(session, journal.label_in(labels))
            compared = replace(session, compared=novelty_of(trace, earlier))
            graded[journal.id] = grader.grade(compared, category)
        earlier.append(trace)
    return graded


def _journals_of(workspace: Path, state: StateDir) -> list[str]:
    """The paths of the journals that a run would read."""
    try:
        return list(Workspace.load(Request(workspace, state, {})).inventory.journals.stamps)
    except NotTrustedError:
        return []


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
