"""Of the notes that sessions leave for the next one, only the newest still hold."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath

from trimtab.inputs.journals.headings import NUMBERED_SESSION
from trimtab.inputs.tasks.written.item import Item
from trimtab.inputs.tasks.written.upkeep import Source

Listed = tuple[Source, Item]
_DATE = re.compile(r"(?<!\d)(20\d\d)[-/]?([01]\d)[-/]?([0-3]\d)(?!\d)")


def newest_notes(listed: Sequence[Listed]) -> list[Listed]:
    """Drop the items of each entry that a later one, in the same file or folder, has replaced."""
    series: dict[str, dict[str, list[Listed]]] = defaultdict(lambda: defaultdict(list))
    for source, item in listed:
        if entry := _entry_of(source, item):
            folder = re.sub(r"\d+", "", str(PurePosixPath(source.path).parent))
            series[folder if source.is_entry else source.path][entry].append((source, item))
    newest = {
        max(entries, key=lambda entry: _order(entry, entries[entry])) for entries in series.values()
    }
    return [pair for pair in listed if _entry_of(*pair) in {*newest, ""}]


def dated(source: Source, item: Item) -> datetime | None:
    """The end of the day that its entry is dated, which git may have learned of much later."""
    with suppress(ValueError):
        if found := _DATE.findall(_entry_of(source, item)):
            year, month, day = map(int, found[-1])
            return datetime(year, month, day, tzinfo=UTC) + timedelta(days=1)
    return None


def _entry_of(source: Source, item: Item) -> str:
    """Its file and its dated or numbered headings. Empty if it is not one session's note."""
    stamps = [it for it in item.headings if _DATE.search(it) or NUMBERED_SESSION.search(it)]
    if source.is_entry or item.form == "next steps" or (stamps and not source.is_list):
        return " ".join([source.path, *stamps])
    return ""


def _order(entry: str, items: Sequence[Listed]) -> tuple[float, list[int], int]:
    """By git's time, then by the numbers in its name, and then by its place in the file."""
    written = max((item.written or source.changed) for source, item in items)
    return written.timestamp(), [int(it) for it in re.findall(r"\d{1,18}", entry)], items[0][1].line
