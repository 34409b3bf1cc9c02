"""Validates the owner's labels and ratings, and works out which session and category they mean."""

import difflib
import os
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from trimtab.core.csv_files import read_csv
from trimtab.core.errors import InputError, Skipped
from trimtab.core.taxonomy import CATEGORIES, UNKNOWN, slugify
from trimtab.core.text import one_line
from trimtab.grading.categories.labels import journal_name
from trimtab.inputs.journals.parse import read_journal
from trimtab.settings import Settings
from trimtab.state import StateDir

_SHORTEST_PART = 4


class Corrections:
    def __init__(self, workspace: Path, state: StateDir, settings: Settings) -> None:
        self._workspace, self._state, self._settings = workspace, state, settings

    def category(self, name: str, *, allow_new: bool = False) -> str:
        """The category that `name` means. A new name is accepted unless it looks like a typo."""
        categories = self._settings.categories
        category = categories.canonical(name)
        if category is None:
            if slugify(name) == UNKNOWN:
                return UNKNOWN
            raise InputError("bad_label", "no category is given")
        configured = (
            *categories.lanes,
            *categories.aliases.values(),
            *self._settings.classifier.rules,
        )
        known = {*CATEGORIES, *(categories.canonical(lane) or UNKNOWN for lane in configured)}
        if allow_new or category in known or category in self._sessions.categories:
            return category
        choices = sorted(known | self._sessions.categories)
        if close := difflib.get_close_matches(category, choices, n=1, cutoff=0.75):
            advice = f"did you mean `{close[0]}`? If it is a category of your own, add --new"
            raise InputError("bad_label", f"unknown category `{category}`; {advice}")
        return category

    def target(self, name: str, folders: Iterable[Path]) -> str:
        """The stable name of the one session meant by `name`: an id, part of one, or a path."""
        path, _, anchor = name.rpartition("#")
        # Windows writes backslashes, and macOS decomposes accented letters.
        forms = (name, name.replace("\\", "/"), normalize("NFC", name), normalize("NFD", name))
        spellings = [*((form, "") for form in dict.fromkeys(forms)), (path, anchor)]
        for folder, (path, anchor) in product(folders, spellings):
            if os.path.isfile(file := os.path.abspath(folder / path)):
                return self._in_file(file, anchor)
        if name in self._sessions.ids:
            return name
        part = name.removeprefix("…")  # `trimtab sessions` shortens long ids with "…".
        holding = sorted(id for id in self._sessions.ids if part in id)
        found = [id for id in holding if id.startswith(name)] or holding
        if len(found) == 1 and len(part) >= _SHORTEST_PART:
            return found[0]
        shown = one_line(name)
        if len(found) > 1:
            raise InputError("bad_label", f"`{shown}` could be {_some(found)}")
        hint = "" if self._state.snapshot.exists() else " (ids are known only after `trimtab run`)"
        raise InputError("bad_label", f"no file or session is called `{shown}`{hint}")

    def _in_file(self, file: str, anchor: str) -> str:
        path = journal_name(file, self._workspace)
        is_markdown = file.lower().endswith((".md", ".markdown"))
        # A text file is a transcript, unless a run has read it as a journal.
        if not (
            is_markdown or anchor or any(id.startswith(f"{path}#") for id in self._sessions.ids)
        ):
            return file
        try:
            anchors = [entry.anchor for entry in read_journal(Path(file), path)]
        except InputError as error:
            raise InputError("bad_label", f"{path}: {error}") from error
        if anchors == [""] and not anchor:
            return path
        found = [anchor] if anchor in anchors else [a for a in anchors if a.startswith(anchor)]
        if len(found) == 1:
            return f"{path}#{found[0]}"
        choices = _some([f"{path}#{name}".rstrip("#") for name in found or anchors])
        raise InputError("bad_label", f"name one session of {path}: {choices}")

    @cached_property
    def _sessions(self) -> "_Known":
        if not self._state.snapshot.exists():
            return _Known(set(), set())
        from trimtab.storage.snapshot import open_snapshot  # DuckDB is slow to import.

        with open_snapshot(self._state.snapshot) as connection:
            rows = connection.execute("SELECT id, category FROM sessions").fetchall()
        return _Known({id for id, _ in rows}, {category for _, category in rows})

    def from_csv(
        self, file: Path, column: str, read: Callable[[str], str]
    ) -> tuple[dict[str, str], list[Skipped]]:
        """Map each session in a CSV file to `read` of its `column`. Also return skipped rows."""
        labels: dict[str, str] = {}
        skipped: list[Skipped] = []
        for line, cells in read_csv(file, ["path", "id"], [column]):
            try:
                word = read(cells[column])
                if not (target := cells.get("path") or cells.get("id")):
                    raise InputError("bad_label", "no path or id is given")
                labels[self.target(target, [self._workspace])] = word
            except InputError as error:
                skipped.append(Skipped(str(file), line, error.reason, error.detail))
        return labels, skipped


class _Known(NamedTuple):
    ids: set[str]
    categories: set[str]


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" or {len(names) - 3} more" if len(names) > 3 else "")
