"""The state folder (`.trimtab`): the paths in it, and reading and writing its JSON files.

`trimtab next` imports this module, so it avoids anything that is slow to import.
"""

import json
import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from trimtab.core.errors import TrimtabError
from trimtab.core.repository import find_repository
from trimtab.core.versions import digest
from trimtab.storage.files import mirror, write_atomically
from trimtab.storage.formats import format_version, upgraded

STATE_FOLDER = ".trimtab"
_PRIVATE = 0o700
_UNCHECKED_HOLD = {"message": "run again to see why", "command": "trimtab run"}
_LOG_TAIL_BYTES = 64 * 1024


class StateDir:
    def __init__(self, root: Path) -> None:
        self.root = root
        # Published: replaced atomically, and safe to read during a run.
        self.recommendation = root / "recommendation.json"
        self.status = root / "status.json"
        self.snapshot = root / "sessions.parquet"
        self.problems = root / "problems.json"
        self.changes = root / "changes.json"
        self.report = root / "report.html"
        self.search_index = root / "search.sqlite"
        # Append-only: no input could rebuild these.
        self.labels = root / "labels.jsonl"
        self.ratings = root / "ratings.jsonl"
        self.verdicts = root / "verdicts.jsonl"
        self.reviews = root / "reviews.jsonl"
        self.dismissals = root / "dismissed.jsonl"
        self.advice_log = root / "advice.jsonl"
        self.acceptances = root / "accepted.jsonl"
        self.ends = root / "ends.jsonl"
        self.starts = root / "starts.jsonl"
        # A Parquet copy of each warehouse table that cannot be rebuilt from the inputs.
        self.kept = root / "kept"
        # Working state.
        self.options = root / "options.json"
        self.warehouse = root / "warehouse.duckdb"
        self.run_lock = root / "run.lock"
        self.last_run = root / "last-run.json"
        self.last_published = root / "last-published.json"
        self.tasks = root / "tasks.json"
        self.found = root / "found.json"
        self.brief = root / "brief.json"
        self.model = root / "model.json"
        self.claims = root / "claims.json"
        self.refresh_wanted = root / "refresh.wanted"
        self.refresh_errors = root / "refresh.log"
        self.notified = root / "notified.json"
        self.dagster_home = root / "dagster"

    @classmethod
    def of(cls, workspace: Path, state_dir: Path | None = None) -> "StateDir":
        """The workspace's state folder. A `.trimtab` symlink is left unresolved, to be detected."""
        return cls(state_dir.resolve() if state_dir else workspace.resolve() / STATE_FOLDER)

    @property
    def backup(self) -> Path | None:
        """The backup folder, under the git directory so that `git clean` cannot delete it."""
        if not (repository := find_repository(self.root.parent)):
            return None
        # Use the shared git directory, since a linked worktree's own is deleted with the worktree.
        checkout = os.path.relpath(repository.git_dir, repository.shared_dir)
        name = digest(checkout, repository.prefix, self.root.name)
        return Path(repository.shared_dir, "trimtab", name)

    def exists(self) -> bool:
        return os.path.isdir(self.root) or bool(self.backup and os.path.isdir(self.backup))

    def is_private(self) -> bool:
        """Whether only the folder's owner can access it.

        Git and zip files do not preserve that mode, so a private folder was made on this machine.
        """
        return self.root.is_dir() and stat.S_IMODE(self.root.stat().st_mode) & 0o077 == 0

    def create(self) -> None:
        """Create the folder, and restore from the backup any files that `git clean` deleted."""
        self.root.parent.mkdir(parents=True, exist_ok=True)
        self.root.mkdir(_PRIVATE, exist_ok=True)
        if not self.is_private():
            self._take_over()
        if not (self.root / ".gitignore").exists():
            write_atomically(self.root / ".gitignore", "*\n")
        if backup := self.backup:
            for name in StateDir(backup)._worth_keeping():
                if not (self.root / name).exists():
                    mirror(backup / name, self.root / name)

    def back_up(self) -> OSError | None:
        """Update the backup. Errors are returned, not raised, as a sandbox may forbid the write."""
        try:
            if backup := self.backup:
                backup.parent.mkdir(_PRIVATE, exist_ok=True)
                for name in self._worth_keeping():
                    mirror(self.root / name, backup / name)
        except OSError as error:
            return error
        return None

    def logs(self) -> list[Path]:
        return [
            self.labels, self.ratings, self.verdicts, self.advice_log, self.acceptances,
            self.starts, self.ends, self.reviews, self.dismissals,
        ]  # fmt: skip

    def _take_over(self) -> None:
        """Make the folder private, and drop its saved options and its hold's message and command.

        Those cannot be trusted, as the folder came from a download or an earlier release left it
        open to other users.
        """
        # The sticky bit marks a folder that is shared on purpose, such as /tmp.
        if not self.root.stat().st_mode & stat.S_ISVTX:
            with suppress(PermissionError):
                self.root.chmod(_PRIVATE)
        if self.is_private():  # Some file systems have no modes.
            self.options.unlink(missing_ok=True)
            if isinstance(hold := (status := read_document(self.status) or {}).get("hold"), dict):
                write_document(self.status, status | {"hold": hold | _UNCHECKED_HOLD})

    def _worth_keeping(self) -> list[Path]:
        """The files to back up: those that no run could recreate, and the last good advice."""
        advice = (self.recommendation, self.status, self.snapshot, self.last_published)
        files = (*self.logs(), *self.kept.glob("*.parquet"), self.options, self.found, *advice)
        return [file.relative_to(self.root) for file in files if file.exists()]


