"""Finds the repository, and tells whether it has moved on, without starting git."""

import os
from typing import NamedTuple


class Repository(NamedTuple):
    root: str
    prefix: str
    """The workspace's place in it, such as `agents/ada/`. Empty at the top."""
    git_dir: str
    shared_dir: str
    """Differs from `git_dir` in a linked worktree."""

    def stamp(self) -> str:
        """Changes with each commit, checkout or rewrite, and when a shallow clone is deepened."""
        head = _text(self.git_dir, "HEAD")
        branch = _text(self.shared_dir, head.removeprefix("ref: "))
        stores = (
            os.path.join(self.shared_dir, "packed-refs") if not branch else "",
            os.path.join(self.shared_dir, "shallow"),
            os.path.join(self.shared_dir, "reftable", "tables.list"),
            os.path.join(self.git_dir, "reftable", "tables.list"),
        )
        return " ".join([head, branch, *map(_last_change, stores)])

    def cut_off(self) -> list[str]:
        """The commits whose parents a shallow clone lacks."""
        return _text(self.shared_dir, "shallow").split()

    def is_partial(self) -> bool:
        packs = os.path.join(self.shared_dir, "objects", "pack")
        return os.path.isdir(packs) and any(n.endswith(".promisor") for n in os.listdir(packs))


def find_repository(folder: str) -> Repository | None:
    root = folder = os.path.realpath(folder)
    while not os.path.isfile(os.path.join(git_dir := _git_dir(root), "HEAD")):
        if root == os.path.dirname(root):
            return None
        root = os.path.dirname(root)
    prefix = os.path.join(folder, "").removeprefix(os.path.join(root, "")).replace(os.sep, "/")
    return Repository(root, prefix, git_dir, os.path.join(git_dir, _text(git_dir, "commondir")))


def _git_dir(root: str) -> str:
    """In a linked worktree or a submodule, `.git` is a file that points to it."""
    return os.path.join(root, _text(root, ".git").removeprefix("gitdir: ") or ".git")


def _text(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read().strip()


def _last_change(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"
