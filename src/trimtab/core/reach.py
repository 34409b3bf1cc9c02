"""Limits which files a workspace's settings and symbolic links can make Trimtab read.

The "reach" is the workspace, plus the paths outside it that the user has named or agreed to.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from trimtab.core.errors import InputError


class Reach(NamedTuple):
    workspace: str = os.sep
    others: Sequence[str] = ()
    """Real paths outside the workspace that the user has named or agreed to."""

    def allows(self, path: str | Path) -> bool:
        return bool(root_of(os.path.realpath(path), (self.workspace, *self.others)))

    def is_forbidden_link(self, path: str | Path) -> bool:
        """Whether `path` is in the workspace but resolves to a place that is not allowed.

        Links in the user's other folders are trusted, since the workspace does not control them.
        """
        return bool(root_of(str(path), [self.workspace])) and not self.allows(path)

    def check(self, path: str | Path) -> None:
        if self.is_forbidden_link(path):
            raise forbidden_link()

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Make `open_input` refuse forbidden links, for readers that find their own files."""
        token = enforced_reach.set(self)
        try:
            yield
        finally:
            enforced_reach.reset(token)


enforced_reach: ContextVar[Reach | None] = ContextVar("enforced_reach", default=None)


def forbidden_link() -> InputError:
    detail = "a link leads outside the workspace; `trimtab trust` can allow that"
    return InputError("not_trusted", detail)


def root_of(file: str, roots: Iterable[str]) -> str | None:
    """The innermost of `roots` that contains or equals `file`, or None."""
    holding = (root for root in roots if f"{file}/".startswith(os.path.join(root, "")))
    return max(holding, key=len, default=None)


def absolute_path(workspace: Path | str, path: str | Path) -> str:
    return os.path.normpath(os.path.join(workspace, os.path.expanduser(path)))


def after_move(path: str, before: str, after: str | Path) -> str:
    """The new `path` after the folder `before` moved to `after`. Other paths are unchanged."""
    return f"{after}{path.removeprefix(before)}" if root_of(path, [before]) else path
