"""What a session can be shown to have done, whichever input shows it."""

from dataclasses import dataclass, field
from typing import Literal

MAX_COMMITS = 50
MAX_FILES = 200

Uncounted = Literal[
    "generated", "copied", "near_identical", "repeated", "comments", "deleted_tests", "undone",
    "layout", "counter",
]  # fmt: skip
"""Why changed lines are not authored work."""


@dataclass(frozen=True, slots=True)
class Commit:
    subject: str = ""
    paths: tuple[str, ...] = ()
    id: str = ""
    """Its hash, or the start of it."""
    lines: tuple[int, ...] = ()
    """Lines added and deleted in each of `paths`. Empty where git has not shown them."""


@dataclass(frozen=True, slots=True)
class NetChange:
    """The code or text that a session wrote in one file, over all of its commits together."""

    path: str
    added: int = 0
    removed: int = 0
    uncounted: dict[Uncounted, int] = field(default_factory=dict)
    """The rest of the lines that its commits changed."""

    @property
    def lines(self) -> int:
        return self.added + self.removed


@dataclass(frozen=True, slots=True)
class Evidence:
    """Facts only. The grader decides what is bookkeeping, so stored facts can be regraded."""

    commits: tuple[Commit, ...] = ()
    files: tuple[str, ...] = ()
    """Distinct files written, relative to the project where it is known."""
    net: tuple[NetChange, ...] = ()
    """For the files whose content is known. It takes the place of the commits' `lines`."""
    prs_opened: int = 0
    prs_merged: int = 0
    ci_fixes: int = 0
    issues_closed: int = 0
    published: int = 0
    """Posts, releases and deployments."""
    interactions: int = 0
    """Reviews, comments, replies and issues filed."""
    findings: int = 0
    """What a review or an investigation found out."""
    other_output: int = 0
    """Finished work that a journal or record reports without naming a commit or file."""
    journal_files: tuple[str, ...] = ()
    """Those among its files that are known to be its journal, whatever they are called."""
    is_account: bool = False
    """It comes from a journal, whose own words may be all that shows the work."""
    shown: bool = False
    """Its commits and files are what git or a tool shows, and not only what it says."""

    tool_calls: int | None = None
    """None where the input does not say, as in a journal."""
    tool_failures: int = 0
    active: bool | None = None
    """Whether it did anything at all. False is a session that did nothing; None is not known."""
    verified: bool = False
    """The tests passed after its change."""
    found_nothing: bool = False
    """It says that it looked and found nothing to do."""
    stood_down: bool = False
    """It also says why."""
    cut_short: bool = False
    """It was interrupted, or refused something that it asked to do."""
    watched_ci: bool = False
    """It only polled CI on work already sent, and restated task status."""
    only_bookkeeping: bool = False
    """It reports nothing but upkeep of its own state, whatever the files are called."""
    blocked: bool = False
    """Its own work stopped to wait for a review, an approval or a person."""
    failed: bool = False
    """It ended without doing what it set out to do, through errors."""
    answered: bool = False
    """It was asked a question and simply answered it."""
    outage: str | None = None
    """The provider error that ended it before it could work."""
