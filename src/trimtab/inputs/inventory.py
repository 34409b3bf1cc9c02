"""Finds the input files, and tells cheaply whether any has changed.

A run with nothing to do gets no further than this module, so it imports nothing slow.
"""

import errno
import glob
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from trimtab.core.errors import Skipped
from trimtab.core.reach import Reach, forbidden_link, root_of
from trimtab.core.repository import Repository, find_repository
from trimtab.core.text import printable
from trimtab.core.versions import digest
from trimtab.inputs.transcripts.locations import companions, is_candidate

NEVER_ENTERED = frozenset({".git", ".trimtab", ".venv", "node_modules", "__pycache__"})
LIST_SUFFIXES = (".md", ".markdown", ".txt", ".json", ".jsonl", ".ndjson", ".yaml", ".yml")
_SYSTEM_ERRORS = frozenset(map(os.strerror, errno.errorcode))
_ARCHIVE = "-archive-"


class Sources(NamedTuple):
    """Absolute paths of everything that a run reads. None needs to exist."""

    journals: list[str]
    records: list[str]
    transcripts: list[str]
    discovered: list[str]
    tasks: list[str]
    controls: list[str]
    """Settings, labels and the other single files that change a run's result."""
    state_dir: str
    named: Sequence[str] = ()
    """Transcripts in the workspace that only a record points to."""
    in_git: str | None = None
    """The folder whose git history is read."""
    journal_patterns: Sequence[str] = ()
    """Globs such as `memory/20*`. In a journal folder that has one, only the matches are read."""
    hooked: Sequence[str] = ()
    """Transcripts that a hook reported, and the folders of their sub-agents' transcripts."""
    reach: Reach = Reach()

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Sources":
        stored = cls(*fields)
        return stored._replace(reach=Reach(*stored.reach))


class FileList(NamedTuple):
    stamps: dict[str, str]
    """Each file's stamp, by path. A stamp is a string that changes whenever the file does."""
    skipped: list[Skipped]


