"""Lists the candidates for a journal: a series of files or folders, or one file of many entries."""

import glob
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath
from statistics import median_low
from typing import NamedTuple, TypeVar

from trimtab.core.limits import MAX_LOGS_SEARCHED, MIB
from trimtab.inputs.finding.tree import Tree
from trimtab.inputs.finding.words import hint_of
from trimtab.inputs.front_matter import split_front_matter
from trimtab.inputs.journals.markdown import Block, read_blocks
from trimtab.inputs.journals.moments import PartialTime, read_header, read_path
from trimtab.inputs.journals.pages import is_a_page
from trimtab.inputs.journals.splitting import counts_sessions, names_a_session, split_sessions

SAMPLE = 8
_ENTRY_BYTES = 4000
_LOG_BYTES = 32_000
_WHOLE_LOG_BYTES = 2 * MIB
_HEADER_LINES = 8
_CROWDED = 40
"""In a subfolder with more pages than this, only files named as journals are tried as logs."""
_SHALLOW = 2
_FEWEST_FOLDERS = 3
_FEWEST_TITLED = 5
_NEARLY_ALL = 0.85
_TEXT = (".md", ".markdown", ".txt")
_FRONT_PAGE = re.compile(r"(?i)[_.]?(?:readme|index|(?:[a-z]+[-_.])?template)\.\w+")
_YEAR = re.compile(r"20\d\d")
_DATE_FOLDERS = re.compile(r"(?:^|/)(20\d\d(?:[\d_.TZW年月日/-])*)$")
_ONLY_A_DATE = re.compile(r"\d[\d\W_年月日]+")
_BEFORE_DIGITS = re.compile(r"(\D*)\d")
_ANY_NUMBER = "[0-9]*"
_HEADING = re.compile(r"^(?:#{1,4} |={2,} ?|(?:[|*-] )?(?=20\d\d-))(.*\d.*)", re.MULTILINE)

T = TypeVar("T")


class Sample(NamedTuple):
    """One entry of a candidate, or the start of that entry."""

    label: str
    """Its file's name, or its heading in a log."""
    title: str
    text: str
    when: PartialTime


@dataclass(frozen=True)
class DatedFiles:
    path: str
    files: Sequence[PurePosixPath]
    names: Sequence[str]
    """The names that describe it, such as its file's and its folders', the most specific first."""
    times: Sequence[PartialTime]
    """Each entry's date and time, as far as its path or heading gives them."""
    samples: Sequence[Sample]
    is_log: bool = False
    pages: frozenset[str] = frozenset()
    """If each entry is a folder, the page names that they share. `files` has one per folder."""

    @property
    def entries(self) -> int:
        """The estimated number of entries. One day's file may hold many."""
        if self.is_log:
            return len(self.times)
        headings = (_HEADING.findall(sample.text) for sample in self.samples)
        in_each = median_low(sum(map(names_a_session, found)) for found in headings)
        return len(self.files) * max(in_each, 1)


def series_in(tree: Tree) -> Iterator[DatedFiles]:
    homes: defaultdict[PurePosixPath, list[PurePosixPath]] = defaultdict(list)
    for folder, names in tree.files.items():
        pages = [name for name in names if _is_text(name) and not _FRONT_PAGE.fullmatch(name)]
        is_an_entry = len(pages) == 1 and pages[0].endswith(".md") and _YEAR.match(folder.name)
        undated = _DATE_FOLDERS.sub("", str(folder.parent if is_an_entry else folder))
        homes[PurePosixPath(undated)] += (folder / name for name in pages)
    parents = {parent for home, files in homes.items() if files for parent in home.parents}
    for home, files in homes.items():
        if read_header([home.name]).day:
            continue  # A folder named by a date holds one occasion's documents, not a series.
        for path, members in _families(tree, home, files, stands_alone=home not in parents):
            names = [home.name, _shared_words(members), *reversed(home.parent.parts)]
            hint = hint_of(names)
            is_named = hint == "journal" or (hint != "other" and _is_named_as_entries(members))
            if is_named or _is_titled_as_entries(tree, members):
                samples = [_sample(tree, file) for file in spread(members)]
                yield DatedFiles(
                    path, members, names, [read_path(str(f)) for f in members], samples
                )


