"""Recognises generated files by their text, and tests by their names."""

import re
from functools import lru_cache

from trimtab.inputs.bookkeeping import material_of

MINIFIED_FROM = 500
"""A source file whose average line is longer than this many bytes counts as minified."""
_HEAD_BYTES, _TOP_LINES = 1500, 8

_IN_A_COMMENT = rb"^[ \t]*[^\w\s][^\w\n]{0,12}"
_SAYS_GENERATED = re.compile(
    _IN_A_COMMENT + rb"(?:(?:this|the) )?(?:(?:file|code|module) )?(?:is |was |has been )?"
    rb"(?:auto(?:matically)?[- ]?generated|generated (?:automatically|by|from|using|code|file))\b",
    re.IGNORECASE | re.MULTILINE,
)
_FORBIDS_EDITS = re.compile(
    _IN_A_COMMENT + rb".*(?:\bdo not (?:edit|modify)|@generated)\b", re.I | re.M
)
_TEST_FILE = re.compile(
    r"(?:^|[/_.-])(?:[Tt]ests?|specs?|e2e|conftest)(?:[/_.-]|$)|[a-z](?:Tests?|Spec)[./]|\.t$"
)
_TESTS_BEGIN = re.compile(rb'\n[ \t]*(?:#\[(?:cfg\(test\)|(?:\w+::)?test)\]|def test_|test ")')
_SKIPS_A_TEST = re.compile(
    rb"(?i)^(?:[\w@.=]*[@.]|#?\[)?(?:skip\w*|xfail|ignore|disabled)\b|^x(?:it|describe)\b"
)


def reads_as_generated(path: str, text: bytes) -> bool:
    """Whether the file's header says that it is generated, or it is minified source.

    Only the top is searched, since later text may just mention generated files.
    """
    head = text[:_HEAD_BYTES]  # In source, a licence may come first.
    is_source = material_of(path) == "source"
    if b"generated" in head.lower():
        top = b"\n".join(head.split(b"\n")[:_TOP_LINES])
        if _FORBIDS_EDITS.search(head if is_source else top):
            return True
        # Only in source: agents mark prose that they wrote themselves as "generated".
        if is_source and _SAYS_GENERATED.search(top):
            return True
    return is_source and len(text) > MINIFIED_FROM * (text.count(b"\n") + 1)


@lru_cache(maxsize=4096)
def is_test(path: str) -> bool:
    return material_of(path) != "prose" and _TEST_FILE.search(path) is not None


def tests_in(path: str, code: bytes) -> bytes:
    """The file's test code: all of a test file, or the tests at the end of another, as in Rust."""
    if is_test(path):
        return code
    found = _TESTS_BEGIN.search(code) if b"test" in code and material_of(path) == "source" else None
    return code[found.start() :] if found else b""


def skips_a_test(line: bytes) -> bool:
    return _SKIPS_A_TEST.match(line) is not None
