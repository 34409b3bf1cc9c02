"""The workspace's own text, from which a review's brief is built and its quotations are checked.

It includes nothing that Trimtab wrote, so a model cannot support a finding by quoting Trimtab.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Literal

from trimtab.core.redaction import excerpt
from trimtab.core.session import Session
from trimtab.grading.session_inputs import SessionInputs
from trimtab.grading.tables.queries import WITH_INPUTS
from trimtab.grading.tables.rows import session_inputs
from trimtab.inputs.bookkeeping import is_named_as_generated
from trimtab.inputs.git.blame import line_times
from trimtab.inputs.git.messages import read_messages
from trimtab.inputs.names import relative_to
from trimtab.inputs.workspace import Workspace
from trimtab.insights.tables import OWN_SESSIONS
from trimtab.review.files import ReviewableFiles
from trimtab.storage.json_values import Row
from trimtab.storage.snapshot import select_sessions
from trimtab.storage.warehouse import Warehouse

SESSIONS = 300
COMMITS = 1000
FILES = 150
"""How many of the most changed files are read, and also how many of the most recently changed."""
OTHER_NOTES = 30
MAX_FILE_CHARS_IN_ALL = 6_000_000
MAX_FILES_BLAMED = 30
HALF_LIFE_COMMITS = 200
"""A change this many commits ago counts half as much in a file's `churn`."""
_RECENT = f"{OWN_SESSIONS} ORDER BY time DESC, id DESC LIMIT {SESSIONS}"
_COMMITS = f"""
    SELECT id, time, subject, paths, list_concat(added, moved_to) AS added, session FROM commits
    LEFT JOIN (SELECT id, min(session) AS session
               FROM (SELECT id AS session, unnest(commit_ids) AS id FROM {OWN_SESSIONS})
               GROUP BY id) USING (id)
    WHERE time <= ? AND NOT is_merge ORDER BY time DESC, depth DESC, id LIMIT {COMMITS}"""
_INPUTS = f"""
    WITH stale AS (SELECT id FROM {_RECENT})
    SELECT i.*, (SELECT list(DISTINCT file) FROM journal_sections AS j
                 WHERE j.key = i.journal_key OR list_contains(i.pages, j.key)) AS files
    FROM ({WITH_INPUTS}) AS i"""


@dataclass(frozen=True)
class Passage:
    kind: Literal["file", "commit", "session"]
    source: str
    """A path, a short hash or a session's id."""
    text: str
    time: datetime
    """When it was written. For a file, the time of its last change."""
    session_id: str | None = None
    """The session that wrote the passage. None if no single session wrote all of it."""

    @cached_property
    def lowered(self) -> str:
        return self.text.lower()


