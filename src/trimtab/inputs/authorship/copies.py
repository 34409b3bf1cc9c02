"""Finds the file that a new one was most likely copied from.

Git's `--find-copies-harder` compares each new file with the whole tree, which takes minutes over a
long history. Here a file is indexed by its *sketch*, the hashes of a few of its opening lines, and
is read again only when enough of it has changed.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple
from zlib import crc32

from trimtab.core.limits import MAX_COMPARED_FILE_BYTES
from trimtab.core.repository import Repository
from trimtab.inputs.bookkeeping import material_of
from trimtab.inputs.git.content import blob_sizes, read_blobs

SKETCH_LINES, SKETCH_BYTES = 12, 8000
OPENING_LINES = 200
"""Roughly how many lines fit in `SKETCH_BYTES`."""
BOILERPLATE_FROM = 50
"""A line that this many files share is boilerplate, and is ignored in matching."""


class Version(NamedTuple):
    commit: str
    path: str
    blob: str
    """The id of the file's content. Empty if the file was deleted, or if the clone lacks it."""
    is_merged: bool
    """Only merged versions can be originals, so that no file is a copy of its draft on a branch."""
    lines_added: int
    lines_deleted: int


class _File(NamedTuple):
    blob: str = ""
    indexed: str = ""
    """The blob whose sketch is in the index, which may be an earlier version of the file."""
    length: int = 0
    changed_lines: int = 0
    """The number of lines changed since the `indexed` version."""

    def after(self, edit: Version) -> "_File":
        length = self.length + edit.lines_added - edit.lines_deleted
        changed = self.changed_lines + edit.lines_added + edit.lines_deleted
        if edit.blob and self.indexed and 0 < 2 * changed < min(length, OPENING_LINES):
            return _File(edit.blob, self.indexed, length, changed)
        return _File(edit.blob, edit.blob, length)


class _Step(NamedTuple):
    changed: dict[str, _File]
    """By path, the files of the new file's material changed since that material's last step."""
    new: Version
    is_exact: bool
    """Whether a file at another path, of any material, has had exactly this content."""


def originals(
    repository: Repository, history: Iterable[Version], new: Collection[tuple[str, str]]
) -> dict[tuple[str, str], str]:
    """The likely original blob of each (commit, path) in `new`. `history` is oldest first."""
    steps = list(_steps(history, new)) if new else []
    indexed = (file.indexed for step in steps for file in step.changed.values())
    blobs = dict.fromkeys(filter(None, [*indexed, *(step.new.blob for step in steps)]))
    sketches = _sketches(repository, blobs)
    current: defaultdict[str, _File] = defaultdict(_File)
    index: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
    found = {}
    for changed, file, is_exact in steps:
        kind = material_of(file.path)
        for path, latest in changed.items():
            for line in sketches.get(current[path].indexed, ()):
                index[kind, line].discard(path)
            current[path] = latest
            for line in sketches.get(latest.indexed, ()):
                index[kind, line].add(path)
        sharers = [index[kind, line] for line in sketches.get(file.blob, ())]
        if is_exact:
            found[file.commit, file.path] = file.blob
        elif likeliest := _likeliest(sharers, file.path):
            found[file.commit, file.path] = current[likeliest].blob
    return found


def _steps(history: Iterable[Version], new: Collection[tuple[str, str]]) -> Iterator[_Step]:
    """Yield a step for each new file. Versions replaced between two steps are skipped, unread."""
    files: defaultdict[str, _File] = defaultdict(_File)
    changed: defaultdict[str, dict[str, _File]] = defaultdict(dict)
    first_paths: dict[str, str] = {}
    for _, same_commit in groupby(history, attrgetter("commit")):
        versions = list(same_commit)
        for file in versions:
            if (file.commit, file.path) in new:
                is_exact = bool(file.blob) and first_paths.get(file.blob, file.path) != file.path
                yield _Step(changed.pop(material_of(file.path), {}), file, is_exact)
        for file in filter(attrgetter("is_merged"), versions):
            files[file.path] = files[file.path].after(file)
            changed[material_of(file.path)][file.path] = files[file.path]
            first_paths.setdefault(file.blob, file.path)


def _sketches(repository: Repository, blobs: Collection[str]) -> dict[str, list[int]]:
    sizes = blob_sizes(repository, blobs).items()
    small = [{blob: size} for blob, size in sizes if size <= MAX_COMPARED_FILE_BYTES]
    return {
        blob: _sketch(text)
        for texts in read_blobs(repository, small)
        for blob, text in texts.items()
    }


def _sketch(text: bytes) -> list[int]:
    """The lowest hashes of the text's opening lines. Similar files share most of them."""
    lines = text[:SKETCH_BYTES].translate(None, b" \t").split()
    return sorted(set(map(crc32, lines)))[:SKETCH_LINES]


def _likeliest(sharers: Sequence[set[str]], own: str) -> str | None:
    votes = Counter(path for paths in sharers if len(paths) < BOILERPLATE_FROM for path in paths)
    del votes[own]
    best = max(votes, key=lambda path: (votes[path], path), default=None)
    return best if best and 4 * votes[best] >= len(sharers) else None
