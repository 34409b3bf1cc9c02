"""The items in JSON, JSONL or YAML: any list whose entries have a title and a state."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from trimtab.core.errors import InputError
from trimtab.inputs.front_matter import yaml_documents
from trimtab.inputs.tasks.fields import lines_of
from trimtab.inputs.tasks.written.item import Item
from trimtab.inputs.tasks.written.labels import NEXT, NOT_WORK, WORK, Label, label_of, status_of
from trimtab.inputs.tasks.written.named_fields import (
    known_fields,
    stated_label,
    with_fields,
    with_label,
)

_DEEPEST = 6
Keys = tuple[str, ...]


def yaml_items(text: str) -> list[Item]:
    return _in_order(_with_lines(_within(yaml_documents(text), (), None), text))


def json_items(text: str, may_be_one: bool) -> list[Item]:
    """The items in a JSON document. If `may_be_one`, the whole document may be a single item."""
    document = _parsed(text)
    return _in_order(_with_lines(_within([document] if may_be_one else document, (), None), text))


def jsonl_items(text: str, report: Callable[[InputError], None]) -> list[Item]:
    """The items in a JSONL file. A later line with the same id updates the earlier one.

    A bad line is passed to `report` and skipped.
    """
    entries: dict[str, dict[str, Any]] = {}
    lines: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        try:
            entry = _parsed(line, number)
        except InputError as error:
            report(error)
            continue
        if isinstance(entry, dict):
            fields = _fields(entry)
            key = fields.get("id") or fields.get("title", "")
            entries[key] = entries.get(key, {}) | entry
            lines[key] = number
    items = ((key, _item(entry, (), None)) for key, entry in entries.items())
    return _in_order([replace(item, line=lines[key]) for key, item in items if item])


def _in_order(items: list[Item]) -> list[Item]:
    """Drop the lists that are not work, and sort the remaining items by priority number.

    A list is dropped if none of its states is recognised, or if only other lists are labelled as
    work, as with "epics" or "agents" beside "tasks".
    """
    understood = {item.headings for item in items if item.state != "unknown"}
    items = [item for item in items if item.headings in understood]
    lists = {item.headings[:1] for item in items if item.is_labelled}
    work = [item for item in items if item.headings[:1] in lists] or items
    return sorted(work, key=lambda item: (item.number, status_of(item.status) != NEXT))


def _parsed(text: str, first_line: int = 1) -> object:
    try:
        return json.loads(text, strict=False) if text.strip() else None
    except (ValueError, RecursionError) as error:
        line = first_line - 1 + getattr(error, "lineno", 1)
        raise InputError("bad_task", "not valid JSON", line) from error


def _within(value: object, keys: Keys, label: Label | None, depth: int = 0) -> Iterator[Item]:
    """The items nested in `value`. `label` is the state that its key implies, such as "todo"."""
    if depth > _DEEPEST or not isinstance(value, list | dict):
        return
    entries = value.items() if isinstance(value, dict) else (("", it) for it in value)
    for key, entry in entries:
        if isinstance(entry, str) and label and not key and (" " in entry or not entry.isascii()):
            entry = {"title": entry}
        own = label_of(key) if key and isinstance(entry, list | dict) else None
        is_entry = isinstance(entry, dict) and not own
        if is_entry and (item := _item(entry, keys, label)):
            parts = list(_within(entry, (*keys, item.title), None, depth + 1))
            yield from _with_parts(replace(item, id=item.id or key), parts)
        elif not NOT_WORK.search(key):
            yield from _within(entry, (*keys, key) if key else keys, own, depth + 1)


def _with_parts(whole: Item, parts: list[Item]) -> Iterator[Item]:
    """An item followed by its subtasks (parts).

    Subtask numbers often restart in each task, so subtask 2 of task 4 gets the id `4.2`.
    """
    names = {it.id: f"{whole.id}.{it.id}" for it in parts if it.id.isdecimal() and whole.id}
    yield replace(whole, has_open_parts=any(part.is_open for part in parts))
    for part in parts:
        yield replace(
            part,
            id=names.get(part.id, part.id),
            state=part.state if whole.is_open else whole.state,
            requires=(*(names.get(name, name) for name in part.requires), *whole.requires),
        )


def _item(entry: dict[str, Any], keys: Keys, label: Label | None) -> Item | None:
    fields = _fields(entry)
    own = stated_label(fields)
    if "title" not in fields or "schedule" in fields or not (own or label or "state" in fields):
        return None
    names = " ".join([*keys[-1:], *(["task"] if "task" in entry else [])]).replace("_", " ")
    item = Item(
        fields["title"],
        line=1,
        state="unknown",
        form="next steps" if label and label.is_next else "queue",
        details=" ".join(value for value in entry.values() if isinstance(value, str)),
        is_labelled=bool(WORK.search(names)),
        headings=keys,
        number=int(priority) if (priority := fields.get("priority", "")[:9]).isdecimal() else 0,
    )
    if label:
        item = replace(with_label(item, label), is_labelled=item.is_labelled or not label.is_vague)
    return with_fields(item, fields)


def _fields(entry: dict[str, Any]) -> dict[str, str]:
    return known_fields((name, _as_text(value)) for name, value in entry.items())


def _as_text(value: object) -> str:
    """A field's value as text. A list is joined with commas; an object gives its id or name."""
    if isinstance(value, list):
        return ", ".join(_as_text(it) for it in value if not isinstance(it, list))
    if isinstance(value, dict):
        value = value.get("id") or value.get("name")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if isinstance(value, list | dict | None) else str(value)


def _with_lines(found: Iterator[Item], text: str) -> list[Item]:
    items = list(found)
    lines = lines_of((item.title for item in items), text)
    return [replace(item, line=line) for item, line in zip(items, lines, strict=True)]