class Inventory:
    """The lists of input files. Each kind is listed once, when it is first asked for."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources

    @cached_property
    def journals(self) -> FileList:
        patterns = self.sources.journal_patterns
        narrowed = set(map(os.path.dirname, patterns))
        whole = [root for root in self.sources.journals if root not in narrowed]
        return self._list(
            [*whole, *(path for it in patterns for path in _matches(it))], _is_markdown
        )

    @cached_property
    def records(self) -> FileList:
        roots = self.sources.records
        archives = (glob.glob(f"{glob.escape(_archive_prefix(root))}*.jsonl") for root in roots)
        files = [*roots, *sorted(path for found in archives for path in found)]
        return self._list(files, lambda path: path.lower().endswith(".jsonl"))

    @cached_property
    def transcripts(self) -> FileList:
        sources = self.sources
        roots = [*sources.transcripts, *sources.discovered, *sources.named, *sources.hooked]
        listing = self._list(roots, is_candidate)
        for path in self.records.stamps:
            listing.stamps.pop(path, None)
        for path in listing.stamps:
            for companion in self._list(companions(path), bool).stamps.values():
                listing.stamps[path] += f"+{companion}"
        return listing

    @cached_property
    def others(self) -> FileList:
        roots = self.sources.tasks + self.sources.controls
        return self._list(roots, lambda path: path.lower().endswith(LIST_SUFFIXES))

    @cached_property
    def repository(self) -> Repository | None:
        return find_repository(self.sources.in_git) if self.sources.in_git else None

    @cached_property
    def head(self) -> str:
        return self.repository.stamp() if self.repository else ""

    def asks_for_records(self, file: str) -> bool:
        roots = self.sources.records
        return bool(root_of(file, roots)) or file.startswith(tuple(map(_archive_prefix, roots)))

    def include_named(self, transcripts: Sequence[str]) -> None:
        if list(transcripts) != list(self.sources.named):
            self.sources = self.sources._replace(named=transcripts)
            vars(self).pop("transcripts", None)

    def digests(self) -> Iterator[str]:
        """A digest of each kind of input, quickest first, so a check for changes can stop early."""
        yield digest(self.head)
        for kind in ("others", "records", "transcripts", "journals"):
            yield digest(_listing_text(getattr(self, kind)))

    def _list(self, roots: Iterable[str], wanted: Callable[[str], bool]) -> FileList:
        listing = FileList({}, [])
        visited, reach = {self.sources.state_dir}, self.sources.reach
        for root in filter(os.path.lexists, roots):
            if reach.is_forbidden_link(root):
                _refuse(root, listing)
            elif os.path.isdir(root):
                _walk(root, wanted, listing, visited, reach)
            else:
                _note(root, listing)
        return listing


def is_pattern(path: str) -> bool:
    return glob.has_magic(os.path.basename(path)) and not os.path.lexists(path)


def stamp_of(path: str) -> str:
    try:
        return _stamp(os.stat(path))
    except OSError:
        return ""


def is_failed_read(detail: str | None) -> bool:
    """Whether an error came from the OS, such as "Permission denied", and not from the content."""
    return detail in _SYSTEM_ERRORS


def can_be_read(file: str) -> bool:
    if not os.path.isfile(file):
        return False
    try:
        with open(file, "rb") as opened:
            opened.read(1)
    except OSError:
        return False
    return True


def _archive_prefix(records: str) -> str:
    """The path prefix of a records file's archives.

    gptme-sessions moves old rows to `session-records-archive-YYYY-MM.jsonl`.
    """
    return os.path.splitext(records)[0] + _ARCHIVE


def _matches(pattern: str) -> list[str]:
    """The paths that match a glob. One that ends in `*` matches only Markdown files and folders."""
    folder, name = os.path.split(pattern)
    paths = (os.path.join(folder, match) for match in sorted(glob.glob(name, root_dir=folder)))
    return [it for it in paths if not name.endswith("*") or _is_markdown(it) or os.path.isdir(it)]


def _walk(
    root: str, wanted: Callable[[str], bool], listing: FileList, visited: set[str], reach: Reach
) -> None:
    folders, links = [root], list[str]()
    # Links are followed last, so that a folder reachable both ways is listed by its real name.
    while folders or links:
        folder = folders.pop() if folders else links.pop(links.index(min(links)))
        real = os.path.realpath(folder)
        if real in visited or _is_gptme_project(folder):
            continue
        visited.add(real)
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        if entry.name not in NEVER_ENTERED:
                            folders.append(entry.path)
                    elif not entry.is_symlink():
                        # Skip macOS's `._` metadata files.
                        if wanted(entry.path) and not entry.name.startswith("._"):
                            _note(entry.path, listing)
                    elif not _leads_to_more(entry.path, root, real, wanted):
                        continue
                    elif reach.is_forbidden_link(os.path.join(real, entry.name)):
                        _refuse(entry.path, listing)
                    elif os.path.isdir(entry.path):
                        links.append(entry.path)
                    else:
                        _note(entry.path, listing)
        except OSError as error:
            _skip(folder, error.strerror or str(error), listing)


def _is_gptme_project(folder: str) -> bool:
    """Whether this is the link to the whole project that gptme keeps beside each log."""
    parent, name = os.path.split(folder)
    return name == "workspace" and os.path.exists(os.path.join(parent, "conversation.jsonl"))


def _leads_to_more(link: str, root: str, folder: str, wanted: Callable[[str], bool]) -> bool:
    """Whether a symbolic link is worth following.

    A link to a parent folder is a loop, and one such as `latest.md` points to a file that is listed
    anyway.
    """
    target = os.path.realpath(link)
    if os.path.isdir(target):
        return not root_of(folder, [target])
    is_listed = root_of(target, [os.path.realpath(root)]) and os.path.isfile(target)
    return wanted(link) and not (is_listed and wanted(target))


def _note(path: str, listing: FileList) -> None:
    try:
        status = os.stat(path)
    except OSError as error:
        return _skip(path, error.strerror or str(error), listing)
    if not stat.S_ISREG(status.st_mode):
        return _skip(path, "not a regular file", listing)
    if not path.isascii() and any("\ud800" <= char <= "\udfff" for char in path):
        return _skip(path, "its name is not valid UTF-8; rename it", listing)
    listing.stamps[path] = _stamp(status)
    return None


def _stamp(status: os.stat_result) -> str:
    # The change time shows a rewrite that kept the size and restored the modification time.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _skip(path: str, detail: str, listing: FileList) -> None:
    listing.skipped.append(Skipped(printable(path), None, "unreadable", detail))


def _refuse(link: str, listing: FileList) -> None:
    listing.skipped.append(forbidden_link().skipped(printable(link)))


def _is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def _listing_text(listing: FileList) -> str:
    return "\n".join([*listing.stamps, *listing.stamps.values(), *map(str, listing.skipped)])
