"""Sorts an entry's Markdown blocks into header fields and statements.

A *statement* is one sentence or list item, tagged with the kind of section (`Part`) that it is in.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from trimtab.core.errors import InputError
from trimtab.inputs.front_matter import load_yaml
from trimtab.inputs.journals.headings import (
    SUBTITLE,
    Part,
    part_named,
    part_of_heading,
    part_under,
    says_done,
)
from trimtab.inputs.journals.markdown import Block, plain, read_blocks
from trimtab.inputs.journals.wording import CONVENTIONAL, VERBS, split_sentences

MAX_STATEMENTS = 120
"""The limit per entry. It is doubled for the outcome and deliverables, which often come last."""

_FIELD = re.compile(r"([^\W\d][\w /&'()-]{0,39}?) ?:(?: +(.*)|$)")
_NEXT_FIELD = re.compile(r" [|·•] (?=[A-Z][\w ]{1,20}: )")
_ITEM_NUMBER = re.compile(r"^\d{1,2}[.)] ")
_LOG_LINE = re.compile(r"^[0-9a-f]{7,40} .*", re.MULTILINE)
_OUTCOME_KEY = re.compile(r"^outcome:", re.MULTILINE | re.IGNORECASE)
_INTRODUCES_QUOTE = re.compile(r"(?i)\b(?:draft(?:s|ed)?|quot\w+|excerpt)\b.{0,60}:$")
_QUOTATION = re.compile(r'(?<!\w)"(?=[^"]{24})[^"]{1,2000}"')
_NOTHING_SAID = r"\W*+(?:(?:none|null|n/a|nil|tbd|todo)(?: this \w+| yet)?)?\W*+$"
_NO_REPORT = re.compile(
    r"(?P<aloud>(?:(?:now|first|next),? )?let me |(?:now|first),? i(?:'ll| will) )"
    rf"|(?P<empty>{_NOTHING_SAID})"
    r"|(?P<plan>next(?:,| up| time| session| cycle| run| steps?| i| we)|tomorrow|todo|later,"
    r"|(?:(?:i|we) )?(?:will|should|must|could(?! not)|might|(?:still )?needs? to|plan(?:ning)? to"
    r"|intend to|want to|hope to)|(?:i|we)'ll|going to|once|if|consider)(?![\w-])"
)
_CHORE = re.compile(
    r"(?i)(?:read|check|verify|review|confirm|run|load|scan|commit|push|pull|no|all|phase|step)\b"
    r"|.*\b(?:read|loaded|checked|verified|reviewed|clean|ok|pass\w*)\b"
)
_TABLE_OF_FILES = re.compile(
    r"(?i)files?(?::| \|) (?:changes?|action|modifications?|what changed)\b"
)
_UNFINISHED = re.compile(r"(?i)\W*(?:in.progress|wip|incomplete)\b")
_EMPTY = re.compile(_NOTHING_SAID, re.IGNORECASE)
_METADATA = re.compile(
    r"(?:start(?:ed|ing)?|end(?:ed)?|created|updated|session|run|utc|local|expected|elapsed)?[ ]?"
    r"(?:date|time|datetime|timestamp|at|id|uuid|number|duration|commit)?|date ?(?:/|and|&) ?time"
    r"|when|day|cycle|branch|worktree|agent|author|operator|model|llm|harness|backend|runtime"
    r"|repo(?:sitory)?|project|(?:work |session )?category|lane|(?:time ?)?zone|tz|draft|title"
    r"|layout|version|tokens|recommended category"
)


@dataclass(slots=True)
class Statement:
    part: Part
    text: str
    label: str = ""
    """The heading or field label that the statement is under."""
    is_done: bool = False
    """Whether it is somewhere under a heading such as "Accomplished", or is a ticked task."""


class _Heading(NamedTuple):
    level: int
    part: Part
    text: str


@dataclass(slots=True)
class Content:
    fields: dict[str, str] = field(default_factory=dict)
    statements: list[Statement] = field(default_factory=list)
    status: list[Statement] = field(default_factory=list)
    """Statements from status reports. They are kept apart, so adding one changes nothing else."""
    blocks: list[Block] = field(default_factory=list)
    """All of the entry's blocks, including the ignored sections."""
    front_matter: str = ""
    open_tasks: int = 0
    is_unfinished: bool = False
    """Whether the entry says that its work is still in progress."""

    def add(self, part: Part, text: str, label: str = "") -> None:
        limit = MAX_STATEMENTS * (2 if part in ("outcome", "deliverables") else 1)
        kept = self.status if part == "status" else self.statements
        if part == "ignored" or len(kept) >= limit:
            return
        if '"' in text and part not in ("goal", "deliverables") and "ommit" not in text + label:
            text = _QUOTATION.sub("", text).strip()
        for sentence in split_sentences(text) if ". " in text else (text,):
            if sentence.startswith("Next:"):
                return
            found = _NO_REPORT.match(sentence.lower())
            if not found or (found["plan"] and part == "goal"):
                kept.append(Statement(part, sentence, label))
            elif found["empty"] and part == "blockers":
                kept.append(Statement(part, "None", label))  # What follows is then only a remark.
            elif found["aloud"] and part != "status":
                # Thinking aloud shows the kind of work, but not that any of it was finished.
                kept.append(Statement("narration", sentence[found.end() :], label))

    def mark_done(self, first: int) -> None:
        for statement in self.statements[first:]:
            statement.is_done = True

    def add_field(self, label: str, value: str) -> bool:
        """Records a header's `label: value`. Returns False if it is ordinary text instead."""
        key = " ".join(re.sub(r"\(.*|[_-]", " ", label.lower()).split())
        if re.search(r"(?i)utc(?![a-z])", label):
            value += " UTC"
        if not _EMPTY.fullmatch(value) and value != "~":
            self.fields.setdefault(key, value)
        self.is_unfinished |= key in ("status", "outcome") and bool(_UNFINISHED.match(value))
        if key in ("created", "updated") and not re.search(r"\d{4}", value):
            return False
        if key != "commit" and _METADATA.fullmatch(key):
            return True
        if (part := part_named(key)) is None:
            return False
        if part == "execution":
            return False
        self.add(part, value, label)
        return True

    def add_yaml(self, source: str) -> None:
        try:
            fields = load_yaml(source)
        except InputError as error:
            if error.reason != "bad_yaml":
                raise
            # Agents often leave colons unquoted, so read invalid YAML as plain header lines.
            _read_section(self, read_blocks(source.replace('"', "")), "details", "")
            return
        for key, value in fields.items():
            for item in value if isinstance(value, list) else [value]:
                for line in _flatten(item).splitlines():
                    text = plain(line.removeprefix("- "))
                    if not self.add_field(key, text) and part_named(key):
                        self.add("execution", text, key)


