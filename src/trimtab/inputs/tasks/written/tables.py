"""The items in a Markdown table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from trimtab.inputs.journals.markdown import plain
from trimtab.inputs.tasks.written.item import Item
from trimtab.inputs.tasks.written.labels import WORK, Label, label_of
from trimtab.inputs.tasks.written.named_fields import (
    Fields,
    field_named,
    known_fields,
    stated_label,
)
from trimtab.inputs.tasks.written.outline import Node
from trimtab.inputs.tasks.written.section import Section, item_of
from trimtab.inputs.tasks.written.titles import is_an_id, says_closed


def table_items(table: Node, section: Section) -> Iterator[Item]:
    columns = [plain(name) for name in table.cells]
    meanings = set(map(field_named, columns))
    if len(columns) > 1 and all(map(label_of, columns)):
        yield from _cards(table, section)
    elif "schedule" in meanings:
        return  # Jobs that recur are never done.
    elif "state" in meanings or ("title" in meanings and section.lists_work):
        yield from _rows(table, columns, section)
    elif {"title", "priority"} <= meanings:
        label = section.label or Label("todo", is_vague=True)
        yield from _rows(table, columns, replace(section, label=label))


def _rows(table: Node, columns: Sequence[str], section: Section) -> Iterator[Item]:
    has_states = "state" in map(field_named, columns)
    names_work = any(map(WORK.search, [*columns, *section.headings[-1:]]))
    for row in table.children:
        fields = _with_title(list(zip(columns, row.cells, strict=True)))
        if fields["title"] and (stated_label(fields) or not has_states):
            item = item_of(replace(row, source=fields["title"]), section.form, section, fields)
            yield replace(
                item,
                state="done" if says_closed(row.cells[0]) else item.state,
                details=plain(" ".join(row.cells)),
                is_labelled=item.is_labelled or names_work,
            )


def _with_title(cells: Sequence[tuple[str, str]]) -> Fields:
    """A row's fields, including a title.

    If the title column is missing or holds an id, the first unrecognised column with text is used.
    """
    fields = known_fields(cells)
    others = (cell for name, cell in cells if not field_named(name) and re.search(r"\D\D", cell))
    title = fields.get("title") or next(others, "")
    if is_an_id(title):
        return fields | {"id": title, "title": next(others, title)}
    return fields | {"title": title}


def _cards(table: Node, section: Section) -> Iterator[Item]:
    """The items of a table that has a column for each state, such as "To do" and "Done"."""
    for index, name in enumerate(table.cells):
        for row in table.children:
            card = replace(row, source=row.cells[index])
            if re.search(r"[^\W\d]", card.source):
                yield item_of(card, "board", section.under(name, table.line), {})
