"""Keeps only the newest of the notes, such as "Next steps", that sessions leave for the next one.

An *entry* is one session's write-up: a whole file, or a section under a dated or numbered heading.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from trimtab.inputs.finding.lists import is_one_of_a_series
from trimtab.inputs.journals.headings import NUMBERED_SESSION
from trimtab.inputs.tasks.written.item import Item
from trimtab.inputs.tasks.written.source import Source

Listed = tuple[Source, Item]
Naming = Callable[[Source, Item], str]
_ENTRIES_READ = 2
"""How many entries to read in each folder. More than one, as the newest may list no next steps."""
_LETTERS = re.compile(r"[^\W\d_]+")
_DATE = re.compile(r"(?<!\d)(20\d\d)[-/]?([01]\d)[-/]?([0-3]\d)(?!\d)")


def latest_entries(newest_first: Iterable[Source]) -> Iterator[Source]:
    """Keep the newest `_ENTRIES_READ` entries in each folder, and all other files."""
    seen = Counter[str]()
    for source in newest_first:
        seen[_folder_of(source)] += source.is_entry
        if not source.is_entry or seen[_folder_of(source)] <= _ENTRIES_READ:
            yield source


def _folder_of(source: Source) -> str:
    """The file's folder with its digits removed, so that per-day folders count as one."""
    return re.sub(r"\d+", "", f"{source.file.parent}/")


def newest_notes(listed: Sequence[Listed]) -> list[Listed]:
    """Drop the notes that a later entry, or a later list under the same heading, has replaced."""
    listed = _newest(listed, _series_of, _entry_of)
    listed = _newest(listed, _repeated_label, lambda source, item: str(item.list_line))
    return [(source, item) for source, item in listed if item.title]


def _newest(listed: Sequence[Listed], series_of: Naming, part_of: Naming) -> list[Listed]:
    """Group the items into series and those into parts, and keep each series' newest part.

    An item for which `series_of` returns "" is always kept.
    """
    series: dict[str, dict[str, list[Listed]]] = defaultdict(lambda: defaultdict(list))
    for pair in listed:
        series[series_of(*pair)][part_of(*pair)].append(pair)
    newest = {name: max(parts.items(), key=_order)[0] for name, parts in series.items() if name}
    return [pair for pair in listed if newest.get(series_of(*pair)) in (None, part_of(*pair))]


def _series_of(source: Source, item: Item) -> str:
    if not _entry_of(source, item) or not (item.is_open or item.form == "next steps"):
        return ""
    return _folder_of(source) if _is_a_note(source, item) else source.path


def _is_a_note(source: Source, item: Item) -> bool:
    is_dated = is_one_of_a_series(source.file)
    return source.is_entry or (is_dated and item.form == "next steps")


def _repeated_label(source: Source, item: Item) -> str:
    letters = _LETTERS.findall(" ".join(item.headings).lower())
    return " ".join([source.path, *letters]) if item.form == "next steps" else ""


def dated(source: Source, item: Item) -> datetime | None:
    """The end of the day named in the entry's path or headings. Its commit may be much later."""
    with suppress(ValueError):
        if found := _DATE.findall(_entry_of(source, item)):
            year, month, day = map(int, found[-1])
            return datetime(year, month, day, tzinfo=UTC) + timedelta(days=1)
    return None


def _entry_of(source: Source, item: Item) -> str:
    """A name for the item's entry: its path and its dated or numbered headings.

    Empty if the item is not in an entry.
    """
    stamps = [it for it in item.headings if _DATE.search(it) or NUMBERED_SESSION.search(it)]
    if _is_a_note(source, item) or (stamps and (item.form == "next steps" or not source.is_list)):
        return " ".join([source.path, *stamps])
    return ""


def _order(part: tuple[str, Sequence[Listed]]) -> tuple[datetime, list[int]]:
    """A sort key for a part: when it was last written, and then the numbers in its name."""
    name, listed = part
    written = max(item.written or source.changed for source, item in listed)
    return written, [int(number) for number in re.findall(r"\d{1,18}", name)]
