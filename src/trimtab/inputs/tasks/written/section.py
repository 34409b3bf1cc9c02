"""Builds an item from a line of Markdown and from what the headings above it say."""

import re
from dataclasses import dataclass, replace

from trimtab.inputs.journals.blockers import says_stopped
from trimtab.inputs.journals.headings import NUMBERED_SESSION
from trimtab.inputs.journals.markdown import plain
from trimtab.inputs.tasks.written.item import Form, Item
from trimtab.inputs.tasks.written.labels import NEXT, WORK, Label, label_of, priority_in
from trimtab.inputs.tasks.written.named_fields import (
    Fields,
    known_fields,
    stated_label,
    with_fields,
    with_label,
)
from trimtab.inputs.tasks.written.outline import Node
from trimtab.inputs.tasks.written.titles import read_title, says_closed

FAR = 2
"""At this many heading levels below a label such as "To do", plain bullets are not its items."""


@dataclass(frozen=True, slots=True)
class Section:
    """What the headings above say about an item."""

    headings: tuple[str, ...] = ()
    label: Label | None = None
    steps_from_label: int = 0
    """How many levels this section is below the heading that gave the label."""
    priority: int = 0
    line: int = 0

    def under(self, source: str, line: int, is_heading: bool = False) -> "Section":
        text = plain(source)
        own = Label("done") if says_closed(source) else label_of(source)
        own = own or self._implied_by(text, is_heading)
        priority = priority_in(text)
        if self.label and (self.label.for_owner or self.label.state in ("done", "cancelled")):
            own = own if own and own.state == "done" else None  # A "Next" here is not for an agent.
        if priority and not (own or self.label):
            own = Label("todo", is_vague=True)
        steps = 0 if own else self.steps_from_label + 1
        headings = (*self.headings, text)
        return Section(headings, own or self.label, steps, priority or self.priority, line)

    def _implied_by(self, text: str, is_heading: bool) -> Label | None:
        if self._is_followed_by(text) and (WORK.search(text) or not is_heading):
            return NEXT
        if self.label and text.endswith(":") and says_stopped(text):
            return self.label._replace(state="waiting")  # "This is blocked until we have:"
        return None

    def _is_followed_by(self, label: str) -> bool:
        """Whether `label` names the session after this section's, as "Cycle 66" under "Cycle 65".

        What is written under such a label is a plan for the next session.
        """
        own, later = (NUMBERED_SESSION.findall(it) for it in (" ".join(self.headings), label))
        return bool(own and later and own[-1].isdecimal()) and later[0] == str(int(own[-1]) + 1)

    @property
    def form(self) -> Form:
        return "next steps" if self.label and self.label.is_next else "board"

    @property
    def lists_work(self) -> bool:
        """Whether a plain bullet, a row or a subheading here is an item."""
        return self.label is not None and self.steps_from_label < FAR


def fields_of(node: Node) -> dict[str, str]:
    lines = (child for child in node.children if child.kind != "heading")
    # Several fields may share a line: "Status: open | Priority: high".
    parts = (replace(it, source=part) for it in lines for part in re.split(" [|·] ", it.source))
    return known_fields(filter(None, (part.as_field for part in parts)))


def item_of(node: Node, form: Form, section: Section, fields: Fields) -> Item:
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
