"""Collects candidates for the name of a journal's agent from its header, path and headings."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from trimtab.inputs.agent_names import DECLARED, declared_names, is_a_name, without_run_id
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.journals.pages import is_a_page

_HOLDS_AGENTS = re.compile(r"(?i)\.?(?:agents|personas|workers|roles)")
_DATE = re.compile(
    r"\d{4}[-_.]?\d\d[-_.]?\d\d(?:[Tt_ -]?\d\d[-_:.]?\d\d(?:[-_:.]?\d\d)?Z?)?"
    r"(?: [A-Z]{2,3}T\b| UTC)?"
)
_CLOCK = re.compile(r"\d\d?:\d\d(?::\d\d)?(?: ?(?:[A-Z]{1,4}|[ap]m)\b)?")
_BREAK = re.compile(r"__|--|[:(),（：|\[\]—–]| - ")


def agent_hints(entry: Entry, path: str) -> list[str]:
    """The candidate names, most reliable first. `names.sql` chooses among them.

    Each is a place (where the name was found, such as `file` or `heading`), a tab and the name. If
    a place gives no name, the name is empty, which sets the entry apart from those that have one
    there.
    """
    file = PurePosixPath(path)
    hints = [(DECLARED, name) for name in declared_names(entry.agent)]
    if entry.anchor or not is_a_page(file):
        hints.append(("file", _first_name(_DATE.sub("__", file.stem))))
    hints += _in_folders(file.parent.parts)
    if entry.anchor and (_CLOCK.search(entry.title) or entry.title.startswith("[")):
        own, above = (_CLOCK.sub("__", _DATE.sub("__", it)) for it in (entry.title, entry.under))
        hints += [("heading", _first_name(own)), ("heading above", _first_name(above))]
    return [f"{place}\t{name}" for place, name in hints]


def _in_folders(folders: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Yields (place, name) for each folder that could be an agent's name, deepest first.

    The place is a pattern such as `team/*/journal`, so that only folders in similar paths are
    compared. A name directly under a folder such as `agents` counts as declared, unless it is the
    last folder.
    """
    names = [without_run_id(folder) for folder in folders]
    for depth, folder in reversed(list(enumerate(folders))):
        if is_a_name(folder):
            place = "/".join([*names[:depth], "*", *names[depth + 1 : depth + 2]])
            is_declared = depth and _HOLDS_AGENTS.fullmatch(folders[depth - 1])
            yield DECLARED if is_declared and depth + 1 < len(folders) else place, folder


def _first_name(text: str) -> str:
    parts = (without_run_id(part.strip(" _-")) for part in _BREAK.split(text))
    first = next(filter(None, parts), "")
    return first if is_a_name(first) else ""
