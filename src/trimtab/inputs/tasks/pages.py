"""Tasks that are Markdown files with front matter."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from trimtab.core.errors import InputError
from trimtab.core.text import printable
from trimtab.core.text_files import read_text
from trimtab.inputs.front_matter import load_yaml, split_front_matter
from trimtab.inputs.tasks.fields import text
from trimtab.inputs.tasks.task import BODY_CHARS, TaskReader

_NOT_TASKS = frozenset({"readme", "template", "_template"})
_CODE_BLOCK = re.compile(r"^(```|~~~).*?(?:^\1|\Z)", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"^ {0,3}#[ \t\xa0]+(\S.*)|^(\S.*)\n==+[ \t]*$", re.MULTILINE)
# `assignee: @name` is not YAML, but is what people write, and Backlog.md takes it.
_BARE_HANDLE = re.compile(r"(: +|^ *- |[\[,] *)(@[\w.-]+)(?= *(?:[,\]]|$))", re.MULTILINE)


class Page(NamedTuple):
    path: Path
    fields: dict[str, Any]
    body: str

    @property
    def title(self) -> str:
        heading = _HEADING.search(_CODE_BLOCK.sub("", printable(self.body[:BODY_CHARS])))
        top = re.sub(r" #+$", "", (heading[1] or heading[2]).strip()) if heading else ""
        return text(self.fields.get("title")) or top or text(self.fields.get("name"))


def read_pages(folder: Path, reader: TaskReader) -> Iterator[Page]:
    """The folder's pages that have front matter. A page without any is a note, not a task."""
    try:
        paths = page_files(folder)
    except OSError as error:
        reader.skip(folder, InputError("unreadable", error.strerror or str(error)))
        return
    for path in paths:
        try:
            if (page := read_page(path)).fields:
                yield page
        except InputError as error:
            reader.skip(path, error)


def page_files(folder: Path) -> list[Path]:
    if not folder.exists():
        return []
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() == ".md"
        and not path.name.startswith(".")
        and path.stem.lower() not in _NOT_TASKS
    )


def read_page(path: Path) -> Page:
    source, body = split_front_matter(read_text(path))
    if not source and (not body.strip() or body.lstrip().startswith("---")):
        raise InputError("bad_task", "the file is empty, or its front matter is empty or unclosed")
    try:
        return Page(path, load_yaml(source), body)
    except InputError:
        return Page(path, load_yaml(_BARE_HANDLE.sub(r'\1"\2"', source)), body)
