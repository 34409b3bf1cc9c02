"""The common event model: what is kept of one log, whichever harness wrote it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from trimtab.core.usage import Usage
from trimtab.inputs.transcripts.clock import Span

StepKind = Literal["prompt", "reply", "call", "compaction", "interrupt", "outage", "error"]
"""An `outage` is an error from the model's provider. An `error` is any other that stopped a run."""

Status = Literal["ok", "failed", "no_match", "refused", "unanswered", "unconfirmed"]
"""`unconfirmed` is an edit or forge (e.g. GitHub) action that shows neither success nor failure."""

Purpose = Literal[
    "work",
    "control",  # Plans, to-do lists and `complete`: tools that only control the harness.
    "poll",  # Waiting for a process, a sub-agent or the clock.
    "status",  # A glance at the agent's own tasks or working tree.
    "survey",  # Listing pull requests, issues or notifications.
    "ci_list",
    "ci_check",  # The state of one run or pull request.
    "ci_wait",  # A CI check that blocks, or that comes with a sleep.
    "ci_log",  # Reading why a run failed.
    "tests_passed",
    "tests_failed",
    "denied",  # The harness's permissions did not allow it.
]

Deed = Literal["prs_opened", "prs_merged", "issues_closed", "published", "interactions"]


@dataclass(frozen=True, slots=True)
class MadeCommit:
    subject: str
    paths: tuple[str, ...] = ()
    """The files that the command or its output names. The list may be incomplete."""
    files_changed: int | None = None
    amends: bool = False
    id: str = ""
    """The start of its hash, if git printed it."""
    only_deletes: bool = False


@dataclass(frozen=True, slots=True)
class Effects:
    """What one call did to the world."""

    edited: tuple[str, ...] = ()
    """Files that an edit tool tried to change. The call's status says whether it succeeded."""
    written: tuple[str, ...] = ()
    """Files that a shell command wrote."""
    staged: tuple[str, ...] = ()
    """The paths given to `git add`. "." means everything."""
    commits: tuple[MadeCommit, ...] = ()
    deeds: tuple[Deed, ...] = ()
    deleted: tuple[str, ...] = ()


class Step(NamedTuple):
    """One event in a log, such as a prompt, a reply or a tool call.

    Steps are stored as arrays, since there are so many. Add a new field last, with a default.
    """

    kind: StepKind
    key: int
    """An id that is the same in every copy of the log, so that the step counts once."""
    tool: str = ""
    signature: int = 0
    """A checksum of the call's input."""
    status: Status = "ok"
    purpose: Purpose = "work"
    effects: Effects | None = None
    at: datetime | None = None
    """The time, kept only for prompts, since a resumed session starts at its first new prompt."""


@dataclass(frozen=True, slots=True)
class FailedCall:
    tool: str
    call: str
    """The command, or the files of an edit. Empty for other tools."""
    error: str
    """The most informative line of output from the call's first failure."""
    count: int = 1
    """How often this same call failed."""
    recovered: bool = False
    """Whether the same call succeeded after its last failure."""
    key: int = 0
    """The key of the step in which the call first failed."""


@dataclass(frozen=True, slots=True)
class ContextPeak:
    model: str | None
    tokens: int
    window: int | None = None
    """The model's context window, where the transcript states it."""


class RunningTotal(NamedTuple):
    """What a harness says that it has used so far. Stored as an array, like `Step`."""

    usage: tuple[Usage, ...]
    """The usage of each model."""
    usd: float
    last: int = 0
    """The key of the last response before this total."""
    turns: tuple[int, ...] = ()
    """The keys of the responses that opened a turn since the previous total."""
    delegated: int = 0
    """The input tokens that sub-agents in the same file used since the previous total."""


@dataclass(frozen=True, slots=True)
class Part:
    """One agent's log in one file. A session is made of one or more."""

    path: str
    harness: str
    session_id: str
    links: tuple[str, ...]
    """Ids that relate this part to others. Parts linked directly or indirectly are combined."""
    start: datetime
    end: datetime
    is_timed: bool = True
    """False if the log has no timestamps, so that both times are the file's."""
    parent_id: str | None = None
    """The session that this sub-agent worked for."""
    children: tuple[str, ...] = ()
    """The session ids of this agent's sub-agents, where only the parent's log names them."""
    is_helper: bool = False
    """Whether the harness started this agent for itself, such as to review an approval request."""
    resumes: tuple[str, ...] = ()
    """The earlier sessions whose history is copied at the start of this log."""
    is_conversion: bool = False
    """Whether this is a converted form of a harness's own log, which is preferred if found."""
    headless: bool = False
    finished: bool = False
    model: str | None = None
    cwd: str | None = None
    title: str = ""
    prompt: str = ""
    last_message: str = ""
    error: str = ""
    commands: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    failures: tuple[FailedCall, ...] = ()
    usage: tuple[Usage, ...] = ()
    """The usage of each model response."""
    usage_keys_recur: bool = False
    """Whether responses lack unique ids. If so, equal keys match only in a log that this copied."""
    stated_usage: tuple[Usage, ...] = ()
    """The harness's own totals, which may cover more than the log shows."""
    stated_tokens: int = 0
    """A total that is not split by kind."""
    stated_usd: float = 0
    running_totals: tuple[RunningTotal, ...] = ()
    """Totals that may include earlier ones. If present, they replace the `stated_` totals."""
    spans: tuple[Span, ...] = ()
    """When the agent was working. Empty means the whole time from `start` to `end`."""
    stated_seconds: float | None = None
    peaks: tuple[ContextPeak, ...] = ()
    unknown_events: dict[str, int] = field(default_factory=dict)

    @property
    def working_spans(self) -> tuple[Span, ...]:
        return self.spans or ((self.start, self.end),)
