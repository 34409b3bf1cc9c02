"""Reduces text to word stems, so that "Fix the tests" and "fixed 3 tests" match."""

import re
from bisect import bisect
from functools import cached_property, lru_cache
from itertools import accumulate, chain

BREAK = "."
"""The stem that marks a sentence boundary. No phrase matches across it."""

_TOKEN = re.compile(r"[^\s,()\[\]{}<>\"|=*!?;:—–]{1,120}|[\n;:!?—–|]", re.ASCII)
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_][^\W_\u3040-\u30ff\u3400-\u9fff]*")
_SOURCE_FILE = re.compile(
    r"\w\.(?:py|[cm]?[jt]sx?|rs|go|java|kt|swift|rb|php|cs|cpp|cc|[ch]|lean|hs|ml|exs?|scala|lua"
    r"|dart|zig|sol|sql|vue|svelte|s?css)$"
)
_OTHER_FILE = re.compile(r"\w\.(?:md|rst|txt|jsonl?|ya?ml|toml|sh|ps1|xml|html|csv)$|/.*/")
_IDENTIFIER = re.compile(r"^(?:--|/)[a-z]|[a-z]_[a-z]|^[a-z]{2,}[A-Z][a-z]|[a-z][A-Z][a-z]+[A-Z]")
_SKIPPED = frozenset({"a", "an", "the", "my", "our", "its", "their", "this", "some", "s"})
_IRREGULAR = {
    "wrote": "write", "written": "write", "rewrote": "rewrite", "rewritten": "rewrite",
    "built": "build", "rebuilt": "rebuild", "ran": "run", "sent": "send", "made": "make",
    "found": "find", "swept": "sweep", "chose": "choose", "learnt": "learn", "dug": "dig",
    "broke": "break", "went": "go",
    "analyses": "analysis", "zero": "no", "news": "newz", "docs": "doc", "prs": "pr", "dms": "dm",
}  # fmt: skip
# These words are not stemmed, since they mean something other than their stems.
_KEPT = frozenset({"planning", "monitoring", "learnings", "findings", "tooling", "following"})


class Words:
    def __init__(self, text: str) -> None:
        self._tokens = _TOKEN.findall(text)
        self._groups = list(map(_stems_of, self._tokens))
        self.stems = list(chain.from_iterable(self._groups))

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(map(len, self._groups)))

    def quote(self, start: int, end: int) -> str:
        """The words behind `stems[start:end]`, as they were written."""
        first, last = bisect(self._ends, start), bisect(self._ends, end - 1)
        return " ".join(self._tokens[first : last + 1]).strip(".`'")


def stems(text: str) -> list[str]:
    return Words(text).stems


@lru_cache(maxsize=65536)
def _stems_of(token: str) -> tuple[str, ...]:
    if token in "\n;:!?—–|-":
        return (BREAK,)
    if (bare := token.strip(".`'")) != token:
        return (_stems_of(bare) if bare.strip("-") else ()) + (BREAK,) * token.endswith(".")
    if token.isalpha() and token[1:].islower():
        return _word_stems(token.casefold())
    # The words inside a path or an identifier name its subject, not the kind of work.
    if "." in token and _SOURCE_FILE.search(token):
        return ("sourcefil",)
    if ("." in token or "/" in token) and _OTHER_FILE.search(token):
        name = token.rpartition("/")[2].partition(".")[0].lower()
        return (_stem(name) if name in ("readme", "changelog", "roadmap") else "fil",)
    if _IDENTIFIER.search(token):
        return ("identifier",)
    if token == "0":
        return ("no",)
    lowered = token.casefold()
    if lowered.endswith(("n't", "n’t")):
        return ("not",)
    return _word_stems(lowered)


def _word_stems(text: str) -> tuple[str, ...]:
    if text.isascii() and text.isalpha():
        return () if text in _SKIPPED else (_stem(text),)
    return tuple(_stem(word) for word in _WORD.findall(text) if word not in _SKIPPED)


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    word = _IRREGULAR.get(word, word)
    if len(word) <= 3 or word in _KEPT:
        return word
    if word.endswith(("ies", "ied")):
        word = word[:-3] + "y"
    elif word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for suffix in ("ing", "ed"):
        if word.endswith(suffix) and len(word) - len(suffix) >= 3 and word != "nothing":
            word = word.removesuffix(suffix)
            break
    if word in ("not", "note"):
        return "note"  # Keep "notes" and "noted" from stemming to the negation "not".
    word = word.removesuffix("e") if len(word) > 3 else word
    if len(word) > 3 and word[-1] == word[-2]:
        word = word[:-1]
    return word.replace("iz", "is").replace("yz", "ys")
