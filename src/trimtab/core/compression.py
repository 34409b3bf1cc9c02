"""Reading a file the same way whether or not it is compressed."""

import io
from typing import IO, Any

from xopen import xopen

from trimtab.core.errors import InputError

BUFFER_BYTES = 256 * 1024


def unpacked(file: IO[bytes]) -> io.BufferedReader:
    """Read a plain, gzip, Zstandard, bzip2 or xz file. Reading corrupt data raises InputError."""
    return io.BufferedReader(_Refusing(xopen(file, "rb", threads=0)), BUFFER_BYTES)


class _Refusing(io.RawIOBase):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._stream.readinto(buffer))
        except Exception as error:  # The exception type varies by codec and platform.
            raise InputError("unreadable", getattr(error, "strerror", "") or str(error)) from error
