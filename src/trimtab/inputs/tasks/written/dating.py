"""Finds when each item was written, and when its section was last edited ("tended")."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

from trimtab.core.text_files import read_text
from trimtab.inputs.git.blame import line_times
from trimtab.inputs.tasks.written.handover import Listed, dated
from trimtab.inputs.tasks.written.item import Item
from trimtab.inputs.tasks.written.source import LIST_LIFE, Source
from trimtab.inputs.workspace import Workspace


def with_times(
    source: Source, items: Sequence[Item], workspace: Workspace, end: datetime
) -> Iterator[Listed]:
    """The items, with `written` and `tended` set from `git blame`.

    An uncommitted line gets the time at which its file last changed.
    """
    repository = workspace.inventory.repository
    since = end - timedelta(LIST_LIFE.days)
    is_needed = source.edits > 1 and any(it.is_open or it.form == "next steps" for it in items)
    blamed = line_times(repository, source.path, since) if repository and is_needed else None
    lines = read_text(workspace.root / source.path).split("\n") if blamed else [""]
    times = [min((blamed or {}).get(it.strip(), source.changed), source.changed) for it in lines]
    starts = [0, *(index for index, line in enumerate(lines) if index and line.startswith("#"))]
    # Times are looked up by a line's text, so repeated lines, such as blanks, cannot date a
    # section.
    counts = Counter(lines)
    tended = [
        max((times[it] for it in range(start, end) if counts[lines[it]] == 1), default=times[start])
        for start, end in pairwise([*starts, len(lines)])
    ]
    indexes = [min(item.line, len(lines)) - 1 for item in items]
    by_age = sorted(zip(indexes, items, strict=True), key=lambda pair: times[pair[0]])
    notes = {item.list_line: times[index] for index, item in by_age if item.form == "next steps"}
    for index, item in zip(indexes, items, strict=True):
        latest = dated(source, item) or source.changed
        section = notes.get(item.list_line) or tended[bisect_right(starts, index) - 1]
        written, section = min(times[index], latest), min(section, latest)
        yield source, replace(item, written=written, tended=max(written, section))


def has_uncommitted(source: Source, items: Sequence[Item], workspace: Workspace) -> bool:
    """Whether an open item was written since the file's last commit."""
    repository, numbers = workspace.inventory.repository, [it.line for it in items if it.is_open]
    if not (repository and numbers):
        return False
    committed = line_times(repository, source.path, since=workspace.now)
    lines = read_text(workspace.root / source.path).split("\n")
    written = (line for number in numbers for line in lines[number - 1 : number])
    return bool(committed) and any(line.strip() not in (committed or {}) for line in written)
