"""Opens input files safely, and decodes text in the encodings that people commonly use."""

import io
import json
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO, BinaryIO

from trimtab.core.errors import InputError
from trimtab.core.limits import MAX_TEXT_FILE_BYTES, MIB
from trimtab.core.reach import enforced_reach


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
    """Whether `path` is a regular file and not a link.

    Use it for the files beside a transcript. Agent programs make no links there, but a cloned
    repository could contain one.
    """
    return path.is_file() and not path.is_symlink()


def read_text(path: Path) -> str:
    """A whole text file, with Unix line ends."""
    with open_input(path, MAX_TEXT_FILE_BYTES) as file:
        try:
            text = "".join(text_lines(file, MAX_TEXT_FILE_BYTES, errors="strict"))
        except UnicodeError:
            raise InputError(
                "unreadable", "not UTF-8, UTF-16, UTF-32 or Windows-1252 text"
            ) from None
    if "\0" in text[:1024]:
        raise InputError("unreadable", "a binary file, not text")
    return text


def text_lines(file: IO[bytes], longest: int, errors: str = "replace") -> Iterator[str]:
    """Yield a file's lines in bounded memory. Each is decoded alone, so a bad byte spoils one.

    A line over `longest` bytes (characters, in UTF-16 and UTF-32) is cut to `longest + 1`, so that
    the caller can tell that it was too long.
    """
    stream = io.BufferedReader(file)  # type: ignore[type-var]
    wide = wide_encoding(stream.peek())
    # Latin-1 preserves every byte, so a line can be decoded properly once it is complete.
    with io.TextIOWrapper(stream, wide or "latin_1", errors) as text:
        while line := (rest := text.readline(longest + 1)):
            while rest and not rest.endswith("\n"):
                rest = text.readline(MIB)
            is_final = wide or line.isascii() or len(line) > longest
            yield line if is_final else decode(line.encode("latin_1"), errors)


def decode(line: bytes, errors: str = "replace") -> str:
    """Decode one line of UTF-8 or Windows-1252, and drop any byte-order mark."""
    from charset_normalizer import from_bytes  # Slow to import.

    # `chunk_size=0` turns off the heuristics, so the first encoding that fits wins. They expect
    # prose, and would reject valid UTF-8 that is full of symbols or terminal escapes, or take it
    # for Windows-1252.
    match = from_bytes(
        line, steps=1, chunk_size=0, cp_isolation=["utf_8", "cp1252"], preemptive_behaviour=False
    ).best()
    return line.decode(match.encoding if match else "utf_8", errors).removeprefix("\ufeff")


def wide_encoding(start: bytes) -> str | None:
    """The encoding, if `start` looks like UTF-16 or has a UTF-32 byte-order mark, or else None."""
    encoding = json.detect_encoding(start)
    return encoding if encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32") else None
