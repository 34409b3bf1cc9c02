"""Parses the tool calls in a gptme reply: code fences, `@tool(id): {…}` lines or XML."""

import html
import json
import re
from typing import NamedTuple

from trimtab.inputs.transcripts.calls import EDIT_TOOLS, SHELL_TOOLS

# A fence tagged with anything else, such as `python` or `bash`, is only an example.
_TOOLS = frozenset(
    {"append", "choice", "clarify", "complete", "elicit", "form", "gh", "hashline_edit", "ipython",
     "mcp", "memory", "morph", "patch", "patch_many", "progress", "py", "read",
     "request_tool_change", "restart", "save", "shell", "tmux", "todo", "todoread", "todowrite",
     "vent", "watch"}
)  # fmt: skip
_START = re.compile(
    r"^(?P<ticks>`{3,20})(?P<tag>[^`\n]*+)$|^@(?P<tool>[\w.-]++)\((?P<id>[^()\s]++)\): *+(?=\{)"
    r"|<(?P<element>tool-use|think|thinking)>",
    re.MULTILINE,
)
_FENCE = re.compile(r"^(`{3,20})([^`\n]*+)$", re.MULTILINE)
_XML_CALL = re.compile(r"""<([\w.-]++)(?:\s++args=(["'])([^<>\n]{0,500}?)\2)?[^<>]{0,500}+>""")
_JSON = json.JSONDecoder(strict=False)


class GptmeCall(NamedTuple):
    tool: str
    arguments: object
    id: str = ""


def split_reply(content: str) -> tuple[str, list[GptmeCall]]:
    """What the assistant said, and what it called."""
    said: list[str] = []
    calls: list[GptmeCall] = []
    position = 0
    while found := _START.search(content, position):
        said.append(content[position : found.start()])
        if found["ticks"]:
            body, position = _fenced(content, found.end(), found["ticks"])
            tool, _, argument = found["tag"].strip().partition(" ")
            if tool in _TOOLS and (argument or tool not in EDIT_TOOLS or tool == "patch_many"):
                calls.append(_written_call(tool, argument, body))
            else:
                said.append(content[found.start() : position])
        elif found["tool"]:
            arguments, position = _json_at(content, found.end())
            calls.append(GptmeCall(found["tool"], arguments, found["id"]))
        else:
            body, position = _until(content, found.end(), f"</{found['element']}>")
            if found["element"] == "tool-use":
                calls += _xml_calls(body)
    return "".join([*said, content[position:]]).strip(), calls


def _written_call(tool: str, argument: str, body: str) -> GptmeCall:
    argument, body = argument.strip(), body.strip()
    if tool == "gh":
        return GptmeCall(tool, {"command": f"gh {(argument or body).removeprefix('gh ')}"})
    if tool in SHELL_TOOLS:
        return GptmeCall(tool, {"command": body or argument})
    return GptmeCall(tool, {"path": argument, "content": body})


def _fenced(content: str, start: int, ticks: str) -> tuple[str, int]:
    """A code fence's body and end position. Fences can nest, as when a Markdown file is saved."""
    depth = 1
    for fence in _FENCE.finditer(content, start):
        if fence[1] == ticks:
            depth += 1 if fence[2].strip() else -1
            if not depth:
                return content[start : fence.start()], fence.end()
    return content[start:], len(content)


def _until(content: str, start: int, closing: str) -> tuple[str, int]:
    end = content.find(closing, start)
    return (content[start:], len(content)) if end < 0 else (content[start:end], end + len(closing))


def _json_at(content: str, start: int) -> tuple[object, int]:
    text, end = _until(content, start, "\n@")  # So that a broken call does not scan all the rest.
    try:
        arguments, length = _JSON.raw_decode(text)
    except (ValueError, RecursionError):
        return None, start + len(text)
    clean = json.dumps(arguments, ensure_ascii=False).encode(errors="replace")
    return json.loads(clean), min(start + length, end)


def _xml_calls(block: str) -> list[GptmeCall]:
    calls, position = [], 0
    while found := _XML_CALL.search(block, position):
        body, position = "", found.end()
        if not found[0].endswith("/>"):
            body, position = _until(block, position, f"</{found[1]}>")
        calls.append(_written_call(found[1], html.unescape(found[3] or ""), html.unescape(body)))
    return calls
