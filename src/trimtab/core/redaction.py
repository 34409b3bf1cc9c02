"""Removes credentials from text before it is stored or sent.

In the patterns, every repetition that can fail is bounded, so matching takes linear time.
"""

import re
import string
from collections.abc import Iterable, Mapping
from typing import Any

from trimtab.core.named_secrets import NAMES, named_secrets
from trimtab.core.password_labels import (
    ASCII_LABELS,
    OTHER_LABELS,
    labelled_passwords,
    strong_passwords,
)
from trimtab.core.secret_patterns import (
    COOKIES,
    IN_URLS_AND_HEADERS,
    WITH_AN_OPTION,
    WITHOUT_AN_OPTION,
    cookies_in_objects,
)
from trimtab.core.text import contains_any, printable

REDACTED = "[redacted]"

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----[\s\S]*?"
    r"(?:-----END [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----|\Z)"
)
_ISSUED = re.compile(
    r"(?<![A-Za-z0-9])(?:sk-(?<!-sk-)[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|gh[pousr]_\w{20,}"
    r"|github_pat_\w{20,}|gl(?:pat|rt|dt)-[\w-]{16,}|(?:xox[a-z]|xapp)-[\w-]{10,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|pypi-[\w-]{40,}"
    r"|(?:ya29\.|GOCSPX-|hv[sb]\.|dckr_pat_|tskey-|ATATT|AGE-SECRET-KEY-|sntry[su]_)[\w=-]{16,}"
    r"|(?:(?:xai|pplx|nvapi|tvly|tvly-dev|csk|fc|pa|key)-|(?:hf|npm|gsk|r8|fw|sk|sbp|ntn|whsec|secret"
    r"|lin_api|do[por]_v1|shp(?:at|ss|ca)|lsv2_[a-z]{2}|pcsk|ph[xs])_|dapi)[A-Za-z0-9]{20}[\w-]*"
    r"|SG\.[\w-]{16,64}\.[\w-]{16,}|eyJ(?<![_-]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,})"
)
"""Matches tokens that start with their issuer's prefix, such as `ghp_` or `sk-`."""
_TELEGRAM_TOKEN = re.compile(r"(?<!\d)\d{8,12}:AA[\w-]{30,}")


def _by_keyword(*tables: Mapping[tuple[str, ...], str]) -> list[tuple[str, str]]:
    return [
        (keyword, table[keywords]) for table in tables for keywords in table for keyword in keywords
    ]


_ANYWHERE = _by_keyword(IN_URLS_AND_HEADERS, COOKIES, WITHOUT_AN_OPTION)
_WITH_OPTIONS = _ANYWHERE + _by_keyword(WITH_AN_OPTION)
_EVERY_LABEL = ASCII_LABELS + OTHER_LABELS

_TOKEN_CHARACTERS = (string.ascii_letters + string.digits + "_-").encode()
_AS_ONE_LETTER = bytes.maketrans(_TOKEN_CHARACTERS, b"x" * len(_TOKEN_CHARACTERS))
_SHORTEST_TOKEN = b"x" * 15


def redact(text: str) -> str:
    """Replace each credential with `[redacted]`. For speed, a cheap test guards each pattern."""
    lowered = text.lower()
    if "private key" in lowered:
        text = _PRIVATE_KEY.sub(REDACTED, text)
    if ":AA" in text:
        text = _TELEGRAM_TOKEN.sub(REDACTED, text)
    if "eyj" in lowered or _has_a_long_word(text):
        text = _ISSUED.sub(REDACTED, text)
    text = _redact_by_keywords(text, lowered)
    return _masked(text, strong_passwords(text)) if ":" in text or "：" in text else text


def _has_a_long_word(text: str) -> bool:
    return _SHORTEST_TOKEN in text.encode(errors="replace").translate(_AS_ONE_LETTER)


def _redact_by_keywords(text: str, lowered: str) -> str:
    for keyword, pattern in _WITH_OPTIONS if " -" in text or "\\\n" in text else _ANYWHERE:
        if keyword in lowered:
            text = _masked(text, (it.span("secret") for it in re.finditer(pattern, text)))
    if "cookie" in lowered or "httponly" in lowered:
        text = _masked(text, cookies_in_objects(text))
    if contains_any(lowered, NAMES):
        text = _masked(text, named_secrets(text))
    for label in ASCII_LABELS if text.isascii() else _EVERY_LABEL:
        if label in lowered:
            text = _masked(text, labelled_passwords(text, label))
    return text


def redact_values(document: Any) -> Any:
    """A copy of a JSON document with every string redacted, including the keys."""
    if isinstance(document, dict):
        return {redact(key): redact_values(value) for key, value in document.items()}
    if isinstance(document, list):
        return [redact_values(value) for value in document]
    return redact(document) if isinstance(document, str) else document


def excerpt(text: str, limit: int) -> str:
    """The start of `text`, safe to store. It is redacted first, so no cut can split a secret."""
    return redact(printable(text[: limit + 500]))[:limit]


def _masked(text: str, secrets: Iterable[tuple[int, int]]) -> str:
    kept, at = [], 0
    for start, end in secrets:
        kept.append(text[at:start])
        at = end
    return REDACTED.join([*kept, text[at:]])
