"""Knows generated files by their text, and tests by their names."""

import re
from functools import lru_cache

from trimtab.inputs.bookkeeping import material_of

MINIFIED_FROM = 500
"""Bytes to the average line."""
_HEAD_BYTES = 1500

_SAYS_GENERATED = re.compile(
    rb"^[^\w\n]{1,12}(?:(?:this|the) )?(?:(?:file|code|module) )?(?:is |was |has been )?"
    rb"(?:auto(?:matically)?[- ]?generated|generated (?:automatically|by|from|using|code|file))\b"
    rb"|^[^\w\n]{1,12}(?:this file is \w+ )?@generated\b",
    re.IGNORECASE | re.MULTILINE,
)
_FORBIDS_EDITS = re.compile(rb"^[^\w\n].*\bdo not (?:edit|modify)\b", re.IGNORECASE | re.MULTILINE)
_TEST_FILE = re.compile(
    r"(?:^|[/_.-])(?:[Tt]ests?|specs?|e2e|conftest)(?:[/_.-]|$)|[a-z](?:Tests?|Spec)[./]|\.t$"
)
_TESTS_BEGIN = re.compile(rb'\n[ \t]*(?:#\[(?:cfg\(test\)|(?:\w+::)?test)\]|def test_|test ")')
_SKIPS_A_TEST = re.compile(
    rb"(?i)^(?:[\w@.=]*[@.]|#?\[)?(?:skip\w*|xfail|ignore|disabled)\b|^x(?:it|describe)\b"
)


def reads_as_generated(path: str, text: bytes) -> bool:
    head = text[:_HEAD_BYTES]
    mentions = b"generated" in head.lower()
    if mentions and _FORBIDS_EDITS.search(head):
        return True
    # Prose and data have long lines, and agents sign their reports as generated.
    return material_of(path) == "source" and (
        len(text) > MINIFIED_FROM * (text.count(b"\n") + 1)
        or bool(mentions and _SAYS_GENERATED.search(head))
    )


@lru_cache(maxsize=4096)
def is_test(path: str) -> bool:
    return material_of(path) != "prose" and _TEST_FILE.search(path) is not None


def tests_in(path: str, code: bytes) -> bytes:
    """All of a test file, or the tests at the foot of another, where Rust keeps them."""
    if is_test(path):
        return code
    found = _TESTS_BEGIN.search(code) if b"test" in code and material_of(path) == "source" else None
    return code[found.start() :] if found else b""


def skips_a_test(line: bytes) -> bool:
    return _SKIPS_A_TEST.match(line) is not None
