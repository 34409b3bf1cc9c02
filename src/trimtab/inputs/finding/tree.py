"""Lists a workspace's files, up to a limit, and records which paths the search depends on."""

import io
import os
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from trimtab.core.errors import InputError
from trimtab.core.limits import MAX_FOLDERS_SEARCHED, MAX_SEARCH_DEPTH, MAX_TEXT_FILE_BYTES
from trimtab.core.text import printable
from trimtab.core.text_files import open_input, text_lines
from trimtab.inputs.harnesses import AGENT_FILES
from trimtab.inputs.inventory import NEVER_ENTERED, stamp_of

SKIPPED_FOLDERS = NEVER_ENTERED | {
    "vendor", "third_party", "site-packages", "bower_components", "target", "dist", "build",
    "test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "example", "examples",
    "samples", "template", "templates", ".tmp", ".cache",
}  # fmt: skip
_MARKS_OF_ANOTHER_PROJECT = frozenset({".git", "trimtab.toml", "pyvenv.cfg", "CACHEDIR.TAG"})


class Place(NamedTuple):
    path: str
    """Relative to the workspace, as a setting would give it."""
    why: str


class Tree:
    def __init__(self, root: Path, left_out: Collection[str] = ()) -> None:
        self.root = root
        self.files: dict[PurePosixPath, list[str]] = {}
        """The names in each folder, the shallowest folders first. Links are not followed."""
        self.stamps: dict[str, str] = {}
        """Each path that was read, with its file status from just before, for detecting changes."""
        self.has_agent = any(os.path.lexists(root / name) for name in AGENT_FILES)
        queue = deque([PurePosixPath()])
        while queue and len(self.stamps) < MAX_FOLDERS_SEARCHED:
            folder = queue.popleft()
            if str(root / folder) not in left_out:
                with suppress(OSError):
                    queue += self._enter(folder)

    def _enter(self, folder: PurePosixPath) -> list[PurePosixPath]:
        self.note(folder)
        with os.scandir(self.root / folder) as found:
            entries = [it for it in found if printable(it.name) == it.name]
        if folder.parts and any(it.name in _MARKS_OF_ANOTHER_PROJECT for it in entries):
            return []
        self.files[folder] = sorted(it.name for it in entries if it.is_file(follow_symlinks=False))
        if len(folder.parts) >= MAX_SEARCH_DEPTH:
            return []
        names = (it.name for it in entries if it.is_dir(follow_symlinks=False))
        return [folder / name for name in sorted(names) if name not in SKIPPED_FOLDERS]

    def note(self, path: PurePosixPath | str) -> Path:
        """Return the full path, and record its status so that a change triggers a new search."""
        full = self.root / path
        self.stamps.setdefault(str(full), stamp_of(str(full)))
        return full

    def opening(self, file: PurePosixPath, size: int) -> str:
        """The first bytes of a file as text, or nothing if it cannot be read."""
        try:
            with open_input(self.note(file), MAX_TEXT_FILE_BYTES) as opened:
                data = opened.read(size)
        except (InputError, OSError):
            return ""
        return "".join(text_lines(io.BytesIO(data), size))
