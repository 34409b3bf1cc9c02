"""Refuses a `.trimtab` folder that came with a cloned repository.

Such a folder could contain false ratings, or links to the user's files.
"""

import os
from contextlib import suppress
from pathlib import Path

from trimtab.core.errors import InputError, UsageError
from trimtab.core.repository import find_repository
from trimtab.inputs.git.command import git
from trimtab.state import STATE_FOLDER, StateDir

_ELSEWHERE = "keep the state elsewhere with --state-dir"


def open_state(state: StateDir) -> None:
    """Refuse state that came with a clone, and restore what `git clean` deleted.

    Call this before reading any state file.
    """
    is_there = os.path.lexists(state.root)
    if is_there and state.root.name != STATE_FOLDER:
        return  # The user chose this folder, and it may contain other files.
    if is_there:
        _refuse_if_cloned(state)
    if not state.is_private() and state.exists():
        with suppress(OSError):  # State on a read-only disk can still be read.
            state.create()
            state.back_up()


def _refuse_if_cloned(state: StateDir) -> None:
    root = state.root
    if root.is_symlink() or _holds_a_link(state):
        raise UsageError(
            f"{root} is or holds a link, which Trimtab does not follow. "
            f"Remove the link, or {_ELSEWHERE}."
        )
    try:
        is_tracked = _is_tracked(root)
    except InputError as error:
        # A private folder was made on this machine, so accept it: a hook's `PATH` may lack git.
        if state.is_private():
            return
        raise UsageError(
            f"{root} may have come with the repository, and git cannot say ({error}). "
            "If it is yours, `chmod 700` it."
        ) from error
    if is_tracked:
        raise UsageError(
            f"Git tracks files in {root}, so anyone could have written them, and Trimtab does not "
            f"use them. Remove them with `git rm -r {STATE_FOLDER}` (add `--cached` if they are "
            f"your own), or {_ELSEWHERE}."
        )


def _holds_a_link(state: StateDir) -> bool:
    """Whether the state folder contains a symlink.

    Only git could add one to a private folder, so the run history in its subfolders is skipped.
    """
    return any(map(Path.is_symlink, state.root.glob("*" if state.is_private() else "**/*")))


def _is_tracked(root: Path) -> bool:
    if not (repository := find_repository(root.parent)):
        return False
    # On macOS, `.TRIMTAB` is the same folder.
    path = f":(icase,literal){repository.prefix}{root.name}"
    return bool(git(repository, "--no-literal-pathspecs", "ls-files", "--", path))
