"""The rows that `trimtab health` shows, from the last run or straight from transcript files."""

from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from trimtab.core.errors import InputError, Skipped, TrimtabError
from trimtab.core.session import Session
from trimtab.grading.grader import Grader
from trimtab.grading.standalone import session_of, workspace_grader
from trimtab.inputs.inventory import Inventory, Sources
from trimtab.inputs.transcripts.combine import combine
from trimtab.inputs.transcripts.health.score import Health, is_settled
from trimtab.inputs.transcripts.locations import is_candidate
from trimtab.inputs.transcripts.parse import read_transcript
from trimtab.settings import load_settings
from trimtab.state import StateDir
from trimtab.storage.json_values import Row

_FIELDS = (
    "id", "path", "time", "title", "harness", "model", "project", "tokens", "duration_seconds",
    "cost_usd", "cost_source", "cost_by_model", "tokens_by_kind", "unpriced_tokens", "commit_ids",
    *(each.name for each in fields(Health)), "unknown_events", "ungraded_reason", "error",
)  # fmt: skip


@dataclass
class HealthLookup:
    """Finds health rows. Storage is imported lazily, since reading files needs no DuckDB."""

    workspace: Path
    state: StateDir
    now: datetime
    skipped: list[Skipped] = field(default_factory=list)
    """The lines that could not be read, in the files looked up so far."""

    def recent(self, limit: int) -> list[Row]:
        from trimtab.storage.session_queries import newest_with_health

        return [_of_session(each) for each in newest_with_health(self.state.snapshot, limit)]

    def named(self, target: str) -> list[Row]:
        """The rows for `target`: a transcript file, a folder, or part of a session's id."""
        path = next((p for p in (Path(target), self.workspace / target) if p.exists()), None)
        if path is None:
            if is_candidate(target):
                return [_of_error(Path(target), InputError("unreadable", "no such file"))]
            return [_of_session(self._stored(target))]
        if not path.is_dir():
            return self._read(path)
        found = Inventory(Sources([], [], [str(path)], [], [], [], str(self.state.root)))
        rows = [row for file in sorted(found.transcripts.stamps) for row in self._read(Path(file))]
        return [row for row in rows if row["ungraded_reason"] != "not_a_transcript"]

    @cached_property
    def _grader(self) -> Grader:
        return workspace_grader(self.state, load_settings(self.workspace))

    def _read(self, path: Path) -> list[Row]:
        settings = self._grader.settings
        try:
            file = read_transcript(path, settings.inputs.zone)
        except InputError as error:
            return [_of_error(path, error)]
        self.skipped += file.skipped
        modified = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        rows = []
        for transcript in combine(file.parts, settings.cost.prices):
            settled = is_settled(transcript, modified, self.now, settings.health)
            session = self._grader.grade(
                session_of(settings, transcript=transcript, settled=settled)
            )
            rows.append(_row(session, path=str(path), project=transcript.cwd))
        return rows

    def _stored(self, name: str) -> Session:
        from trimtab.storage.snapshot import find_session, open_snapshot

        try:
            with open_snapshot(self.state.snapshot) as snapshot:
                session = find_session(snapshot, name)
        except TrimtabError as error:
            raise TrimtabError(f"{name} is not a file. {error}") from error
        if session.transcript_path is None:
            raise TrimtabError(f"Session {session.id} has no transcript, so no health score.")
        return session


def _of_session(session: Session) -> Row:
    error = "its transcript could not be read" if session.outcome is None else None
    return _row(session, path=session.transcript_path, error=error)


def _of_error(path: Path, error: InputError) -> Row:
    known = {"path": str(path), "error": error.detail, "ungraded_reason": error.reason}
    return _row(None, **known, penalties={}, basis=[])


def _row(session: Session | None, **known: object) -> Row:
    """Build a row with every key in `_FIELDS`. Values in `known` override the session's."""
    return {name: getattr(session, name, None) for name in _FIELDS} | known
