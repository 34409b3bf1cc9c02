"""Finds the workspace of a session that runs in a sub-folder or in a linked git worktree."""

import os
from pathlib import Path

from trimtab.state import StateDir


def locate(folder: Path, state: StateDir) -> tuple[Path, StateDir]:
    """A state folder that was named is kept."""
    workspace = _workspace_of(folder)
    return workspace, StateDir.of(workspace) if state.root == StateDir.of(folder).root else state


def is_workspace(folder: Path) -> bool:
    return _has_state(folder) or os.path.exists(folder / "trimtab.toml")


def _workspace_of(folder: Path) -> Path:
    places = _up_to_the_repository(folder)
    if main := _main_checkout(places[-1]):
        # A worktree has the committed settings too, so only state makes it a workspace.
        twins = _up_to_the_repository(main / folder.relative_to(places[-1]))
        places = [*filter(_has_state, places), *twins, *places]
    return next(filter(is_workspace, places), folder)


def _has_state(folder: Path) -> bool:
    return os.path.isdir(StateDir.of(folder).root)


def _up_to_the_repository(folder: Path) -> list[Path]:
    """A submodule is a part of the repository around it."""
    places = []
    for place in (folder, *folder.parents):
        places.append(place)
        if os.path.isdir(place / ".git") or _main_checkout(place):
            break
    return places


def _main_checkout(worktree: Path) -> Path | None:
    """What `git rev-parse --git-common-dir` reads. A hook's `PATH` may hold no git."""
    try:
        own = worktree / os.fsdecode(
            (worktree / ".git").read_bytes().removeprefix(b"gitdir:").strip()
        )
        common = (own / os.fsdecode((own / "commondir").read_bytes().strip())).resolve()
    except (OSError, ValueError):
        return None
    return common.parent
