"""Writing so that a crash loses nothing."""

import filecmp
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import get_ident


@contextmanager
def replacing(path: Path, *writer: int) -> Iterator[Path]:
    """Gives a file to write, which then becomes `path`. Readers never see a part of it.

    `writer` keeps apart those who may write at once, without the run lock.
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
    """Make `target` equal `source`. As a hard link it costs nothing, and shares later appends."""
    if target.exists() and filecmp.cmp(source, target):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target, os.getpid(), get_ident()) as partial:
        try:
            os.link(source, partial)
        except OSError:  # They are on different file systems, or on one without links.
            shutil.copy2(source, partial)
