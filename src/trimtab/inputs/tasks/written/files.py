"""Reads the items of one file, whatever its format."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from trimtab.core.errors import InputError
from trimtab.core.text import printable
from trimtab.core.text_files import read_text
from trimtab.inputs.finding.lists import (
    is_in_a_task_folder,
    is_named_as_list,
    is_named_for_the_owner,
)
from trimtab.inputs.front_matter import load_yaml, split_front_matter
from trimtab.inputs.tasks import fields
from trimtab.inputs.tasks.written import data
from trimtab.inputs.tasks.written.item import Item
from trimtab.inputs.tasks.written.labels import Label, label_of
from trimtab.inputs.tasks.written.likeness import terms
from trimtab.inputs.tasks.written.markdown import markdown_items, page_item
from trimtab.inputs.tasks.written.named_fields import known_fields
from trimtab.inputs.tasks.written.titles import is_placeholder

_ADVICE = re.compile(r"(?i)(?:no|do not|don't|never|avoid|note|reminder)\b[^-]")
_ANY_WORK = terms(
    """continue pick up take move work next item task story issue backlog queue list high highest
    top priority remaining other"""
)
_A_READING = re.compile(r"(?i)[^:]{1,40}: (?:no|yes|none|n/a|[\d.,/%-]+)(?:$| \()")
"""Matches a line that reports a value and is not a task, such as "Open requests: 0"."""


def read_items(
    file: Path, report: Callable[[InputError], None], named: Path | None = None
) -> list[Item]:
    """The items in a file. Raises InputError, but passes an error in a single line to `report`.

    `named` is the configured file or folder through which this file was found, if any.
    """
    text = printable(read_text(file))
    may_be_one = bool(named or is_in_a_task_folder(file)) and not is_named_as_list(file)
    match file.suffix.lower():
        case ".json":
            items = data.json_items(text, may_be_one)
        case ".jsonl" | ".ndjson":
            items = data.jsonl_items(text, report)
        case ".yaml" | ".yml":
            items = data.yaml_items(text)
        case _:
            items = _in_markdown(text, file, may_be_one, is_named=file == named)
    if is_named_for_the_owner(file):
        items = list(map(_as_request, items))
    # "Next: nothing" is kept as a closed item, so that it replaces the last session's next steps.
    items = [replace(it, title="", state="done") if _is_no_work(it) else it for it in items]
    return [item for item in items if item.title or item.form == "next steps"]


def _as_request(item: Item) -> Item:
    is_granted = item.status.lower().startswith(("approved", "accepted", "granted"))
    return replace(item, for_owner=True, state="done" if is_granted else item.state)


def _is_no_work(item: Item) -> bool:
    words = terms(item.title)
    names_nothing = len(words) < 2 or words <= _ANY_WORK
    if item.form == "next steps" and (names_nothing or _ADVICE.match(item.title)):
        return True
    is_a_line = item.form in ("next steps", "board")
    return bool(is_a_line and _A_READING.match(item.title)) or is_placeholder(item.title)


def _in_markdown(text: str, file: Path, may_be_one: bool, is_named: bool) -> list[Item]:
    front_matter, body = split_front_matter(text)
    try:
        stated = load_yaml(front_matter)
    except InputError:  # Not front matter, but two `---` lines with a list between them.
        stated, body = {}, text
    body = "\n" * (text.count("\n") - body.count("\n")) + body
    listed_as = label_of(file.stem)
    if may_be_one and (is_in_a_task_folder(file) or "status" in stated):
        given = known_fields((key, ", ".join(fields.items(it))) for key, it in stated.items())
        if page := page_item(body, given):
            return [page]
    return markdown_items(body, listed_as or (Label("todo") if is_named else None))
