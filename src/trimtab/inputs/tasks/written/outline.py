"""Parses Markdown into a tree, where a heading or a label ("To do:") holds what follows it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from trimtab.inputs.journals.markdown import plain

# People indent lists loosely, so indented text is not parsed as a code block.
_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "code", "html_block"])
_COMMENT = re.compile(r"^ *<!--.*?(?:-->|\Z)|<!--.*?-->", re.MULTILINE | re.DOTALL)
_UNSPACED_HEADING = re.compile(r"^(#{2,6})(?=[^\W\d])", re.MULTILINE)
_TYPED_BULLET = re.compile(r"^([ \t]*)(?:[•・–] ?|[-*]?(?=\[[ xX]?\][^(\[:]|[☐☑☒□]))", re.MULTILINE)
_BOX = re.compile(r"(?:\[ *([xX✓✔~/>!?-]?) *\](?![(\[:])|([☐□☑☒]))\s*")
_FIELD = re.compile(r"([^\W\d][\w /'-]{0,28}?)(?: ?\([^()]{0,60}\))? ?:(?!//|\d)\s*(.*)")
_BOLD_LEAD = re.compile(r"\W{0,3}\*\*[^*]{1,80}\*\*")


@dataclass(slots=True)
class Node:
    kind: Literal["heading", "bullet", "text", "table", "row"]
    source: str
    line: int
    children: list["Node"] = field(default_factory=list)
    level: int = 0
    """A heading's level, such as 2 for `##`."""
    box: str | None = None
    """What is between a checkbox's brackets."""
    cells: Sequence[str] = ()
    """A row's cells, or a table's column names."""
    follows_a_rule: bool = False
    """Whether a horizontal rule (`---`) lies between this bullet and its heading."""

    @property
    def text(self) -> str:
        return plain(self.source)

    @property
    def as_field(self) -> tuple[str, str] | None:
        """The lower-case name and the value of a line such as `**Status:** open`."""
        found = _FIELD.match(self.source.replace("*", "").replace("：", ": ").lstrip("_"))
        return (found[1].lower(), found[2].lstrip("_ ")) if found and self.box is None else None

    def descendants(self) -> Iterator["Node"]:
        for child in self.children:
            yield child
            yield from child.descendants()


def read_outline(text: str) -> Node:
    """The text as a tree, without code blocks or comments. The root is a heading with no text."""
    root = Node("heading", "", 1)
    above = [root]
    for node in _nodes(SyntaxTreeNode(_PARSER.parse(_tidied(text))).children):
        while node.kind == "heading" and above[-1].level >= node.level:
            above.pop()
        above[-1].children.append(node)
        if node.kind == "heading":
            above.append(node)
    return root


def _tidied(text: str) -> str:
    """Fix loose Markdown, such as `•` bullets, and remove comments. Line numbers do not change."""
    text = text.replace("\xa0", " ").replace("\u3000", " ")
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    return _TYPED_BULLET.sub(r"\1- ", _UNSPACED_HEADING.sub(r"\1 ", text))


def _nodes(blocks: Sequence[SyntaxTreeNode]) -> list[Node]:
    nodes: list[Node] = []
    is_past_a_rule = False
    for block in blocks:
        line = block.map[0] + 1 if block.map else 1
        match block.type:
            case "hr":
                is_past_a_rule = True
            case "heading":
                is_past_a_rule = False
                nodes.append(Node("heading", _content(block), line, level=int(block.tag[1])))
            case "paragraph":
                nodes += _paragraphs(_content(block), line)
            case "blockquote":
                nodes += _nodes(block.children)
            case "bullet_list" | "ordered_list":
                bullets = filter(None, map(_bullet, block.children))
                _holder(nodes).extend(replace(it, follows_a_rule=is_past_a_rule) for it in bullets)
            case "table":
                _holder(nodes).append(_table(block, line))
    return nodes


def _content(block: SyntaxTreeNode) -> str:
    return block.children[0].content


def _holder(nodes: list[Node]) -> list[Node]:
    """The list to add bullets or a table to: the children of a preceding label, else `nodes`.

    A label is a line such as "**Next steps**" or "To do:".
    """
    last = nodes[-1] if nodes and nodes[-1].kind == "text" and not nodes[-1].children else None
    if last and (last.text.endswith(":") or _BOLD_LEAD.fullmatch(last.source)):
        return last.children
    return nodes


def _paragraphs(content: str, first_line: int) -> list[Node]:
    """A paragraph's text nodes. Lines are joined, but a field or bold text starts a new node."""
    nodes: list[Node] = []
    for line, source in enumerate(map(str.strip, content.split("\n")), first_line):
        node = Node("text", source, line)
        if nodes and not (_BOLD_LEAD.match(source) or (node.as_field and not source[0].islower())):
            nodes[-1].source += f" {source}"
        else:
            nodes.append(node)
    return nodes


def _bullet(block: SyntaxTreeNode) -> Node | None:
    nodes = _nodes(block.children)
    if not nodes:
        return None
    first, *rest = nodes
    box = _BOX.match(first.source)
    source, mark = (first.source[box.end() :], box[2] or box[1]) if box else (first.source, None)
    return Node("bullet", source, first.line, [*first.children, *rest], box=mark)


def _table(block: SyntaxTreeNode, line: int) -> Node:
    head, *rows = (
        Node("row", "", row.map[0] + 1 if row.map else line, cells=[*map(_content, row.children)])
        for part in block.children
        for row in part.children
    )
    return Node("table", "", line, rows, cells=head.cells)
