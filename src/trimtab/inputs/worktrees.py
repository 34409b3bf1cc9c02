"""A worktree belongs to the project that it was made from."""

import re
from pathlib import PurePosixPath

# Where harnesses and editors put them. Most are gone by the time that their log is read.
_LAYOUTS = (
    re.compile(r"/\.codex/worktrees/[^/]+/([^/]+)"),
    re.compile(r"/(?:\.cursor/worktrees|\.claude-worktrees|conductor/workspaces)/([^/]+)/."),
    re.compile(r"/([^/]+)/\.(?:\w+/)?worktrees/."),
    re.compile(r"/([^/.][^/]*)[.-]worktrees/."),
)


def worktree_of(folder: str) -> str | None:
    """The name of the project, if the folder's path shows it to be a worktree."""
    path = folder.replace("\\", "/")
    found = next(filter(None, (layout.search(path) for layout in _LAYOUTS)), None)
    return found[1] if found else None


def project_name(folder: str) -> str | None:
    return worktree_of(folder) or PurePosixPath(folder.replace("\\", "/")).name or None
