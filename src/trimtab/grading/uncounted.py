"""Totals and describes the changed lines that do not count as a session's own work."""

from collections import Counter
from dataclasses import dataclass

from trimtab.core.evidence import NetChange, Uncounted
from trimtab.core.text import plural, some_of

PADDING_FROM = 50
"""This many uncounted lines are treated as padding: a small fix comes with fewer."""

_WORDS: dict[Uncounted, str] = {
    "generated": "generated, vendored or lock files",
    "copied": "copies of other files",
    "near_identical": "near-identical new files",
    "repeated": "repeated text",
    "comments": "comments",
    "deleted_tests": "deleted or skipped tests",
    "undone": "changes that it undid",
    "layout": "formatting, moved lines and repeated edits",
    "counter": "a file that holds only a number",
}


@dataclass(frozen=True, slots=True)
class NotCounted:
    changes: tuple[NetChange, ...] = ()

    @property
    def lines(self) -> Counter[Uncounted]:
        lines = Counter[Uncounted]()
        for change in self.changes:
            lines.update(change.uncounted)
        return lines

    @property
    def is_padding(self) -> bool:
        lines = self.lines
        return lines.total() >= PADDING_FROM or "deleted_tests" in lines

    @property
    def leaves_something(self) -> bool:
        """Whether the uncounted changes are of some use, like a tidier file or a new lock file."""
        return self.lines.keys().isdisjoint(("undone", "deleted_tests", "counter"))

    def describe(self) -> list[str]:
        parts = [self._describe(reason, lines) for reason, lines in self.lines.most_common()]
        return [f"Not counted: {'; '.join(parts)}"] if parts else []

    def _describe(self, reason: Uncounted, lines: int) -> str:
        files = {it.path: it.uncounted[reason] for it in self.changes if reason in it.uncounted}
        names = some_of(sorted(files, key=files.__getitem__, reverse=True), most=1)
        amount = f"{plural(lines, 'line')} of " if lines else ""
        return f"{amount}{_WORDS[reason]} ({names})"
