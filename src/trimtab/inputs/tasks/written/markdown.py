"""Reads the items in a Markdown file: checkboxes, the cards and rows of a board, and next steps.

A *board* lists work under *columns*, which are headings such as "To do" and "Done". A *card* is one
piece of work on it.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from trimtab.inputs.journals.markdown import plain
from trimtab.inputs.tasks.owner import waits_on_owner
from trimtab.inputs.tasks.written.item import Item
from trimtab.inputs.tasks.written.labels import FOR_OWNER, NOT_WORK, Label, label_of, priority_in
from trimtab.inputs.tasks.written.named_fields import (
    Fields,
    field_named,
    known_fields,
    stated_label,
    with_label,
)
from trimtab.inputs.tasks.written.outline import Node, read_outline
from trimtab.inputs.tasks.written.section import FAR, Section, fields_of, item_of
from trimtab.inputs.tasks.written.tables import table_items
from trimtab.inputs.tasks.written.titles import read_title

_BOXES = {
    "x": "done", "X": "done", "✓": "done", "✔": "done", "☑": "done", "☒": "done",
    "-": "cancelled", "~": "active", "/": "active", ">": "active", "!": "waiting",
}  # fmt: skip
_WORDED_BOX = re.compile(r"\[([^\W\d][\w -]{1,14})\] ")
_CLOSING_NEXT = re.compile(r"[.!?)*] +\**(Next(?: up| steps?| session| time)?)\**:\** +(.+)")
_ABANDONED = re.compile(
    r"(?i)\W*(?:status\W+|this \w+ (?:is|was|has been) )?"
    r"(?:deprecated|abandoned|superseded|obsolete|archived)(?: by\b|\s*(?:[^\w\s]|$))"
)
_ONLY_SOME = re.compile(r"(?i)\b(?:marked|tagged|labell?ed|some|if|unless|no|not|never)\b|[\[`=:]")
_OPENING = 2
"""How many opening nodes to search for a "deprecated" notice: the title and the line under it."""
_LONGEST_LABEL = 120
_BULLETS_IN_A_LIST = 0.6
"""The minimum share of bullets for a file to count as a bare list, not a document about one."""


def markdown_items(text: str, listed_as: Label | None = None) -> list[Item]:
    """The items in a Markdown text.

    `listed_as` is the state to give plain bullets if the file marks no item in any other way.
    """
    root = read_outline(text)
    title = _title_of(root)
    if title and (label := label_of(title.source)) and not (label.is_next or label.for_owner):
        listed_as, title.source = listed_as or label, ""  # It labels the file, not a section.
    if any(
        it.kind == "text" and _ABANDONED.match(it.text)
        for it in islice(root.descendants(), _OPENING)
    ):
        return []
    is_a_to_do_list = listed_as and listed_as.state == "todo" and not listed_as.is_vague
    is_for_owner = not is_a_to_do_list and title and _says_it_waits_on_owner(title)
    items = list(
        _within(root, Section(label=FOR_OWNER, steps_from_label=FAR) if is_for_owner else Section())
    )
    kinds = [node.kind for node in root.descendants() if node.kind != "heading"]
    depth = max((node.level for node in root.descendants()), default=0)
    is_bare = depth <= 2 and kinds.count("bullet") >= _BULLETS_IN_A_LIST * len(kinds)
    if listed_as and is_bare and not items:
        return list(_within(title or root, Section(label=listed_as)))
    return items


def page_item(text: str, front_matter: Fields) -> Item | None:
    """The file as one item, if it opens with a title and a state."""
    root = read_outline(text)
    page = _title_of(root) or root
    sections = [it for it in page.children if it.kind == "heading" and it.children]
    stated = known_fields((section.text, section.children[0].source) for section in sections)
    fields = {**stated, **fields_of(page), **front_matter}
    title = front_matter.get("title") or page.source
    if not (title and stated_label(fields)):
        return None
    return item_of(replace(page, source=title), "page", Section(), fields)


def _title_of(root: Node) -> Node | None:
    tops = [node for node in root.children if node.kind == "heading"]
    return tops[0] if len(tops) == 1 and tops[0].level == 1 else None


def _says_it_waits_on_owner(title: Node) -> bool:
    """Whether the first sentence under the title says that all the items wait on the owner.

    "Changes that need human approval" is an example.
    """
    opening = next((it.text for it in title.children[:1] if it.kind == "text"), "").partition(". ")[
        0
    ]
    return waits_on_owner([opening]) and not _ONLY_SOME.search(opening)


def _within(parent: Node, section: Section) -> Iterator[Item]:
    columns = sum(it.kind == "heading" and _is_column(it.source) for it in parent.children)
    for node in parent.children:
        if node.kind == "heading":
            yield from _heading(node, section, is_on_a_board=columns > 1)
        elif node.kind == "table":
            yield from table_items(node, section)
        elif _has_a_box(node):
            yield from _checkbox(node, section)
        else:
            yield from _line(node, section, is_alone=len(parent.children) == 1)


def _heading(node: Node, section: Section, is_on_a_board: bool) -> Iterator[Item]:
    fields = fields_of(node)
    is_no_work = NOT_WORK.search(node.text)
    if _is_card(node, section, fields) and not (is_no_work and len(node.text.split()) == 1):
        yield item_of(node, section.form, section, fields)
    elif is_no_work:
        # A list often opens with a section on its format. Checkboxes after a `---` are real work.
        for child in (it for it in node.children if it.follows_a_rule and _has_a_box(it)):
            yield from _checkbox(child, section)
    else:
        inner = section.under(node.source, node.line, is_heading=True)
        if (label := stated_label(fields)) and label.state in ("done", "cancelled", "someday"):
            inner = replace(inner, label=label, steps_from_label=FAR)
        elif inner.label and inner.label.is_vague and not (section.label or is_on_a_board):
            inner = replace(inner, steps_from_label=FAR)  # A lone "Current" is not a board.
        elif (
            is_on_a_board and inner.label and not (inner.steps_from_label or inner.label.is_current)
        ):
            inner = replace(inner, label=inner.label._replace(is_vague=False))
        yield from _within(node, inner)


def _is_card(node: Node, section: Section, fields: Fields) -> bool:
    """Whether a heading is itself one piece of work, and not a group of several."""
    if node.level == 1 or any(fields_of(it) for it in node.children if it.kind == "heading"):
        return False
    has_boxes = any(it.box is not None for it in node.descendants())
    if stated_label(fields):
        return not has_boxes or bool(read_title(node.source).id) or section.lists_work
    if has_boxes or _is_column(node.source) or not section.lists_work or section.steps_from_label:
        return False
    is_a_group = node.children and all(
        it.kind != "text" or it.children for it in node.children if not it.as_field
    )
    return bool(fields) or not is_a_group or any(it.as_field for it in node.children[:1])


def _has_a_box(node: Node) -> bool:
    """Whether the node has a checkbox, including one that holds a state: `[in-progress]`."""
    worded = _WORDED_BOX.match(node.source) if node.kind == "bullet" else None
    label = label_of(worded[1]) if worded else None
    return node.box is not None or bool(label and not label.is_vague)


def _is_column(source: str) -> bool:
    text = plain(source).partition("(")[0]
    return len(text.split()) <= 3 and bool(label_of(text) or priority_in(text))


def _checkbox(node: Node, section: Section) -> Iterator[Item]:
    item = item_of(node, "checklist", section, fields_of(node))
    if state := _BOXES.get(node.box or ""):
        item = with_label(item, Label(state, is_current=state == "active"))
    elif item.state == "active" and not item.status:
        item = replace(item, state="todo")  # An active section does not make each box active.
    inner = replace(section, headings=(*section.headings, item.title), priority=item.priority)
    if item.state not in ("todo", "active"):
        inner = replace(inner, label=Label(item.state, for_owner=item.for_owner))
    boxes = (child for child in node.children if child.box is not None)
    parts = [part for box in boxes for part in _checkbox(box, inner)]
    yield replace(item, has_open_parts=any(part.is_open for part in parts))
    yield from parts


def _line(node: Node, section: Section, is_alone: bool) -> Iterator[Item]:
    """The items in a paragraph, or in a bullet with no checkbox."""
    name, value = node.as_field or ("", "")
    label, fields = label_of(name), fields_of(node)
    is_listed = section.lists_work and (node.kind == "bullet" or (is_alone and not node.children))
    is_short = node.children and len(node.text) <= _LONGEST_LABEL
    is_heading = is_short and (not value or node.kind == "text")
    if is_heading and not fields and (_is_group(node) or not is_listed):
        if not NOT_WORK.search(node.text):
            yield from _within(node, section.under(node.source, node.line))
    elif stated_label(fields) or (is_listed and (node.kind == "bullet" or section.form != "board")):
        if not field_named(name) or (label and label.is_next):
            yield item_of(node, section.form, section, fields)
    elif label and value and (label.is_next or label.for_owner):
        yield _next_step(node, name, value, section)
    elif closing := _CLOSING_NEXT.search(node.source):
        # A "Next:" at the end of a paragraph sorts after any real list of next steps.
        yield replace(_next_step(node, closing[1], closing[2], section), number=1)
    else:
        yield from _within(node, replace(section, steps_from_label=FAR))


def _next_step(node: Node, label: str, step: str, section: Section) -> Item:
    return item_of(replace(node, source=step), "next steps", section.under(label, node.line), {})


def _is_group(node: Node) -> bool:
    has_boxes = any(child.box is not None for child in node.children)
    return has_boxes or _is_column(node.source.rstrip(":*")) or node.kind == "text"