class Material:
    """The recent sessions, commits and files that a review can use. The newest come first."""

    def __init__(self, warehouse: Warehouse, workspace: Workspace, paths: Iterable[str]) -> None:
        """`paths` are read even if they have not changed lately. Raises InputError if git fails."""
        self._workspace = workspace
        self._line_times: dict[str, dict[str, datetime]] = {}
        self.reviewable = ReviewableFiles(workspace)
        self.sessions = select_sessions(warehouse.connection, _RECENT)
        log = warehouse.rows(_COMMITS, workspace.now)
        self.commits = self._commits(log)
        self.changes: dict[str, list[Passage]] = defaultdict(list)
        """The commits to each file."""
        for row, commit in zip(log, self.commits, strict=True):
            for path in row["paths"]:
                self.changes[path].append(commit)
        self.added = {path for row in log for path in row["added"]}
        self.end = last_work(warehouse, workspace)
        self.withheld: set[str] = set()
        """The sessions whose journals are private."""
        inputs = {row["id"]: row for row in warehouse.rows(_INPUTS)}
        self.accounts = {
            session.id: account
            for session in self.sessions
            if (account := list(self._account(session, inputs[session.id])))
        }
        """What each session says: its journal, and the words of its transcript and record."""
        journals = {it.source for each in self.accounts.values() for it in each}
        self.files = dict(self._files(it for it in self._chosen(paths) if it not in journals))

    @cached_property
    def passages(self) -> list[Passage]:
        accounts = (passage for account in self.accounts.values() for passage in account)
        return [*self.files.values(), *accounts, *self.commits]

    @cached_property
    def churn(self) -> dict[str, float]:
        """How often each file has changed, the older changes counting less."""
        weights = {it.source: 0.5 ** (n / HALF_LIFE_COMMITS) for n, it in enumerate(self.commits)}
        return {path: sum(weights[it.source] for it in each) for path, each in self.changes.items()}

    @cached_property
    def most_changed(self) -> list[str]:
        return sorted(self.churn, key=lambda path: (-self.churn[path], path))

    def written(self, passage: Passage, line: str) -> tuple[datetime, str | None]:
        """When a line was written, and in which session, as nearly as git can tell."""
        repository, path = self._workspace.inventory.repository, passage.source
        if passage.kind != "file" or passage.session_id or not (repository and self.commits):
            return passage.time, passage.session_id
        if path not in self._line_times and len(self._line_times) < MAX_FILES_BLAMED:
            self._line_times[path] = line_times(repository, path, self.commits[-1].time) or {}
        if not (time := self._line_times.get(path, {}).get(line.strip())):
            return passage.time, None
        sessions = (it.session_id for it in self.changes.get(path, ()) if it.time == time)
        return min(time, self.end), next(sessions, None)

    def _commits(self, log: Sequence[Row]) -> list[Passage]:
        messages = read_messages(self._workspace.inventory.repository, [it["id"] for it in log])
        return [
            Passage(
                "commit",
                row["id"][:10],
                messages.get(row["id"]) or row["subject"],
                row["time"],
                row["session"],
            )
            for row in log
        ]

    def _account(self, session: Session, row: Row) -> Iterator[Passage]:
        inputs = session_inputs(row, self._workspace.settings)
        files = (*(row["files"] or ()), *inputs.journal_files)
        paths = [relative_to(str(self._workspace.root), file) for file in files]
        if any(map(self.reviewable.is_private, paths)):
            self.withheld.add(session.id)
            return
        # If the journal is a whole file, read it as a file, so that quotations get line numbers.
        is_whole_file = paths == [session.journal_path] and not inputs.journal_files
        if page := self.reviewable.text_of(paths[0]) if is_whole_file else "":
            yield Passage("file", paths[0], page, session.time, session.id)
        said = list(filter(None, _words(inputs, with_journal=not page)))
        said += (it for it in session.blockers if not any(it in text for text in (page, *said)))
        if words := "\n".join(said):
            yield Passage(
                "session", session.id, excerpt(words, len(words)), session.time, session.id
            )

    def _chosen(self, paths: Iterable[str]) -> list[str]:
        def readable(paths: Iterable[str], most: int) -> list[str]:
            known = (path for path in paths if not is_named_as_generated(path))
            return [*islice(filter(self.reviewable.allows, known), most)]

        notes = (path for path in self.reviewable.tracked if path.lower().endswith(".md"))
        chosen = (
            *paths,
            *readable(self.most_changed, FILES),
            *readable(self.changes, FILES),
            *readable(sorted(notes, key=lambda path: path.count("/")), OTHER_NOTES),
        )
        return list(dict.fromkeys(chosen))

    def _files(self, paths: Iterable[str]) -> Iterator[tuple[str, Passage]]:
        room = MAX_FILE_CHARS_IN_ALL
        for path in paths:
            if room > 0 and (text := self.reviewable.text_of(path)).strip():
                room -= len(text)
                changes = self.changes.get(path, [])
                time = changes[0].time if changes else self.end
                is_of_one_session = len(changes) == 1 and path in self.added
                session = changes[0].session_id if is_of_one_session else None
                yield path, Passage("file", path, text, time, session)


def last_work(warehouse: Warehouse, workspace: Workspace) -> datetime:
    """The time of the newest session or commit.

    Findings age against this time, not the clock, so they do not lapse while the agents are paused.
    """
    times = f"SELECT time FROM {OWN_SESSIONS} UNION ALL SELECT time FROM commits"
    newest = warehouse.value(f"SELECT max(time) FROM ({times}) WHERE time <= ?", workspace.now)
    return newest or workspace.now


def _words(inputs: SessionInputs, with_journal: bool) -> Iterator[str | None]:
    if with_journal and (journal := inputs.journal):
        yield journal.title
        yield journal.text or "\n".join(section.text for section in journal.sections)
    if record := inputs.record:
        yield from (record.failure_reason, record.error, *(record.deliverables or ()))
    if transcript := inputs.transcript:
        yield transcript.prompt
        yield from (f"{failure.call}\n{failure.error}" for failure in transcript.failures)
        yield transcript.last_message