def folders_in(tree: Tree) -> Iterator[DatedFiles]:
    """Candidates whose entries are sibling folders with the same pages, as in `run-7/result.md`."""
    homes: defaultdict[PurePosixPath, list[PurePosixPath]] = defaultdict(list)
    for folder, names in tree.files.items():
        pages = (folder / name for name in names if name.lower().endswith(".md"))
        homes[folder.parent] += (
            filter(is_a_page, pages) if any(map(str.isdigit, folder.name)) else ()
        )
    for home, files in homes.items():
        uses = Counter(file.name for file in files)
        folders = {file.parent for file in files}
        shared = [
            name for name, n in uses.most_common() if n >= max(len(folders) / 2, _FEWEST_FOLDERS)
        ]
        if home.parts and shared:
            fullest = max(
                shared, key=lambda name: (hint_of([name]) == "journal", not hint_of([name]))
            )
            members = [file for file in files if file.name == fullest]
            names = [name for name in shared if hint_of([name]) == "journal"]
            samples = [
                _sample(tree, file)._replace(label=file.parent.name) for file in spread(members)
            ]
            times = [read_path(str(file)) for file in members]
            names += reversed(home.parts)
            yield DatedFiles(str(home), members, names, times, samples, pages=frozenset(shared))


def _is_titled_as_entries(tree: Tree, files: Sequence[PurePosixPath]) -> bool:
    """Whether the files' titles call them a journal and give a date or a session number."""
    samples = (_sample(tree, file) for file in spread(files, 3))
    is_a_series = len(files) >= _FEWEST_TITLED and files[0].suffix != ".txt"
    return is_a_series and all(map(is_titled_as_an_entry, samples))


def is_titled_as_an_entry(sample: Sample) -> bool:
    is_placed = sample.when.day or counts_sessions(sample.title)
    return bool(is_placed) and hint_of([re.split(r": | [-—–] ", sample.title)[0]]) == "journal"


def _is_named_as_entries(files: Sequence[PurePosixPath]) -> bool:
    """Whether most of the files' names give a date or a session number.

    `.txt` files never qualify: they are more often a program's output than a journal.
    """
    named = [read_path(str(file)).day or counts_sessions(file.stem) for file in spread(files)]
    return files[0].suffix != ".txt" and 2 * sum(map(bool, named)) > len(named)


def _families(
    tree: Tree, home: PurePosixPath, files: list[PurePosixPath], stands_alone: bool
) -> Iterator[tuple[str, list[PurePosixPath]]]:
    """Yield (path or glob, files): the whole folder if it holds only entries, or else each set of
    similarly named files."""
    families: defaultdict[str, list[PurePosixPath]] = defaultdict(list)
    for file in files:
        if start := _BEFORE_DIGITS.match(file.parts[len(home.parts)]):
            ending = ".txt" if file.suffix == ".txt" and file.parent == home else ""
            if ending or file.suffix != ".txt":
                families[f"{glob.escape(start[1])}{_ANY_NUMBER}{ending}"].append(file)
    pages = [file for file in files if file.suffix != ".txt"]
    if home.parts and pages and _are_all_entries(tree, home, pages, families):
        yield (str(home) if stands_alone else f"{home}/*.md"), pages
        return
    for pattern, members in families.items():
        if len(members) > 1 or read_path(str(members[0])).day:
            yield str(home / pattern), members


def _are_all_entries(
    tree: Tree,
    home: PurePosixPath,
    pages: list[PurePosixPath],
    families: dict[str, list[PurePosixPath]],
) -> bool:
    pattern = max(families, key=lambda name: len(families[name]), default="")
    family = set(families.get(pattern, ()))
    if not (strays := [page for page in pages if page not in family]):
        return len(pages) > 1 or bool(read_path(str(pages[0])).day)
    # Among names like `2026-03-04.md` or `session-12.md`, a differently named file is no entry.
    if is_daily([page.stem for page in families.get(_ANY_NUMBER, ())]) or (
        pattern != _ANY_NUMBER and len(family) > max(len(strays), 1)
    ):
        return False
    is_named = hint_of([home.name]) == "journal" or _is_named_as_entries(pages)
    if len(pages) == 1 or not (is_named or _is_titled_as_entries(tree, pages)):
        return False
    samples = [_sample(tree, file) for file in spread(strays)]
    entries = sum(bool(it.when.day) or names_a_session(it.title) for it in samples)
    return entries >= _NEARLY_ALL * len(samples)


