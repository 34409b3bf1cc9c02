"""Reading inputs as people save them."""

import io
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO, BinaryIO

from trimtab.core.errors import InputError
from trimtab.core.limits import MAX_TEXT_FILE_BYTES, MIB
from trimtab.core.reach import enforced_reach

_BYTE_ORDER_MARK_BYTES = 4
_WIDE = ("utf_16", "utf_32", "utf_16_le", "utf_16_be")
_UNMARKED_UTF_16 = {(False, True): ["utf_16_le"], (True, False): ["utf_16_be"]}
"""By which of the first two bytes is zero. Offered always, these would claim short Western text."""


def open_input(path: Path, max_bytes: int) -> BinaryIO:
    """Open a regular file. A pipe is refused rather than waited on."""
    if reach := enforced_reach.get():
        reach.check(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError("unreadable", "not a regular file")
        if status.st_size > max_bytes:
            raise InputError("too_large", f"larger than the limit of {max_bytes // MIB} MiB")
        return path.open("rb")
    except OSError as error:
        raise InputError("unreadable", error.strerror or str(error)) from error


def is_plain_file(path: Path) -> bool:
    """For the files that a harness keeps beside a log. It makes no links, but a clone could."""
    return path.is_file() and not path.is_symlink()


def decode(data: bytes) -> str:
    """Text with Unix line ends. A stray byte in UTF-8 changes only how its own line is read."""
    encoding = _encoding(data)
    if encoding in (None, "cp1252"):
        text = "".join(map(_decode_line, data.splitlines(keepends=True)))
    else:
        text = data.decode(encoding).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def text_lines(file: IO[bytes], longest: int) -> Iterator[str]:
    """A file's lines with their ends, as `decode` reads them, in bounded memory.

    A line over `longest` bytes (characters, in UTF-16 and 32) is cut one past it, to be refused.
    """
    stream = io.BufferedReader(file)  # type: ignore[type-var]
    wide = wide_encoding(stream.peek(_BYTE_ORDER_MARK_BYTES))
    # Latin-1 keeps each byte as it is, until its line is whole.
    with io.TextIOWrapper(stream, wide or "latin_1", errors="replace") as text:
        while line := (rest := text.readline(longest + 1)):
            while rest and not rest.endswith("\n"):
                rest = text.readline(MIB)
            if wide or line.isascii() or len(line) > longest:
                yield line
            else:
                yield decode_leniently(line.encode("latin_1"))


def decode_leniently(line: bytes) -> str:
    """One line of a log, where U+FFFD in place of a character is better than losing the record."""
    return line.decode(_encoding(line) or "utf_8", "replace").removeprefix("\ufeff")


def wide_encoding(start: bytes) -> str | None:
    """The encoding of a file that starts so, if its lines cannot be split as bytes."""
    encoding = _encoding(start[:_BYTE_ORDER_MARK_BYTES])
    return encoding if encoding in _WIDE else None


def _decode_line(line: bytes) -> str:
    if encoding := _encoding(line):
        return line.decode(encoding).removeprefix("\ufeff")
    raise InputError("unreadable", "not UTF-8, UTF-16, UTF-32 or Windows-1252 text")


def _encoding(data: bytes) -> str | None:
    from charset_normalizer import from_bytes  # Slow to import.

    unmarked = _UNMARKED_UTF_16.get((data[:1] == b"\0", data[1:2] == b"\0"), ["utf_8", "cp1252"])
    # With no sample to judge, the first encoding that fits wins. Judged as prose, valid UTF-8
    # that is full of symbols or terminal escapes would be refused or taken for Windows-1252.
    match = from_bytes(
        data,
        steps=1,
        chunk_size=0,
        cp_isolation=["utf_16", "utf_32", *unmarked],
        preemptive_behaviour=False,
    ).best()
    return match.encoding if match else None


def read_text(path: Path) -> str:
    with open_input(path, MAX_TEXT_FILE_BYTES) as file:
        text = decode(file.read())
    if "\0" in text[:1024]:
        raise InputError("unreadable", "a binary file, not text")
    return text
