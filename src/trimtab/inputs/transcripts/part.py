"""The common event model: what is kept of one log, whichever harness wrote it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from trimtab.core.usage import Usage
from trimtab.inputs.transcripts.clock import Span

StepKind = Literal["prompt", "reply", "call", "compaction", "interrupt", "outage", "error"]
"""An outage is the provider's error; an error is any other that stopped the harness."""

Status = Literal["ok", "failed", "no_match", "refused", "unanswered", "unconfirmed"]
"""An edit, or an act on a forge, is unconfirmed if its result shows neither success nor failure."""

Purpose = Literal[
    "work",
    "control",  # Plans, to-do lists and `complete`: the harness's own levers.
    "poll",  # Waiting for a process, a sub-agent or the clock.
    "status",  # A glance at the agent's own tasks or working tree.
    "survey",  # Listing pull requests, issues or notifications.
    "ci_list",
    "ci_check",  # The state of one run or pull request.
    "ci_wait",  # The same, blocking or after a sleep.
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
    """The files that the command or its output names. They may be only some."""
    files_changed: int | None = None
    amends: bool = False
    id: str = ""
    """The start of its hash, if git printed it."""
    only_deletes: bool = False


@dataclass(frozen=True, slots=True)
class Effects:
    """What one call did to the world."""

    edited: tuple[str, ...] = ()
    """Files that an edit tool aimed at. The call's status says whether it wrote them."""
    written: tuple[str, ...] = ()
    """Files that a shell command wrote."""
    staged: tuple[str, ...] = ()
    """What `git add` was given. A dot is everything."""
    commits: tuple[MadeCommit, ...] = ()
    deeds: tuple[Deed, ...] = ()
    deleted: tuple[str, ...] = ()


class Step(NamedTuple):
    """Stored as an array, since a log has so many. A new field goes last, with a default."""

    kind: StepKind
    key: int
    """The same in every copy of the log, so that a step counts once."""
    tool: str = ""
    signature: int = 0
    """A checksum of the call's input."""
    status: Status = "ok"
    purpose: Purpose = "work"
    effects: Effects | None = None
    at: datetime | None = None
    """Kept for prompts, since a resumed session starts at its first new one."""


@dataclass(frozen=True, slots=True)
class FailedCall:
    tool: str
    call: str
    """The command, or the files of an edit. Empty for other tools."""
    error: str
    """The line of its first failure that says most."""
    count: int = 1
    """How often this same call failed."""
    recovered: bool = False
    """The same call succeeded after its last failure."""
    key: int = 0
    """That of the step in which it first failed."""


@dataclass(frozen=True, slots=True)
class ContextPeak:
    model: str | None
    tokens: int
    window: int | None = None
    """The model's context window, where the transcript states it."""


class RunningTotal(NamedTuple):
    """What a harness says that it has used so far. Stored as an array, like `Step`."""

    usage: tuple[Usage, ...]
    """One for each model."""
    usd: float
    last: int = 0
    """The key of the last response before it."""
    turns: tuple[int, ...] = ()
    """The keys of the responses that opened a turn since the total before."""
    delegated: int = 0
    """Input tokens of the sub-agents in the same file since then."""


@dataclass(frozen=True, slots=True)
class Part:
    """One agent's log in one file. A session is made of one or more."""

    path: str
    harness: str
    session_id: str
    links: tuple[str, ...]
    """Parts that share a link, directly or through others, are combined together."""
    start: datetime
    end: datetime
    is_timed: bool = True
    """False if the log has no timestamps, so that both times are the file's."""
    parent_id: str | None = None
    """The session that this sub-agent worked for."""
    children: tuple[str, ...] = ()
    """Its sub-agents, where only the parent's log names the other."""
    is_helper: bool = False
    """The harness started it for its own ends, such as to review a request for approval."""
    resumes: tuple[str, ...] = ()
    """Sessions whose history this log opens with."""
    is_conversion: bool = False
    """Made from a native log, which is preferred where both are found."""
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
    """That of each model response."""
    usage_keys_recur: bool = False
    """Its responses have no ids, so that only a log that it copied can hold the same ones."""
    stated_usage: tuple[Usage, ...] = ()
    """The harness's own totals, which may cover more than the log shows."""
    stated_tokens: int = 0
    """A total that is not split by kind."""
    stated_usd: float = 0
    running_totals: tuple[RunningTotal, ...] = ()
    """Totals that may include those before them. They take the place of the stated ones."""
    spans: tuple[Span, ...] = ()
    """When it was at work. Empty means from start to end."""
    stated_seconds: float | None = None
    peaks: tuple[ContextPeak, ...] = ()
    unknown_events: dict[str, int] = field(default_factory=dict)

    @property
    def working_spans(self) -> tuple[Span, ...]:
        return self.spans or ((self.start, self.end),)
