"""A clone can bring a `.trimtab` of its own, with false ratings or links to the user's files."""

import os
from contextlib import suppress
from pathlib import Path

from trimtab.core.errors import InputError, UsageError
from trimtab.core.repository import find_repository
from trimtab.inputs.git.command import git
from trimtab.state import STATE_FOLDER, StateDir

_ELSEWHERE = "keep the state elsewhere with --state-dir"


def open_state(state: StateDir) -> None:
    """Call before reading any of it. It refuses a clone's, and restores what `git clean` took."""
    is_there = os.path.lexists(state.root)
    if is_there and state.root.name != STATE_FOLDER:
        return  # The user named it, and it may hold other files.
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
        if state.is_private():  # It was made here, and a hook's `PATH` may hold no git.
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
    """Only git can add to a private folder, so the history of runs in it need not be searched."""
    return any(map(Path.is_symlink, state.root.glob("*" if state.is_private() else "**/*")))


def _is_tracked(root: Path) -> bool:
    if not (repository := find_repository(root.parent)):
        return False
    # On macOS, `.TRIMTAB` is the same folder.
    path = f":(icase,literal){repository.prefix}{root.name}"
    return bool(git(repository, "--no-literal-pathspecs", "ls-files", "--", path))
