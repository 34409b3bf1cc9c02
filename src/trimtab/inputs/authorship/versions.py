"""The versions of each file that a session began and ended with."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Edit(NamedTuple):
    """One commit's change to one file. `history.LoggedCommit` explains the fields."""

    commit: str
    path: str
    old_blob: str
    new_blob: str
    lines: int | None
    """None where the clone lacks the content."""
    moved_from: str | None


@dataclass(slots=True)
class FileVersions:
    """A file's blobs before and after a session.

    `before` and `after` hold at most one each, unless somebody else changed the file between the
    session's commits.
    """

    names: dict[str, int] = field(default_factory=dict)
    """The number of lines changed under each of the file's names. The current name is last."""
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    added_by: Edit | None = None
    original: str = ""
    """The blob that it was copied from."""
    is_readable: bool = True

    @property
    def blobs(self) -> list[str]:
        return [*self.before, *self.after, *filter(None, [self.original])]

    @property
    def path(self) -> str:
        return next(reversed(self.names))

    @property
    def lines(self) -> int:
        return sum(self.names.values())


def file_versions(edits: Iterable[Edit]) -> list[FileVersions]:
    """Combine a session's edits, oldest first, by file. Intermediate versions are dropped."""
    files: dict[str, FileVersions] = {}
    for edit in edits:
        is_moved = edit.moved_from in files and edit.path not in files
        file = files.pop(edit.moved_from or "") if is_moved else files.get(edit.path)
        files[edit.path] = file = file or FileVersions(added_by=None if edit.old_blob else edit)
        if edit.moved_from:
            file.names.setdefault(edit.moved_from, 0)
        file.names[edit.path] = file.names.pop(edit.path, 0) + (edit.lines or 0)
        file.before += filter(None, [edit.old_blob])
        file.after += filter(None, [edit.new_blob])
        file.is_readable &= edit.lines is not None
    for file in files.values():
        if not set(file.before).isdisjoint(file.after):
            before, after = Counter(file.before), Counter(file.after)
            file.before, file.after = [*(before - after).elements()], [*(after - before).elements()]
    return list(files.values())
