"""Evidence: the facts about what a session did, in one form for every kind of input."""

from dataclasses import dataclass, field
from typing import Literal

MAX_COMMITS = 50
MAX_FILES = 200

Uncounted = Literal[
    "generated", "copied", "near_identical", "repeated", "comments", "deleted_tests", "undone",
    "layout", "counter",
]  # fmt: skip
"""The reasons why changed lines may not count as work that the session wrote."""


@dataclass(frozen=True, slots=True)
class Commit:
    subject: str = ""
    paths: tuple[str, ...] = ()
    id: str = ""
    """The commit's hash, or a prefix of it."""
    lines: tuple[int, ...] = ()
    """Lines added and deleted in each of `paths`. Empty where git has not shown them."""


@dataclass(frozen=True, slots=True)
class NetChange:
    """The code or text that a session wrote in one file, over all of its commits together."""

    path: str
    added: int = 0
    removed: int = 0
    uncounted: dict[Uncounted, int] = field(default_factory=dict)
    """The other lines that the commits changed in this file, by the reason they do not count."""

    @property
    def lines(self) -> int:
        return self.added + self.removed


@dataclass(frozen=True, slots=True)
class Evidence:
    """What one input says that a session did.

    It holds facts only. The grader decides which of them are mere bookkeeping, so stored evidence
    can be graded again under new settings.
    """

    commits: tuple[Commit, ...] = ()
    files: tuple[str, ...] = ()
    """Distinct files written, relative to the project where it is known."""
    net: tuple[NetChange, ...] = ()
    """The net change to each file whose content is known. It overrides the commits' `lines`."""
    prs_opened: int = 0
    prs_merged: int = 0
    ci_fixes: int = 0
    issues_closed: int = 0
    published: int = 0
    """Posts, releases and deployments."""
    interactions: int = 0
    """Reviews, comments, replies and issues filed."""
    findings: int = 0
    """The number of findings from a review or an investigation."""
    other_output: int = 0
    """Finished work that a journal or record reports without naming a commit or file."""
    journal_files: tuple[str, ...] = ()
    """The files known to be the session's journal, whatever they are called."""
    is_account: bool = False
    """The evidence comes from a journal, so the session's own words may be the only proof."""
    shown: bool = False
    """Git or a transcript confirms the commits and files, so they are more than claims."""

    tool_calls: int | None = None
    """None where the input does not say, as in a journal."""
    tool_failures: int = 0
    active: bool | None = None
    """Whether the session did anything at all. None if that is not known."""
    verified: bool = False
    """The tests passed after the session's change."""
    found_nothing: bool = False
    """The session says that it looked and found nothing to do."""
    stood_down: bool = False
    """The session stopped on purpose: it explained that it had nothing to do, or was blocked."""
    cut_short: bool = False
    """The session was interrupted, or was denied permission for something."""
    watched_ci: bool = False
    """The session only polled CI for work already pushed, and restated task status."""
    only_bookkeeping: bool = False
    """The session reports only updates to its own notes and state, whatever the files' names."""
    blocked: bool = False
    """The session's work stopped to wait for a review, an approval or a person."""
    failed: bool = False
    """Errors kept the session from doing what it set out to do."""
    answered: bool = False
    """The session was asked a question and simply answered it."""
    outage: str | None = None
    """The model provider's error, if one ended the session before it could work."""
