"""Reads `.git` without starting git, which is slow and may not be on a hook's `PATH`."""

import glob
import os
import zlib
from typing import NamedTuple


class Repository(NamedTuple):
    root: str
    prefix: str
    """The workspace's path within the repository, such as `agents/ada/`. Empty at the root."""
    git_dir: str
    shared_dir: str
    """The git folder that all worktrees share. It differs from `git_dir` in a linked worktree."""

    def stamp(self) -> str:
        """A string that changes with any branch's commit, a checkout, or a deepened clone."""
        head = _text(self.git_dir, "HEAD")
        branches = sorted(
            f"{folder.removeprefix(self.shared_dir)}/{name} {_text(folder, name)}"
            for kind in ("heads", "remotes")
            for folder, _, names in os.walk(os.path.join(self.shared_dir, "refs", kind))
            for name in names
        )
        stores = (
            os.path.join(self.shared_dir, "packed-refs"),
            os.path.join(self.shared_dir, "shallow"),
            os.path.join(self.shared_dir, "reftable", "tables.list"),
            os.path.join(self.git_dir, "reftable", "tables.list"),
        )
        tips = zlib.crc32(os.fsencode(" ".join(branches)))
        return " ".join([head, f"{tips:x}", *map(_last_change, stores)])

    def cut_off(self) -> list[str]:
        """The commits whose parents a shallow clone lacks."""
        return _text(self.shared_dir, "shallow").split()

    def main_checkout(self) -> str | None:
        """The main checkout's folder if this is a linked worktree, or else None."""
        return os.path.dirname(self.shared_dir) if self.git_dir != self.shared_dir else None

    def in_other_checkouts(self) -> list[str]:
        """The workspace's folder in the main checkout and in each linked worktree."""
        records = sorted(glob.glob(os.path.join(glob.escape(self.shared_dir), "worktrees", "*")))
        links = (_target(record, name) for record in records if (name := _text(record, "gitdir")))
        roots = filter(None, [self.main_checkout(), *map(os.path.dirname, links)])
        return [_target(root, self.prefix) for root in roots if root != self.root]

    def is_partial(self) -> bool:
        packs = os.path.join(self.shared_dir, "objects", "pack")
        return os.path.isdir(packs) and any(n.endswith(".promisor") for n in os.listdir(packs))


def find_repository(folder: str | os.PathLike[str]) -> Repository | None:
    root = folder = os.path.realpath(folder)
    while not os.path.isfile(os.path.join(git_dir := _git_dir(root), "HEAD")):
        if root == os.path.dirname(root):
            return None
        root = os.path.dirname(root)
    prefix = os.path.join(folder, "").removeprefix(os.path.join(root, "")).replace(os.sep, "/")
    return Repository(root, prefix, git_dir, _target(git_dir, _text(git_dir, "commondir")))


def _git_dir(root: str) -> str:
    """The path of the git folder. In a linked worktree or submodule, `.git` is a file naming it."""
    return _target(root, _text(root, ".git").removeprefix("gitdir: ") or ".git")


def _target(folder: str, path: str) -> str:
    """Resolve a path from one of git's files. A relative path starts at `folder`."""
    return os.path.realpath(os.path.join(folder, path))


def _text(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read().strip())
    except OSError:  # Git may remove a branch's file at any moment.
        return ""


def _last_change(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"
