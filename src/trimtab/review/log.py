"""`reviews.jsonl`: every review, kept so that a rebuild costs nothing and gives the same result."""

from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from trimtab.core.text import plural
from trimtab.insights.problem import Quote
from trimtab.state import StateDir, append_log
from trimtab.typed_logs import read_log_as

InputSetting = Literal["journals", "records", "tasks", "git_authors"]
Section = Literal["problems", "open_work", "done"]


class Finding(BaseModel):
    """An item of a model's reply that the workspace confirms. Only its wording is the model's."""

    id: str
    section: Section
    title: str
    fix: str = ""
    needs: Literal["owner", "agent"] = "agent"
    same_as: str = ""
    """The id of a known problem or task that the model says is the same as this one."""
    quotes: list[Quote]
    """The quotations that were found in the workspace, newest first."""
    file: str | None = None
    line: int | None = None
    """`file` and `line` locate a quotation, if one comes from a file."""
    session_ids: list[str]
    """Oldest first."""
    first_seen: datetime
    last_seen: datetime
    reported: datetime
    """The time of the newest work that its review saw."""
    lapsed: str | None = None
    """Why the finding no longer applies. None while it does."""


class Proposal(BaseModel):
    setting: InputSetting
    value: str
    outcome: str
    """What Trimtab would read if it were added, or why it cannot be."""
    is_usable: bool


class WhatWasRead(BaseModel):
    tokens: int = 0
    """The estimated size of the prompt, including the instructions."""
    sessions: int = 0
    all_sessions: int = 0
    commits: int = 0
    all_commits: int = 0
    files: list[str] = []
    withheld_sessions: int = 0
    problems: list[str] = []
    """The ids of the problems found by rules that the model was shown."""

    def __str__(self) -> str:
        text = (
            f"excerpts from {self.sessions:,} of {plural(self.all_sessions, 'session')}, "
            f"{self.commits:,} of {plural(self.all_commits, 'commit')} (some by example) and "
            f"{plural(len(self.files), 'file')}"
        )
        withheld = plural(self.withheld_sessions, "journal entry", "journal entries")
        return text + f" (not {withheld} in ignored or linked files)" * bool(self.withheld_sessions)


class Review(BaseModel):
    """One attempt. If it has a `failure`, it has no findings and counts for nothing."""

    time: AwareDatetime
    """When the review was made, by the run's clock (which `--as-of` can set)."""
    until: AwareDatetime
    """The time of the newest work that it saw."""
    judge: str
    read: WhatWasRead = WhatWasRead()
    failure: str | None = None
    reason: str = ""
    """What went wrong, and what to do."""
    findings: list[Finding] = []
    dropped: list[str] = []
    """The titles of the items that had no quotation in the workspace."""
    quotes_given: int = 0
    quotes_found: int = 0
    proposals: list[Proposal] = []
    input_tokens: int | None = None
    output_tokens: int | None = None


def read_attempts(state: StateDir) -> list[Review]:
    """Oldest first."""
    return read_log_as(Review, state.reviews)


def read_reviews(state: StateDir) -> list[Review]:
    """The reviews that did not fail, oldest first."""
    return [attempt for attempt in read_attempts(state) if not attempt.failure]


def record_review(state: StateDir, review: Review) -> None:
    append_log(state.reviews, [review.model_dump(mode="json", exclude_none=True)])
