"""Finds which project a folder belongs to. A git worktree belongs to its original project."""

import re
from pathlib import PurePosixPath

# Where harnesses and editors put worktrees. Only the path is used, because most worktrees have been
# deleted by the time their session's log is read.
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
