"""The items in a Markdown file: checkboxes, the cards and rows of a board, and next steps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from trimtab.inputs.journals.blockers import says_stopped
from trimtab.inputs.journals.headings import NUMBERED_SESSION
from trimtab.inputs.journals.markdown import plain
from trimtab.inputs.tasks.written.item import Form, Item
from trimtab.inputs.tasks.written.labels import NEXT, NOT_WORK, WORK, Label, label_of, priority_in
from trimtab.inputs.tasks.written.named_fields import (
    Fields,
    field_named,
    known_fields,
    stated_label,
    with_fields,
    with_label,
)
from trimtab.inputs.tasks.written.outline import Node, read_outline
from trimtab.inputs.tasks.written.titles import is_an_id, read_title, says_closed

_BOXES = {
    "x": "done", "X": "done", "✓": "done", "✔": "done", "☑": "done", "☒": "done",
    "-": "cancelled", "~": "active", "/": "active", ">": "active", "!": "waiting",
}  # fmt: skip
_CLOSING_NEXT = re.compile(r"[.!?)*] +\**(Next(?: up| steps?| session| time)?)\**:\** +(.+)")
_FAR = 2
"""So many headings below a label, plain bullets are no longer its items."""
_LONGEST_LABEL = 120
_BULLETS_IN_A_LIST = 0.6
"""Their least share of a file that is a bare list, and not a manual about one."""


@dataclass(frozen=True, slots=True)
class _Section:
    """What the headings above say about an item."""

    headings: tuple[str, ...] = ()
    label: Label | None = None
    steps_from_label: int = 0
    """Headings since the one that gave the label."""
    priority: int = 0
    line: int = 0

    def under(self, source: str, line: int, is_heading: bool = False) -> "_Section":
        text = plain(source)
        own = Label("done") if says_closed(source) else label_of(source)
        if not own and self._is_followed_by(text) and (WORK.search(text) or not is_heading):
            own = NEXT
        if self.label and not own and text.endswith(":") and says_stopped(text):
            own = self.label._replace(state="waiting")  # "This is blocked until we have:"
        priority = priority_in(text)
        if self.label and (self.label.for_owner or self.label.state in ("done", "cancelled")):
            own = own if own and own.state == "done" else None
        if priority and not (own or self.label):
            own = Label("todo", is_vague=True)
        steps = 0 if own else self.steps_from_label + 1
        headings = (*self.headings, text)
        return _Section(headings, own or self.label, steps, priority or self.priority, line)

    def _is_followed_by(self, label: str) -> bool:
        """Within the account of cycle 65, what is said of cycle 66 is its plan."""
        own, later = (NUMBERED_SESSION.findall(it) for it in (" ".join(self.headings), label))
        return bool(own and later and own[-1].isdecimal()) and later[0] == str(int(own[-1]) + 1)

    @property
    def form(self) -> Form:
        return "next steps" if self.label and self.label.is_next else "board"

    @property
    def lists_work(self) -> bool:
        """Whether a plain bullet, a row or a subheading here is an item."""
        return self.label is not None and self.steps_from_label < _FAR


def markdown_items(text: str, listed_as: Label | None = None) -> list[Item]:
    """`listed_as` is the state of plain bullets in a file that marks no item in any other way."""
    root = read_outline(text)
    title = _title_of(root)
    if title and (label := label_of(title.source)) and not (label.is_next or label.for_owner):
        listed_as, title.source = listed_as or label, ""  # It says nothing of any one section.
    items = list(_within(root, _Section()))
    kinds = [node.kind for node in root.descendants() if node.kind != "heading"]
    depth = max((node.level for node in root.descendants()), default=0)
    is_bare = depth <= 2 and kinds.count("bullet") >= _BULLETS_IN_A_LIST * len(kinds)
    if listed_as and is_bare and not items:
        return list(_within(title or root, _Section(label=listed_as)))
    return items


def page_item(text: str, front_matter: Fields) -> Item | None:
    """The file as one item, if it opens with a title and a state."""
    root = read_outline(text)
    page = _title_of(root) or root
    sections = [it for it in page.children if it.kind == "heading" and it.children]
    stated = known_fields((section.text, section.children[0].source) for section in sections)
    fields = {**stated, **_fields(page), **front_matter}
    title = front_matter.get("title") or page.source
    if not (title and stated_label(fields)):
        return None
    return _item(replace(page, source=title), "page", _Section(), fields)


def _title_of(root: Node) -> Node | None:
    tops = [node for node in root.children if node.kind == "heading"]
    return tops[0] if len(tops) == 1 and tops[0].level == 1 else None


def _within(parent: Node, section: _Section) -> Iterator[Item]:
    columns = sum(it.kind == "heading" and _is_column(it.source) for it in parent.children)
    for node in parent.children:
        if node.kind == "heading":
            yield from _heading(node, section, is_on_a_board=columns > 1)
        elif node.kind == "table":
            yield from _rows(node, section)
        elif node.box is not None:
            yield from _checkbox(node, section)
        else:
            yield from _line(node, section, is_alone=len(parent.children) == 1)


def _heading(node: Node, section: _Section, is_on_a_board: bool) -> Iterator[Item]:
    fields = _fields(node)
    if _is_card(node, section, fields):
        yield _item(node, section.form, section, fields)
    elif not NOT_WORK.search(node.text):
        inner = section.under(node.source, node.line, is_heading=True)
        if (label := stated_label(fields)) and label.state in ("done", "cancelled", "someday"):
            inner = replace(inner, label=label, steps_from_label=_FAR)
        elif inner.label and inner.label.is_vague and not (section.label or is_on_a_board):
            inner = replace(inner, steps_from_label=_FAR)  # One "Current" makes no board.
        elif is_on_a_board and inner.label and not inner.steps_from_label:
            inner = replace(inner, label=inner.label._replace(is_vague=False))
        yield from _within(node, inner)


def _is_card(node: Node, section: _Section, fields: Fields) -> bool:
    """A heading that is itself one piece of work, and not a group of several."""
    if node.level == 1 or any(_fields(it) for it in node.children if it.kind == "heading"):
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


def _is_column(source: str) -> bool:
    text = plain(source).partition("(")[0]
    return len(text.split()) <= 3 and bool(label_of(text) or priority_in(text))


def _checkbox(node: Node, section: _Section) -> Iterator[Item]:
    item = _item(node, "checklist", section, _fields(node))
    if state := _BOXES.get(node.box or ""):
        item = with_label(item, Label(state, is_current=state == "active"))
    elif item.state == "active" and not item.status:
        item = replace(item, state="todo")  # Its section is under way, but not every box in it.
    inner = replace(section, headings=(*section.headings, item.title), priority=item.priority)
    if item.state not in ("todo", "active"):
        inner = replace(inner, label=Label(item.state, for_owner=item.for_owner))
    boxes = (child for child in node.children if child.box is not None)
    parts = [part for box in boxes for part in _checkbox(box, inner)]
    yield replace(item, has_open_parts=any(part.is_open for part in parts))
    yield from parts


def _line(node: Node, section: _Section, is_alone: bool) -> Iterator[Item]:
    """A paragraph, or a bullet with no box."""
    name, value = node.as_field or ("", "")
    label, fields = label_of(name), _fields(node)
    is_listed = section.lists_work and (node.kind == "bullet" or (is_alone and not node.children))
    is_short = node.children and len(node.text) <= _LONGEST_LABEL
    is_heading = is_short and (not value or node.kind == "text")
    if is_heading and not fields and (_is_group(node) or not is_listed):
        if not NOT_WORK.search(node.text):
            yield from _within(node, section.under(node.source, node.line))
    elif stated_label(fields) or (is_listed and (node.kind == "bullet" or section.form != "board")):
        if not field_named(name) or (label and label.is_next):
            yield _item(node, section.form, section, fields)
    elif label and value and (label.is_next or label.for_owner):
        yield _next_step(node, name, value, section)
    elif closing := _CLOSING_NEXT.search(node.source):
        # In passing, so it comes after any list of next steps.
        yield replace(_next_step(node, closing[1], closing[2], section), number=1)
    else:
        yield from _within(node, replace(section, steps_from_label=_FAR))


def _next_step(node: Node, label: str, step: str, section: _Section) -> Item:
    return _item(replace(node, source=step), "next steps", section.under(label, node.line), {})


def _is_group(node: Node) -> bool:
    has_boxes = any(child.box is not None for child in node.children)
    return has_boxes or _is_column(node.source.rstrip(":*")) or node.kind == "text"


def _rows(table: Node, section: _Section) -> Iterator[Item]:
    columns = [plain(name) for name in table.cells]
    if len(columns) > 1 and all(map(label_of, columns)):
        yield from _cells(table, section)
        return
    meanings = set(map(field_named, columns))
    if "schedule" in meanings:
        return  # Jobs that recur are never done.
    if not ("state" in meanings or (section.lists_work and "title" in meanings)):
        if not {"title", "priority"} <= meanings:
            return
        section = replace(section, label=section.label or Label("todo", is_vague=True))
    names_work = any(map(WORK.search, [*columns, *section.headings[-1:]]))
    for row in table.children:
        cells = list(zip(columns, row.cells, strict=True))
        fields = known_fields(cells)
        others = (
            cell for name, cell in cells if not field_named(name) and re.search(r"\D\D", cell)
        )
        title = fields.get("title") or next(others, "")
        if is_an_id(title):
            title, fields = next(others, title), {**fields, "id": title}
        if title and (stated_label(fields) or "state" not in meanings):
            item = _item(replace(row, source=title), section.form, section, fields)
            item = replace(item, details=plain(" ".join(row.cells)))
            item = replace(item, state="done") if says_closed(row.cells[0]) else item
            yield replace(item, is_labelled=item.is_labelled or names_work)


def _cells(table: Node, section: _Section) -> Iterator[Item]:
    """A board drawn as a table, with a column for each state."""
    for index, name in enumerate(table.cells):
        for row in table.children:
            card = replace(row, source=row.cells[index])
            if re.search(r"[^\W\d]", card.source):
                yield _item(card, "board", section.under(name, table.line), {})


def _fields(node: Node) -> dict[str, str]:
    lines = (child for child in node.children if child.kind != "heading")
    # Several may share a line: "Status: open | Priority: high".
    parts = (replace(it, source=part) for it in lines for part in re.split(" [|·] ", it.source))
    return known_fields(filter(None, (part.as_field for part in parts)))


def _item(node: Node, form: Form, section: _Section, fields: Fields) -> Item:
    title = read_title(node.source)
    fields = {**title.fields, **fields}
    labels = [label for label in (section.label, stated_label(fields)) if label]
    item = Item(
        title.text,
        node.line,
        form,
        id=title.id,
        priority=title.priority or section.priority,
        tags=title.tags,
        details="\n".join(it.text for it in node.descendants()),
        is_labelled=any(not label.is_vague for label in labels),
        headings=tuple(filter(None, section.headings)),
        list_line=section.line,
    )
    item = with_fields(with_label(item, section.label) if section.label else item, fields)
    return replace(item, state="done") if says_closed(node.source, node.box is not None) else item