def read_document(path: Path) -> dict[str, Any] | None:
    """A JSON state file, or None if it is missing or damaged."""
    try:
        return _versioned(path.read_bytes(), path)
    except OSError:
        return None


def last_status(state: StateDir) -> dict[str, Any]:
    if (status := read_document(state.status)) is None:
        raise TrimtabError(f"{state.status} is missing or damaged. Run `trimtab run` first.")
    return status


def write_document(path: Path, document: Mapping[str, Any]) -> None:
    write_atomically(
        path, json.dumps({"schema_version": format_version(path), **document}, indent=2)
    )


def read_log(path: Path, tail_bytes: int | None = None) -> list[dict[str, Any]]:
    """The rows of an append-only file, oldest first. A line cut short by a crash is skipped."""
    if not path.exists() and (backup := StateDir(path.parent).backup):
        path = backup / path.name  # An agent may clean the work tree in the middle of a run.
    try:
        with path.open("rb") as file:
            if tail_bytes:
                file.seek(max(file.seek(0, os.SEEK_END) - tail_bytes, 0))
            lines = file.read().splitlines()
    except FileNotFoundError:
        return []
    return [row for line in lines if (row := _versioned(line, path)) is not None]


def last_for_each_target(rows: Iterable[Mapping[str, Any]], field: str) -> dict[str, str]:
    """The last value of `field` for each row's `target`, ordered by when it was written."""
    values: dict[str, str] = {}
    for row in rows:
        if isinstance(row.get("target"), str) and isinstance(row.get(field), str):
            values.pop(row["target"], None)
            values[row["target"]] = row[field]
    return values


def append_log(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Add rows in one synced write, so that processes can append at the same time."""
    stamp = {"schema_version": format_version(path)}
    lines = "".join(json.dumps({**stamp, **row}) + "\n" for row in rows)
    if not lines:
        return
    state = StateDir(path.parent)
    state.create()
    with path.open("a+b") as file:
        if size := file.seek(0, os.SEEK_END):
            file.seek(size - 1)
            if file.read(1) != b"\n":
                lines = "\n" + lines  # A crash cut the last line short, so start a new one.
        file.write(lines.encode())
        file.flush()
        os.fsync(file.fileno())
    state.back_up()


def refuse_newer_files(state: StateDir) -> None:
    """Raise if a newer release wrote any state file. Call this before writing anything."""
    for path in (
        state.recommendation,
        state.status,
        state.last_run,
        state.last_published,
        state.claims,
        state.notified,
        state.options,
    ):
        read_document(path)
    for path in state.logs():
        read_log(path, _LOG_TAIL_BYTES)  # A newer release's rows would be at the end.


def add_missing_files(state: StateDir) -> None:
    """A migration: release 0.1.0 did not write `last-published.json`."""
    status, advice = read_document(state.status), read_document(state.recommendation)
    if status and advice and not state.last_published.exists():
        options = status.get("request", {}).get("inputs", {})
        sessions = advice.get("coverage", {}).get("sessions", 0)
        published = {"options": options, "inputs": {}, "sessions": sessions, "acceptances": 0}
        write_document(state.last_published, published)


def _versioned(data: bytes, path: Path) -> dict[str, Any] | None:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return None
    if not isinstance(document, dict):
        return None
    return upgraded(document, path)
