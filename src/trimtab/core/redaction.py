"""Credentials are removed from any text before it is stored or sent to a judge."""

import re

from trimtab.core.text import printable

REDACTED = "[redacted]"

_TOKENS = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|\Z)"
    r"|(?<![\w-])(?:sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|gh[pousr]_\w{20,}|github_pat_\w{20,}"
    r"|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}"
    r"|(?:hf|npm|gsk)_[A-Za-z0-9]{30,}|pypi-[\w-]{40,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})"
)
_AFTER_A_NAME = re.compile(
    r"(?i)((?:password|passwd|secret|token|api[_-]?key|(?:access|secret|private)[_-]?key)"
    r"[\"']?[ \t]{0,3}[=:][ \t]{0,3}[\"']?"
    r"|--(?:password|token|api-key)[ \t]|\bbearer[ \t]|authorization:[ \t]?(?:basic|token)[ \t])"
    r"[^\s\"']{6,}"
)
_TELLTALES = ("passw", "secret", "token", "key", "bearer", "authorization")
_URL_PASSWORD = re.compile(r"(://[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)")


def redact(text: str) -> str:
    text = _TOKENS.sub(REDACTED, text)
    lowered = text.lower()
    if any(word in lowered for word in _TELLTALES):  # Far quicker than the pattern.
        text = _AFTER_A_NAME.sub(rf"\1{REDACTED}", text)
    return _URL_PASSWORD.sub(rf"\1{REDACTED}", text) if "@" in text else text


def excerpt(text: str, limit: int) -> str:
    """The start of a text, fit to store. It is redacted before the cut can split a secret."""
    return redact(printable(text[: limit + 500]))[:limit]
