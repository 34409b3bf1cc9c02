"""What a reader must provide."""

from abc import ABC, abstractmethod
from typing import ClassVar

from trimtab.transcripts.fields import Record
from trimtab.transcripts.recorder import Origin, Recorder


class Reader(ABC):
    """Turns one file's records into events on a recorder."""

    harness: ClassVar[str]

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
