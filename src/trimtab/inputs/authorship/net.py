"""Counts the lines that a session wrote, from its files as they were before and after it.

A file is taken as a bag of lines without their spacing, so that order and layout count for nothing.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trimtab.core.evidence import NetChange, Uncounted
from trimtab.inputs.authorship.comments import split_comments
from trimtab.inputs.authorship.files import skips_a_test, tests_in
from trimtab.inputs.authorship.templates import near_identical
from trimtab.inputs.bookkeeping import material_of

FEW_LINES = 6
"""So small a change may be a fix of order, indentation or punctuation, and is taken as it is."""
PADDING_FROM = 20
"""A line that is added this often does not count even once."""

Lines = Counter[bytes]
_ONE_QUOTE = bytes.maketrans(b"'", b'"')
_TOKEN = re.compile(rb"[\w\x80-\xff]+|[^\s\w\"'`,;(){}\\]")
_IDLE_SPACE = re.compile(rb"""("[^"\n]*"|'[^'\n]*'|^[ \t]++(?=\S))|[ \t\r]+""", re.MULTILINE)


@dataclass(slots=True)
class FileDiff:
    path: str
    lines: int
    """Added and deleted, as git counts them commit by commit."""
    before: bytes
    after: bytes
    """Both without comments."""
    added: Lines
    removed: Lines
    uncounted: Counter[Uncounted]
    original: bytes = b""
    """The file that it was copied from."""

    def drop(self, side: Lines, lines: Iterable[bytes], reason: Uncounted) -> None:
        self.uncounted[reason] += sum(side.pop(line, 0) for line in list(lines))


def diff_of(path: str, lines: int, before: bytes, after: bytes) -> FileDiff:
    comments = 0
    if material_of(path) == "source":
        (before, old), (after, new) = split_comments(path, before), split_comments(path, after)
        comments = sum(side.total() for side in _difference(old, new)) if old != new else 0
    removed, added = _difference(_bare_lines(before), _bare_lines(after))
    return FileDiff(path, lines, before, after, added, removed, Counter({"comments": comments}))


def net_changes(diffs: Sequence[FileDiff]) -> list[NetChange]:
    _drop_moved(diffs)
    new = {diff.path: diff.after.splitlines() for diff in diffs if diff.added and not diff.before}
    alike, seen = near_identical(new), set[bytes]()
    for diff in diffs:
        if diff.path in alike:
            diff.drop(diff.added, diff.added, "near_identical")
        if diff.original:
            diff.drop(
                diff.added, _bare_lines(split_comments(diff.path, diff.original)[0]), "copied"
            )
        _drop_rewrapped(diff)
        _drop_deleted_tests(diff)
        _drop_repeated(diff, seen)
    if sum(diff.lines for diff in diffs) <= FEW_LINES:
        return list(map(_small_change, diffs))
    return list(map(_net_change, diffs))


def _bare(text: bytes) -> bytes:
    return text.translate(_ONE_QUOTE, b" \t\f\v,;")


def _bare_lines(text: bytes) -> list[bytes]:
    return _bare(text).splitlines()


def _difference(old: list[bytes], new: list[bytes]) -> tuple[Lines, Lines]:
    """Those removed and those added. Most lines are neither, and a set skips them fastest."""
    before, after = Counter(old), Counter(new)
    removed, added = Lines(), Lines()
    for line in sorted({line for line, _ in before.items() ^ after.items()} - {b""}):
        gain = after.get(line, 0) - before.get(line, 0)
        (added if gain > 0 else removed)[line] = abs(gain)
    return removed, added


def _drop_moved(diffs: Sequence[FileDiff]) -> None:
    """Lines that left one file and entered another."""
    sources: dict[bytes, list[Lines]] = {}
    for diff in diffs:
        for line in diff.removed:
            sources.setdefault(line, []).append(diff.removed)
    for diff in diffs:
        for line in diff.added.keys() & sources.keys():
            while sources[line] and line in diff.added:
                moved = min(diff.added[line], sources[line][-1][line])
                for side in (diff.added, sources[line][-1]):
                    side[line] -= moved
                    if not side[line]:
                        del side[line]
                if line not in sources[line][-1]:
                    sources[line].pop()


def _drop_rewrapped(diff: FileDiff) -> None:
    """Where lines were split or joined, only those with a word that came or went are changed."""
    if not (diff.added and diff.removed) or diff.added.total() == diff.removed.total():
        return
    old, new = _tokens(diff.before, diff.removed), _tokens(diff.after, diff.added)
    old_tokens, new_tokens = _all_tokens(old, diff.removed), _all_tokens(new, diff.added)
    for side, tokens, surplus in (
        (diff.removed, old, old_tokens - new_tokens),
        (diff.added, new, new_tokens - old_tokens),
    ):
        for line, own in tokens.items():
            if any(surplus[token] > 0 for token in own):
                surplus.subtract(own)
            else:
                del side[line]


def _tokens(text: bytes, lines: Lines) -> dict[bytes, list[bytes]]:
    as_written = dict(zip(_bare_lines(text), text.splitlines(), strict=False))
    return {line: _TOKEN.findall(as_written[line]) for line in lines}


def _all_tokens(tokens: dict[bytes, list[bytes]], lines: Lines) -> Counter[bytes]:
    return Counter(token for line, count in lines.items() for token in tokens[line] * count)


def _drop_deleted_tests(diff: FileDiff) -> None:
    skips = list(filter(skips_a_test, diff.added))
    if (diff.removed or skips) and (tests := tests_in(diff.path, diff.before)):
        diff.drop(diff.added, skips, "deleted_tests")
        gone = [line for line in dict.fromkeys(_bare_lines(tests)) if line in diff.removed]
        # As many as it added were rewritten, not deleted.
        diff.drop(diff.removed, gone[len(diff.added) :], "deleted_tests")


def _drop_repeated(diff: FileDiff, seen: set[bytes]) -> None:
    """`seen` gathers the lines that the session added to its other files."""
    if diff.added.total() > FEW_LINES:
        often = {line for line, count in diff.added.items() if count >= PADDING_FROM}
        known = diff.added.keys() & _bare_lines(diff.before)
        diff.drop(diff.added, often | known | (diff.added.keys() & seen), "repeated")
        diff.uncounted["repeated"] += diff.added.total() - len(diff.added)
        diff.added = Counter(diff.added.keys())
    seen.update(diff.added)


def _small_change(diff: FileDiff) -> NetChange:
    change = _net_change(diff)
    if change.uncounted.keys() != {"layout"} or not (diff.before and diff.after):
        return change
    old, new = (_IDLE_SPACE.sub(rb"\1", text).split(b"\n") for text in (diff.before, diff.after))
    if material_of(diff.path) != "source" or [*filter(None, old)] == [*filter(None, new)]:
        return change
    if change.added or change.removed:
        return change
    return NetChange(diff.path, diff.lines - diff.lines // 2, diff.lines // 2)


def _net_change(diff: FileDiff) -> NetChange:
    added, removed = diff.added.total(), diff.removed.total()
    diff.uncounted["layout"] += diff.lines - added - removed - diff.uncounted.total()
    uncounted = dict(+diff.uncounted)
    if not (added or removed or uncounted):
        uncounted = {"layout": 0}
    return NetChange(diff.path, added, removed, uncounted)
