"""The base classes of readers. A reader parses one harness's log format."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from trimtab.inputs.transcripts.fields import Record
from trimtab.inputs.transcripts.recorder import Origin, Recorder
from trimtab.inputs.transcripts.source import DatabaseQuery


class Reader(ABC):
    """Turns one file's records into events on a recorder."""

    harness: ClassVar[str]
    databases: ClassVar[Mapping[str, DatabaseQuery]] = {}
    """Queries that read records from SQLite, keyed by a table name that identifies the database."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.log = Recorder(self.harness, origin)

    @staticmethod
    @abstractmethod
    def recognises(record: Record) -> bool:
        """Whether the record identifies the file as being in this reader's format."""

    @abstractmethod
    def read(self, record: Record) -> None:
        """Read the next record. If an unexpected shape raises an error, the caller skips it."""

    def logs(self) -> list[Recorder]:
        """Called once, at the end: a recorder for each session and sub-agent in the file."""
        return [self.log]


class ManySessionsReader(Reader):
    """A reader for files that hold several sessions, and may switch back to an earlier one."""

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._sessions: dict[str, Recorder] = {}

    def turn_to(self, session_id: str) -> Recorder:
        """Make that session's recorder the current `log`."""
        if session_id not in self._sessions:
            self._sessions[session_id] = Recorder(self.harness, self.origin)
        self.log = self._sessions[session_id]
        self.log.session_id = session_id
        return self.log

    def logs(self) -> list[Recorder]:
        return list(self._sessions.values())
