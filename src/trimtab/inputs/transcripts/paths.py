"""Finds the files that a tool call names, and makes their paths relative to the project."""

import posixpath
import re
from functools import lru_cache

from trimtab.core.redaction import excerpt
from trimtab.inputs.harnesses import HARNESSES

MAX_PATH_CHARS = 240

_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/")
_HARNESS_FOLDERS = "|".join(
    re.escape(it) for harness in HARNESSES for it in harness.scratch_folders
)
_SCRATCH = re.compile(
    r"^(?:/private)?/(?:tmp|var/tmp|var/folders|dev|proc)/|/AppData/Local/Temp/"
    rf"|/(?:{_HARNESS_FOLDERS})/"
)
_PATCH_FILE = re.compile(r"\n\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)")


def patched_files(patch: str) -> list[str]:
    return _PATCH_FILE.findall(patch)


def within(folder: str, path: str) -> str:
    path = path.replace("\\", "/")
    return path if _ABSOLUTE.match(path) else posixpath.join(folder.replace("\\", "/"), path)


@lru_cache(maxsize=1024)
def project_path(path: str, cwd: str) -> str | None:
    """The path, relative to `cwd` if inside it. None for temporary files and the harness's own."""
    root = cwd.replace("\\", "/").rstrip("/")
    full = posixpath.normpath(within(root, path))
    if root and full.lower().startswith(root.lower() + "/"):
        full = full[len(root) + 1 :]
        if _SCRATCH.search(f"./{full}"):
            return None
    elif _SCRATCH.search(full) and "worktree" not in full:
        return None
    return excerpt(full, MAX_PATH_CHARS)
