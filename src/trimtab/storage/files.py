"""Writes files atomically, so that a crash never leaves one half-written."""

import filecmp
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import get_ident


@contextmanager
def replacing(path: Path, *writer: int) -> Iterator[Path]:
    """Yield a temporary path to write to, then rename it to `path` atomically.

    `writer` (such as a process id) makes the name unique, for callers without the run lock.
    """
    partial = path.with_name(".".join(["", path.name, *map(str, writer), "partial"]))
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, os.getpid()) as partial, partial.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())


def mirror(source: Path, target: Path) -> None:
    """Make `target` equal `source`, by a hard link if possible, which also shares later appends."""
    if target.exists() and filecmp.cmp(source, target):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target, os.getpid(), get_ident()) as partial:
        try:
            os.link(source, partial)
        except OSError:  # They are on different file systems, or on one without links.
            shutil.copy2(source, partial)
