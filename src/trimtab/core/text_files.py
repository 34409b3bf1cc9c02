"""Reading inputs as people save them."""

import codecs
import stat
from pathlib import Path
from typing import BinaryIO

from trimtab.core.errors import InputError
from trimtab.core.limits import MAX_TEXT_FILE_BYTES, MIB


def open_input(path: Path, max_bytes: int) -> BinaryIO:
    """Open a regular file. A pipe is refused rather than waited on."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError("unreadable", "not a regular file")
        if status.st_size > max_bytes:
            raise InputError("too_large", f"larger than the limit of {max_bytes // MIB} MiB")
        return path.open("rb")
    except OSError as error:
        raise InputError("unreadable", error.strerror or str(error)) from error


def decode(data: bytes) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or Windows-1252 (Latin-1) bytes, with Unix line ends."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        text = data.decode("utf-32", "replace")
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    elif b"\0" in data[:2]:
        text = data.decode("utf-16-be" if data[0] == 0 else "utf-16-le", "replace")
    else:
        text = data.decode("utf-8-sig", _STRAY_BYTES)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Byte by byte, so that one stray byte does not garble the rest of a UTF-8 file.
_STRAY_BYTES = "trimtab-windows-1252"
codecs.register_error(_STRAY_BYTES, _as_windows_1252)


def read_text(path: Path) -> str:
    with open_input(path, MAX_TEXT_FILE_BYTES) as file:
        text = decode(file.read())
    if "\0" in text[:1024]:
        raise InputError("unreadable", "a binary file, not text")
    return text