def is_daily(labels: Sequence[str]) -> bool:
    """Whether most of the labels are a date and nothing else."""
    return 2 * sum(bool(_ONLY_A_DATE.fullmatch(label)) for label in labels) > len(labels)


def _shared_words(files: Sequence[PurePosixPath]) -> str:
    stems = [file.stem.lower() for file in spread(files, 5 * SAMPLE)]
    words = Counter(w for stem in stems for w in dict.fromkeys(re.findall(r"[^\W\d_]+", stem)))
    return " ".join(word for word, count in words.items() if count > max(len(stems) / 2, 1))


def _sample(tree: Tree, file: PurePosixPath) -> Sample:
    text = tree.opening(file, _ENTRY_BYTES)
    front_matter, body = split_front_matter(text)
    header = [line for line in body.splitlines() if line.strip()][:_HEADER_LINES]
    when = read_path(str(file))
    if not when.day:
        when = read_header([*front_matter.splitlines(), *header])._replace(clock=None)
    return Sample(file.stem, "".join(header[:1]).strip("#= "), text, when)


def logs_in(tree: Tree) -> Iterator[DatedFiles]:
    for file in islice(_possible_logs(tree), MAX_LOGS_SEARCHED):
        text = tree.opening(file, _LOG_BYTES)
        is_named = hint_of([file.stem]) == "journal"
        if not is_named and sum(map(names_a_session, _HEADING.findall(text))) < 2:
            continue
        blocks = read_blocks(split_front_matter(text)[1])
        pieces = split_sessions(blocks)
        if len(pieces) == 1 and not (is_named and _is_one_entry(file, pieces[0].title, text)):
            continue
        times = [read_header([it.title, *(b.text for b in it.blocks[:2])]) for it in pieces]
        samples = [
            Sample(it.title, it.title, "\n".join(map(_as_line, it.blocks)), when)
            for it, when in spread(list(zip(pieces, times, strict=True)))
        ]
        # The log may go on past the part that was read, so read more of it for its dates.
        if len(text) > _LOG_BYTES / 4 and len(pieces) > 1:
            headings = filter(
                names_a_session, _HEADING.findall(tree.opening(file, _WHOLE_LOG_BYTES))
            )
            times = max(times, [read_header([heading]) for heading in headings], key=len)
        title = next((block.text for block in blocks[:1] if block.text != pieces[0].title), "")
        names = [file.stem, title[:80], *reversed(file.parent.parts)]
        yield DatedFiles(str(file), [file], names, times, samples, is_log=True)


def _as_line(block: Block) -> str:
    return f"## {block.text}" if block.kind == "heading" else block.text


def _is_one_entry(file: PurePosixPath, title: str, text: str) -> bool:
    """Whether an unsplit file is a log's first entry, or a `.txt` note that each run overwrites."""
    header = [line for line in text.splitlines() if line][:_HEADER_LINES]
    return names_a_session(title) or (file.suffix == ".txt" and bool(read_header(header).day))


def _possible_logs(tree: Tree) -> Iterator[PurePosixPath]:
    for folder, names in tree.files.items():
        pages = [name for name in names if _is_text(name)]
        is_near = len(folder.parts) <= _SHALLOW and (len(pages) <= _CROWDED or not folder.parts)
        for name in pages:
            hint = hint_of([name])
            is_one_of_many = any(map(str.isdigit, name)) and len(pages) > 1
            if (hint == "journal" or (is_near and not hint)) and not is_one_of_many:
                yield folder / name


def _is_text(name: str) -> bool:
    return name.lower().endswith(_TEXT) and not name.startswith("._")


def spread(items: Sequence[T], most: int = SAMPLE) -> Sequence[T]:
    """Up to `most` evenly spaced items, including the first and the last."""
    if len(items) <= most:
        return items
    return [items[step * (len(items) - 1) // (most - 1)] for step in range(most)]
