"""Finds a secret by the name before it, as in `DB_PASS=X`, `**Password**: X` or `--token X`.

Prose uses the same words, so after an ambiguous name the value must look more like a secret.
"""

import re
from collections.abc import Iterator

NAMES = ("pass", "pw", "secret", "token", "key", "auth", "bearer", "credential", "cookie")
UNSPACED = r"\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
"""Chinese, Japanese and Korean characters, which may follow a value with no space between."""

_NAME_CHARS = 24
_SHORTEST = 4
_TOO_LONG_FOR_A_WORD = 12
_RANDOM_AFTER_A_SIGN = 8
_RANDOM_ANYWHERE = 20

_NAMED = re.compile(
    r"(?=[abckpst])"  # The names' first letters. This halves the time of a search.
    r"(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|auth|bearer|credentials?|cookie)"
    r"(?=(?P<suffix>[_-][\w-]{1,24}?)??(?: \([^()\n]{1,24}\))?[\\\"'`*_\]]{0,4}"
    r"(?P<link>[ \t]{0,16}(?::=|=>|[=:：|>])[*_]{0,2}[ \t]{0,16}| (?:is now|is|was|to):? | )"
    r"\*{0,2}\\?(?P<quote>[\"'`])?"
    rf"(?P<value>(?(quote)[^\s\"'`][^\n\"'`]{{0,119}}|"
    rf"(?:[^\s\"'`{UNSPACED}]{{4,120}}|[^\s\"'`]{{1,120}}))))",
    re.IGNORECASE,
)
_PASSWORD = re.compile(r"(?i:pass(?:word|wd|phrase|code)|secret)\Z|[A-Z]_?(?:PASS|PWD?)\Z")
_SURE_NAME = re.compile(
    r"(?i:token|bearer|pwd|[a-z\d][_-](?:pass|pw|auth|credentials?)"
    r"|(?:api|access|secret|private|auth|licen[cs]e|signing|encryption|master|account|client|app"
    r"|subscription|admin)[ _-]?key)\Z|[A-Z\d]_KEY\Z|[a-z]Pass\Z"
)
_FLAG = re.compile(r"(?:^|\s)--[\w-]+\Z")
_UP_TO = {None: re.compile(rf"[^\s\"'`{UNSPACED}]{{4,}}|[^\s\"'`]*")} | {
    q: re.compile(rf"[^\n{q}]*") for q in "\"'`"
}
_LINE_END = re.compile(r"[ \t]{0,16}(?:[\r\n，。；]|\Z)")
CLOSERS = ".,;:)]}*\\"

_REFERENCE = re.compile(
    r"\$[({]|\$[A-Z_][A-Z_\d]*\Z|\$[a-z_]+\Z|[\[<{%=*…-]|\.\.\.|https?://|[~.]{0,2}/[\w./-]*\Z"
    r"|[a-z_.]+[(\[]|[a-z]+(?:\??\.[A-Za-z_]+)+\Z|[A-Z_]+_(?:KEY|TOKEN|SECRET|PASSWORD)\Z"
    r"|(?i:none|null|true|false|string)\Z"
)
"""Matches a variable, a path, code or a placeholder, which only refers to a secret."""
_STATE = re.compile(
    r"(?i)[a-z]+(?:ed|ing)|unset|empty|(?:in)?valid|absent|present|unknown|optional"
)
_WORD = r"[A-Z]?[a-z]{1,15}(?:[A-Z][a-z]{2,12}){0,3}|[A-Z]{1,15}"
_WORDS = re.compile(rf"(?:{_WORD}|[\d,]{{1,9}}[kKM%]?)(?:[-_./ ](?:{_WORD}|v?\d{{1,4}}))*")
_PIECE = re.compile(r"[A-Za-z\d]{8,}")
_NOT_RANDOM = re.compile(
    r"[\da-f]{1,12}|[\da-f]{40}|[A-Za-z]{1,23}|[A-Z]?[a-z]+\d{1,3}|\d+[a-zA-Z]*|\d+T\d+Z?"
)
"""Matches text that is not a random secret: a commit hash, (numbered) word, quantity or time."""


def named_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end offsets of each secret in `text`."""
    at = 0
    while found := _NAMED.search(text, at):
        at = found.end()
        if _is_secret(found, text) and (
            whole := _UP_TO[found["quote"]].match(text, found.start("value"))
        ):
            at = whole.start() + len(whole[0].rstrip("\\" if found["quote"] else CLOSERS))
            yield whole.start(), at


def is_reference(value: str) -> bool:
    return bool(_REFERENCE.match(value))


def is_words(value: str) -> bool:
    return bool(_WORDS.fullmatch(value))


def ends_at(text: str, place: int) -> bool:
    """Whether the line ends at `place`, or full-width punctuation follows."""
    return bool(_LINE_END.match(text, place))


def _is_secret(found: re.Match[str], text: str) -> bool:
    value, link = found["value"].rstrip(CLOSERS), found["link"].strip(" \t*_")
    if len(value) < _SHORTEST:
        return False
    name = text[max(found.start() - _NAME_CHARS, 0) : found.end()]
    is_password = bool(_PASSWORD.search(name))
    is_sure = not found["suffix"] and (is_password or bool(_SURE_NAME.search(name)))
    if is_reference(value):  # A real secret may start with "/" or the like by chance.
        return is_sure and value[0] in "/-%*=" and _is_random(value, _RANDOM_ANYWHERE)
    if not is_sure:
        ends_a_word = found[0].islower() and text[found.start() - 1 : found.start()].isalpha()
        shortest = _RANDOM_AFTER_A_SIGN if link in ("=", ":") else _RANDOM_ANYWHERE
        return not ends_a_word and _is_random(value, shortest)

    is_assigned = found["link"] == "=" or (not link and bool(_FLAG.search(name)))
    if not link and not is_assigned:
        return _is_random(value, _RANDOM_AFTER_A_SIGN)
    if link[:1] not in "=:：>":  # After "is", or in the next cell of a table.
        return not is_words(value) and any(map(str.isdigit, value))
    if not is_words(value) and value.isascii():
        return True
    # A password may be plain words. Unlike prose, it is assigned, quoted or ends the line.
    stands_alone = found["quote"] or ends_at(text, found.end("value"))
    is_given = is_assigned or (
        bool(stands_alone) and value.isascii() and not _STATE.fullmatch(value)
    )
    return is_given and (
        is_password or len(value) >= (_RANDOM_AFTER_A_SIGN if is_assigned else _TOO_LONG_FOR_A_WORD)
    )


def _is_random(value: str, shortest: int) -> bool:
    word = value.partition(" ")[0]
    return len(word) >= shortest and not all(map(_NOT_RANDOM.fullmatch, _PIECE.findall(word)))
