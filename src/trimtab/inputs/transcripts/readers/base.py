"""What a reader must provide."""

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
    """How to get its records out of SQLite, by the name of a table that marks the database."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.log = Recorder(self.harness, origin)

    @staticmethod
    @abstractmethod
    def recognises(record: Record) -> bool:
        """Whether only this format would hold this record."""

    @abstractmethod
    def read(self, record: Record) -> None:
        """Take the next record. One whose shape raises an error is reported and passed over."""

    def logs(self) -> list[Recorder]:
        """Called once, at the end: a recorder for each session and sub-agent in the file."""
        return [self.log]


class ManySessionsReader(Reader):
    """For a file that names the session before its events, and may come back to an earlier one."""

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