def read_content(blocks: list[Block], front_matter: str = "") -> Content:
    content = Content(blocks=blocks, front_matter=front_matter)
    if front_matter:
        content.add_yaml(front_matter)
    parents: list[_Heading] = []
    start = 0
    ends = [index for index, block in enumerate(blocks) if block.kind == "heading"]
    for end in [*ends, len(blocks)]:
        _, part, text = parents[-1] if parents else _Heading(0, "details", "")
        first = len(content.statements)
        has_subsections = (
            bool(parents) and end < len(blocks) and blocks[end].level > parents[-1].level
        )
        if part != "ignored":
            if topic := _topic_of(text, blocks[start:end], has_subsections):
                content.add("body" if part == "details" else part, topic, text)
            elif part in ("background", "plan") and start < end:
                # A heading such as "Options" or "What went well" hints at the kind of work.
                content.add("plan", text, text)
            _read_section(content, blocks[start:end], part, text)
        if part == "execution" and any(says_done(parent.text) for parent in parents):
            content.mark_done(first)
        if end < len(blocks):
            level, text, start = blocks[end].level, blocks[end].text, end + 1
            parents = [parent for parent in parents if parent.level < level]
            above = parents[-1].part if parents else None
            parents.append(_Heading(level, part_of_heading(above, text), text))
    return content


