"""Finds the workspace of a session that runs in a sub-folder or in a linked git worktree."""

import os
from pathlib import Path

from trimtab.core.repository import Repository, find_repository
from trimtab.state import StateDir


def locate(folder: Path, state: StateDir) -> tuple[Path, StateDir]:
    """The workspace for `folder`, and its state folder. A non-default `state` is kept as given."""
    workspace = _workspace_of(folder)
    return workspace, StateDir.of(workspace) if state.root == StateDir.of(folder).root else state


def is_workspace(folder: Path, state: StateDir | None = None) -> bool:
    return (state or StateDir.of(folder)).exists() or os.path.exists(folder / "trimtab.toml")


def _workspace_of(folder: Path) -> Path:
    places, checkout = _up_to_the_repository(folder)
    if checkout and (main := checkout.main_checkout()):
        # A worktree has a copy of the committed trimtab.toml, so that file proves nothing. Prefer a
        # worktree folder that has state, and then the matching folders in the main checkout.
        twins, _ = _up_to_the_repository(main / folder.relative_to(checkout.root))
        places = [*filter(_has_state, places), *twins, *places]
    return next(filter(is_workspace, places), folder)


def _has_state(folder: Path) -> bool:
    return StateDir.of(folder).exists()


def _up_to_the_repository(folder: Path) -> tuple[list[Path], Repository | None]:
    """The folders from `folder` up to its repository's root, and that repository.

    A submodule counts as part of the repository around it.
    """
    places = []
    for place in (folder, *folder.parents):
        places.append(place)
        found = find_repository(place) if os.path.exists(place / ".git") else None
        if found and (found.main_checkout() or os.path.isdir(place / ".git")):
            return places, found
    return places, None
