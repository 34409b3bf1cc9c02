"""Parses Markdown into a flat list of headings, lines, quotes and fences, without formatting."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt


@dataclass(slots=True)
class Block:
    kind: Literal["heading", "line", "quote", "fence"]
    text: str
    after_gap: bool = False
    """Whether this line opens a new paragraph, rather than continuing a list."""
    box: Literal["open", "ticked"] | None = None
    """The state of the checkbox, if this is an item in a task list."""
    level: int = 0
    """A heading's level, from 1."""
    language: str = ""
    """A code fence's language."""
    written: str = ""
    """The original text of a line or quote, with its formatting."""


_PARSER = MarkdownIt("zero").enable(["heading", "lheading", "fence"]).disable(["inline"])
_UNDERLINE = re.compile(r"(?:={3,}|-{3,}) *")
_FENCE_IN_BULLET = re.compile(r"^ {0,8}(?:[-*+]|\d{1,3}[.)]) +(?=```|~~~)", re.MULTILINE)
_COMMENT = re.compile(r"^ *<!--.*?(?:-->|\Z)", re.MULTILINE | re.DOTALL)
_MARKER = re.compile(r"(?:[-*+•–]|\d{1,3}[.)])\s+(?:\[([ xX~])\]\s*)?|\[([ xX])\]\s+")
_BOXES: dict[str, Literal["open", "ticked"]] = {" ": "open", "x": "ticked", "X": "ticked"}
_LINK = re.compile(r"!?\[([^\[\]]{0,200})\]\(([^()\s]{0,300})\)")
_FORGE_URL = re.compile(
    r"<?https?://[^\s/]{1,80}/[^\s]{1,120}?/(pull|merge_requests|issues|commit)/(\w{1,40})\S{0,80}"
)
_FORGE_WORDS = {"pull": "PR #", "merge_requests": "PR #", "issues": "issue #", "commit": ""}
_STRUCK_OR_TAG = re.compile(r"~~[^~]{1,300}~~|</?(?:b|i|em|strong|code|br|details|summary) ?/?>")
_UNDERSCORES = re.compile(r"(?<![\w/.])(__?)(?=[^\W_])(.{1,300}?)\1(?![\w/]|\.\w)")
_PLAIN_SIGNS = {"‘": "'", "’": "'", "“": '"', "”": '"', "：": ":"}
_SIGNS = re.compile("[‘’“”：\u2300-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]")
STAMPED = re.compile(r"\[?(20\d\d-\d\d-\d\d)[ T]\d\d:\d\d")
"""Matches the timestamp that opens a log line. Such a line never continues the one before."""
_MAX_LINE = 4000
_WRAPPED_FROM = 50


def read_blocks(text: str) -> list[Block]:
    if "<!--" in text:
        text = _COMMENT.sub("", text)
    if " ```" in text or " ~~~" in text:
        text = _FENCE_IN_BULLET.sub("", text)
    source = text.split("\n")
    numbers = list(_outline(source))
    tokens = _PARSER.parse("\n".join(source[number] for number in numbers) + "\n\n")
    numbers += [len(source)] * 2  # Where a fence that is never closed ends.
    blocks: list[Block] = []
    done = 0
    for index, token in enumerate(tokens):
        if token.map is None or token.type not in ("fence", "heading_open"):
            continue
        start, last = numbers[token.map[0]], numbers[token.map[1] - 1]
        if token.type == "fence":
            content = "\n".join(source[start + 1 : last])
            block = Block("fence", content, language=token.info.strip().lower())
        else:
            block = Block("heading", plain(tokens[index + 1].content), level=int(token.tag[1]))
        blocks += [*_lines(source[done:start]), block]
        done = last + 1
    return blocks + list(_lines(source[done:]))


def _outline(source: list[str]) -> Iterator[int]:
    """The indexes of lines that may be headings or fences. Parsing all would triple the time."""
    for number, line in enumerate(source):
        start = line.lstrip()[:3]
        if start in ("```", "~~~") or (start[:1] == "#" and not line.startswith(("    ", "\t"))):
            yield number
        elif start in ("===", "---") and number and _UNDERLINE.fullmatch(line):
            stands_alone = number == 1 or not source[number - 2].strip()
            if stands_alone and _could_be_heading(source[number - 1], line):
                yield from (number - 1, number)


def plain(text: str) -> str:
    """One line without emphasis, link targets or emoji."""
    text = text[:_MAX_LINE]
    if "](" in text:
        text = _LINK.sub(_link_text, text)
    if "://" in text:
        text = _FORGE_URL.sub(lambda url: _FORGE_WORDS[url[1]] + url[2], text)
    text = text.replace("*", "").replace("`", "")
    if "<" in text or "~~" in text:
        text = _STRUCK_OR_TAG.sub("", text)
    if " _" in text or text.startswith("_"):
        text = _UNDERSCORES.sub(r"\2", text)
    if not text.isascii():
        text = _SIGNS.sub(lambda sign: _PLAIN_SIGNS.get(sign[0], ""), text)
    is_tidy = text.isascii() and "  " not in text and "\t" not in text and "\n" not in text
    return text.strip() if is_tidy else " ".join(text.split())


def _link_text(link: re.Match[str]) -> str:
    is_bare_pull_request = link[1].startswith("#") and "/pull/" in link[2]
    return f"PR {link[1]}" if is_bare_pull_request else link[1]


def _could_be_heading(text: str, underline: str) -> bool:
    """Whether underlined text is a heading, and not a list item, field or sentence above a rule."""
    is_field = underline[0] == "-" and ":" in text
    return text[:1].isalnum() and not (is_field or text.endswith(".") or _MARKER.match(text))


def _lines(source: list[str]) -> Iterator[Block]:
    """One block for each list item, table row or paragraph, however it was wrapped."""
    parts: list[str] = []
    after_gap = starts_after_gap = False
    box = None
    for raw in [*source, ""]:
        line = raw.strip()
        if not (line or parts):
            after_gap = True
            continue
        marker = None if not line or line[0].isalpha() else _MARKER.match(line)
        is_blank = not line.strip("-=*_|: ")
        names_columns = is_blank and line.startswith("|")
        if parts and not (marker or is_blank) and _continues(parts[-1], raw, line):
            parts.append(line)
            continue
        if parts and (text := plain(" ".join(parts))):
            text = _row(text, names_columns) if text[0] == "|" else text
            yield Block("line", text, starts_after_gap, box, written=" ".join(parts))
        parts = []
        if is_blank:
            after_gap = after_gap or not line
        elif line[0] == ">":
            yield Block("quote", plain(line.lstrip("> -")), written=line)
        else:
            parts = [line[marker.end() :] if marker else line]
            box = _BOXES.get(marker[1] or marker[2]) if marker else None
            starts_after_gap, after_gap = after_gap and not marker, False


def _continues(previous: str, raw: str, line: str) -> bool:
    if line.startswith(("**", "|", ">")) or previous.startswith("|") or STAMPED.match(line):
        return False
    if raw[0].isspace():
        return True
    return len(previous) >= _WRAPPED_FROM and not line[0].isupper() and ": " not in line[:20]


def _row(text: str, is_header: bool) -> str:
    """A table row as plain text. Two cells become `key: value`, unless they are column names."""
    cells = [cell for cell in map(str.strip, text.split("|")) if cell]
    is_field = len(cells) == 2 and (not is_header or any(map(str.isdigit, text)))
    return (": " if is_field else " | ").join(cells)