def _read_section(content: Content, blocks: list[Block], part: Part, heading: str) -> None:
    is_header = part in ("details", "outcome", "goal")
    part = "body" if part == "details" else part
    scope: tuple[Part, str] | None = None
    scope_is_new = False
    for block in blocks:
        if block.kind == "fence":
            _read_fence(content, block, part, heading)
        elif block.kind == "quote":
            if is_header and (found := _FIELD.fullmatch(block.text)) and not heading:
                content.fields.setdefault(found[1].lower(), found[2] or "")
        elif block.box == "open":
            content.is_unfinished |= part != "status" and bool(_UNFINISHED.match(heading))
            content.open_tasks += part in ("body", "execution", "deliverables")
        elif label := _label_of(block):
            inner = part_under(None if part == "body" else part, label)
            scope, scope_is_new = (inner, label), True
            if part_named(label) is None and not _introduces_quote(block.text):
                content.add(inner, label, heading)
        else:
            if block.after_gap and not scope_is_new:
                scope = None
            scope_is_new = False
            first = len(content.statements)
            _read_line(content, block.text, *(scope or (part, heading)), is_header)
            is_ticked = block.box == "ticked" and not _CHORE.match(block.text)
            if is_ticked or (scope and says_done(scope[1])):
                content.mark_done(first)


def _read_line(content: Content, text: str, part: Part, label: str, is_header: bool) -> None:
    if part == "ignored" or _introduces_quote(text):
        return
    for piece in _NEXT_FIELD.split(text) if is_header else (text,):
        found = _FIELD.fullmatch(piece) if ":" in piece[:42] else None
        if not found or (piece[0].islower() and CONVENTIONAL.match(piece)):
            content.add(part, piece, label)
            continue
        if is_header and content.add_field(found[1], found[2] or ""):
            continue
        if part != "status" and found[1].lower().endswith("status"):
            content.is_unfinished |= bool(_UNFINISHED.match(found[2] or ""))
        if part_named(found[1]) is not None:
            first = len(content.statements)
            content.add(part_under(part, found[1]), found[2] or "", found[1])
            if says_done(found[1]):
                content.mark_done(first)
        else:
            content.add(part, piece, label)


def _read_fence(content: Content, fence: Block, part: Part, heading: str) -> None:
    """Reads a code fence only if it is a YAML outcome, or a git log among the deliverables."""
    if fence.language in ("yaml", "yml") and _OUTCOME_KEY.search(fence.text):
        content.add_yaml(fence.text)
    elif part == "deliverables":
        for line in _LOG_LINE.findall(fence.text):
            content.add(part, plain(line), heading)


def _topic_of(heading: str, blocks: list[Block], has_subsections: bool) -> str:
    """What a heading says beyond naming its section. Empty if it only introduces a quotation."""
    if part_named(heading) is None:
        topic = _ITEM_NUMBER.sub("", heading)
    elif part_named(topic := SUBTITLE.split(heading)[-1]):
        return ""
    has_text = any(block.kind == "line" and not _introduces_quote(block.text) for block in blocks)
    return topic if has_text or has_subsections or heading.lower().split(" ")[0] in VERBS else ""


def _introduces_quote(text: str) -> bool:
    return text.endswith(":") and _INTRODUCES_QUOTE.search(text) is not None


def _label_of(block: Block) -> str:
    """The label of a short line that acts as a heading, such as `Next steps:`, or else ""."""
    text = block.text
    if text[:4].lower() == "file" and _TABLE_OF_FILES.match(text):
        return "Files changed"
    if len(text) > 40 or text.count(" ") > 3:
        return ""
    if text.endswith(":"):
        return text[:-1]
    is_name = text.replace(" ", "").isalpha() and text[0].isupper()
    is_title = is_name and (
        block.after_gap or text.istitle() or text.lower().startswith(("next", "what"))
    )
    return text if is_title and part_named(text) not in (None, "background") else ""


def _flatten(value: object) -> str:
    """A YAML value as text, one level deep only: aliases can make a small file a vast tree."""
    if isinstance(value, dict):
        return " ".join(f"{key}: {item}" for key, item in value.items() if isinstance(item, str))
    return value if isinstance(value, str) else ""
