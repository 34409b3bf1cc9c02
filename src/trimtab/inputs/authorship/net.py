"""Counts the lines that a session wrote, from its files as they were before and after it.

A file is taken as a set of lines without their spacing, so that order, layout and repetition count
for nothing.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from trimtab.core.evidence import NetChange, Uncounted
from trimtab.inputs.authorship.comments import split_comments
from trimtab.inputs.authorship.files import skips_a_test, tests_in
from trimtab.inputs.authorship.templates import near_identical
from trimtab.inputs.bookkeeping import material_of

FEW_LINES = 6
"""A change this small may fix order, indentation or punctuation, so fewer filters apply to it."""
OFTEN = 20
"""A line that is added this often does not count even once."""
REPEATS_TO_A_LINE = 3
"""Real code repeats some lines, so this many duplicate lines may count for each new line."""

_SAMPLE = 8
_ONE_QUOTE = bytes.maketrans(b"'", b'"')
_WRAPPING = b'\r\n(){}\\"`'
_ONLY_A_NUMBER = re.compile(rb"\d[\d\sTZ:+-]{0,40}")  # A count or a time, but not a version.
_IDLE_SPACE = re.compile(rb"""("[^"\n]*"|'[^'\n]*'|^[ \t]++(?=\S))|[ \t\r]+""", re.MULTILINE)


@dataclass(slots=True)
class FileDiff:
    path: str
    lines: int
    """The lines added plus deleted, as git counts them commit by commit."""
    before: bytes
    after: bytes
    """`before` and `after` are the file's text, without comments."""
    original: bytes
    """The text of the file that it was copied from, or empty."""
    added: set[bytes] = field(default_factory=set)
    removed: set[bytes] = field(default_factory=set)
    repeats: int = 0
    """How many more duplicate lines the file has than before. Negative if it has fewer."""
    uncounted: dict[Uncounted, int] = field(default_factory=dict)

    def note(self, reason: Uncounted, lines: int) -> None:
        if lines > 0:
            self.uncounted[reason] = self.uncounted.get(reason, 0) + lines

    def drop(self, side: set[bytes], lines: Iterable[bytes], reason: Uncounted) -> None:
        count = len(side)
        side.difference_update(lines)
        self.note(reason, count - len(side))


def diff_of(path: str, lines: int, before: bytes, after: bytes, original: bytes) -> FileDiff:
    before, old_comments = split_comments(path, before)
    after, comments = split_comments(path, after)
    old, new = _bare_lines(before), _bare_lines(after)
    old_set, new_set = set(old), set(new)
    diff = FileDiff(path, lines, before, after, split_comments(path, original)[0])
    changed = len(set(comments).symmetric_difference(old_comments))
    diff.note("comments", max(changed, abs(len(comments) - len(old_comments))))
    diff.added, diff.removed = new_set - old_set, old_set - new_set
    repeats = (len(new) - len(new_set)) - (len(old) - len(old_set))
    if repeats >= OFTEN - 1:
        diff.drop(diff.added, (line for line, n in Counter(new).items() if n >= OFTEN), "repeated")
    if repeats > FEW_LINES or len(diff.added) + len(diff.removed) > FEW_LINES:
        diff.repeats = repeats
    elif repeats:  # A fix may add a line that the file has elsewhere, or remove a duplicate.
        longer, shorter, side = (new, old, diff.added) if repeats > 0 else (old, new, diff.removed)
        side.update(Counter(longer) - Counter(shorter))
    return diff


def net_changes(diffs: Sequence[FileDiff]) -> list[NetChange]:
    added, removed = (set[bytes](), set[bytes]())
    for diff in diffs:
        added |= diff.added
        removed |= diff.removed
    moved, seen = added & removed, set[bytes]()
    new = {diff.path: diff.after for diff in diffs if diff.added and not diff.before}
    alike = near_identical(new)
    for diff in diffs:
        diff.added, diff.removed = diff.added - moved, diff.removed - moved
        if diff.path in alike:
            diff.drop(diff.added, list(diff.added), "near_identical")
        _drop_copied(diff)
        _drop_rewrapped(diff)
        _drop_deleted_tests(diff)
        if len(diff.added) > FEW_LINES:
            diff.drop(diff.added, diff.added & seen, "repeated")
        seen |= diff.added
    is_small = sum(diff.lines for diff in diffs) <= FEW_LINES
    return [_net_change(diff, is_small) for diff in diffs]


def _bare_lines(text: bytes) -> list[bytes]:
    return _bare(text).split()  # Only line breaks are left to split at.


def _bare(text: bytes) -> bytes:
    return text.translate(_ONE_QUOTE, b" \t\f\v,;")


def _drop_copied(diff: FileDiff) -> None:
    if diff.original:
        shared = diff.added.intersection(_bare_lines(diff.original))
        if 2 * len(shared) > len(diff.added):
            diff.drop(diff.added, shared, "copied")


def _drop_rewrapped(diff: FileDiff) -> None:
    """Drop lines that were only split or joined, which the other version has across line breaks."""
    if not (diff.added and diff.removed) or diff.before.count(b"\n") == diff.after.count(b"\n"):
        return
    # Searching for every line is slow, and a few show whether a formatter was at work.
    sample = sorted(diff.removed)[:: len(diff.removed) // _SAMPLE + 1]
    if 3 * len(_found_in(diff.after, sample)) >= len(sample):
        diff.added -= _found_in(diff.before, diff.added)
        diff.removed -= _found_in(diff.after, diff.removed)


def _found_in(text: bytes, lines: Iterable[bytes]) -> set[bytes]:
    unbroken = _bare(text).translate(None, _WRAPPING)
    return {line for line in lines if line.translate(None, _WRAPPING) in unbroken}


def _drop_deleted_tests(diff: FileDiff) -> None:
    if tests := tests_in(diff.path, diff.before):
        diff.drop(diff.added, list(filter(skips_a_test, diff.added)), "deleted_tests")
        gone = sorted(diff.removed.intersection(_bare_lines(tests)))
        # As many removed lines as it added count as rewritten tests. Only the rest are deleted.
        diff.drop(diff.removed, gone[len(diff.added) :], "deleted_tests")


def _net_change(diff: FileDiff, is_small: bool) -> NetChange:
    if _ONLY_A_NUMBER.fullmatch(diff.after):
        return NetChange(diff.path, uncounted={"counter": diff.lines})
    added = _with_repeats(len(diff.added), diff.repeats)
    removed = _with_repeats(len(diff.removed), -diff.repeats)
    diff.note("repeated", diff.repeats - (added - len(diff.added)))
    if not (added or removed or diff.uncounted):
        if is_small and _may_be_a_fix(diff):
            return NetChange(diff.path, diff.lines - diff.lines // 2, diff.lines // 2)
        return NetChange(diff.path, uncounted={"layout": diff.lines})
    diff.note("layout", diff.lines - added - removed - sum(diff.uncounted.values()))
    return NetChange(diff.path, added, removed, diff.uncounted)


def _with_repeats(lines: int, repeats: int) -> int:
    return lines + min(max(repeats, 0), REPEATS_TO_A_LINE * lines) if lines > FEW_LINES else lines


def _may_be_a_fix(diff: FileDiff) -> bool:
    """Whether source changed in order, indentation, punctuation or strings, not just in spacing."""
    if material_of(diff.path) != "source" or not (diff.before and diff.after):
        return False
    old, new = (_IDLE_SPACE.sub(rb"\1", text).split(b"\n") for text in (diff.before, diff.after))
    return list(filter(None, old)) != list(filter(None, new))
