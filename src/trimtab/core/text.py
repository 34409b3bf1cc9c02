"""Untrusted text made safe to store and show."""

import re
from collections.abc import Iterable

# Terminal escapes and other controls, lone surrogates, and marks that hide or reorder text.
_UNPRINTABLE = re.compile(
    "\x1b\\[[0-?]{0,32}[ -/]{0,8}[@-~]"
    "|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff"
    "\u200b\u202a-\u202e\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
)
_NO_QUOTES = str.maketrans('"“”＂', "''''")
_NO_TAGS = str.maketrans("<>＜＞", "‹›‹›")


def printable(text: str) -> str:
    """Remove characters that a terminal would act on or DuckDB reject. Tabs and newlines stay."""
    if text.replace("\n", "").isprintable():  # The usual case, and several times quicker.
        return text
    return _UNPRINTABLE.sub("", text)


def contains_any(text: str, words: Iterable[str]) -> bool:
    for word in words:  # noqa: SIM110 - `any` is slower, and this runs for every tool call.
        if word in text:
            return True
    return False


def one_line(text: str, limit: int = 120) -> str:
    """One printable line of at most `limit` characters."""
    line = " ".join(printable(text[: limit * 20]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def whole_sentences(text: str, limit: int) -> str:
    """As many opening sentences of `text` as fit in `limit` characters, which may be none."""
    if len(text) <= limit:
        return text
    return text[: max(text.rfind(stop, 0, limit + 1) for stop in (". ", "! ", "? ")) + 1]


def beside(value: float, threshold: float, digits: int = 2) -> str:
    """Format `value` with enough digits to show which side of `threshold` it is on.

    For example, 0.549 against 0.55 gives "0.549", where "0.55" would mislead.
    """
    while (round(value, digits) < threshold) != (value < threshold):
        digits += 1
    return f"{value:.{digits}f}"


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def quoted(text: str, limit: int = 120) -> str:
    """Untrusted text on one line in double quotes. Double quotes inside it become single ones."""
    return f'"{without_tags(one_line(text, limit)).translate(_NO_QUOTES)}"'


def without_tags(text: str) -> str:
    """Replace angle brackets, so the text cannot close the tags that wrap a hook's output."""
    return text.translate(_NO_TAGS)


def listed(parts: list[str]) -> str:
    """Join the parts in the form "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def some_of(names: list[str], most: int = 2) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")
