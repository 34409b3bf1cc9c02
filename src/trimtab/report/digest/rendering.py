"""A digest as text or as Markdown."""

import re
from collections.abc import Iterator

from trimtab.core.text import one_line
from trimtab.report.digest.model import Digest, Item

IDS_SHOWN = 3
_LONGEST = 1000
# `_MARKUP` matches what Markdown would format. `_REFERENCE` matches where a code host or a chat app
# would see a link or a mention.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]|^[-+=#]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")
_REFERENCE = re.compile(
    r"(?<=[@#])(?=\w)|(?<=:)(?=//)|(?<=www)(?=\.)|(?<=GH)(?=-\d)", re.IGNORECASE
)
_WORD_JOINER = "\u2060"


def text_lines(digest: Digest, *, with_sessions: bool = False) -> Iterator[tuple[str, str]]:
    """Each line with its style."""
    yield digest.summary, "bold"
    yield digest.state, ""
    for section in digest.sections():
        yield f"\n{section.heading}", "bold"
        for item in section.items:
            where = f" ({item.source})" if item.source else ""
            if section.name == "done" and item.session_ids and not with_sessions:
                where = f" [{item.session_ids[0]}]"
            yield _line(f"  - {item.text}{where}") + _see(item), ""
            yield from ((_line(f"      {detail}"), "") for detail in item.details)
            if with_sessions:
                yield from ((f"      {id}", "dim") for id in item.session_ids)


def as_text(digest: Digest) -> str:
    return "\n".join(line for line, _ in text_lines(digest))


def as_markdown(digest: Digest) -> str:
    """The digest as Markdown, with its text escaped so that it cannot format, link or notify."""
    lines = [f"**{_escaped(digest.summary)}**", "", _escaped(digest.state)]
    for section in digest.sections():
        lines += ["", f"### {section.heading}", ""]
        for item in section.items:
            where = f" ({_code(item.source)})" if item.source else ""
            lines.append(f"- {_escaped(item.text)}{where}{_see(item)}")
            lines += (f"  - {_escaped(detail)}" for detail in item.details)
            if section.name == "done" and (ids := item.session_ids):
                more = ", …" * (len(ids) > IDS_SHOWN)
                lines.append(f"  - Sessions: {', '.join(map(_code, ids[:IDS_SHOWN]))}{more}")
    return "\n".join(lines)


def _line(text: str) -> str:
    return text.replace("\n", " ")


def _see(item: Item) -> str:
    return f" See `{item.command}`." if item.command else ""


def _escaped(text: str) -> str:
    return _REFERENCE.sub(_WORD_JOINER, _MARKUP.sub(r"\\\g<0>", one_line(text, _LONGEST)))


def _code(text: str) -> str:
    return "`" + one_line(text, _LONGEST).replace("`", "'") + "`"
