"""Turns a session record, on its own, into the `Evidence` that its session is graded on."""

import re
from collections import Counter

from trimtab.core.evidence import MAX_COMMITS, Commit, Evidence
from trimtab.inputs.records.record import Record

_HASH = r"[0-9a-f]{7,40}"
_COMMIT = re.compile(
    rf"(?P<before>.*?) ?\({_HASH}\)|(?:commit:? ?)?{_HASH}\b[ :-]*(?P<after>.*)|.*/commit/{_HASH}"
    r"|commit: ?(?P<named>.+)|(?P<conventional>[a-z]{2,10}(?:\([^)]{1,60}\))?!?: .+)"
)
_COMMIT_ID = re.compile(
    rf"(?<=\(){_HASH}(?=\)$)|(?:^|(?<=^commit.)|(?<=^commit: )|(?<=/commit/)){_HASH}\b"
)
_PULL_REQUEST = re.compile(r"/pull/\d|/merge_requests/\d|\b(?:PR|pull request)[ :]*#?\d", re.I)
_ISSUE = re.compile(r"/issues/\d|\bissue[ :]*#?\d", re.I)
_DISCUSSION = re.compile(r"^(?:review|comment|repl)|#(?:issuecomment|pullrequestreview)", re.I)
_FILE = re.compile(r"(?:[/~.]|[A-Za-z]:\\).*|[^\s:]*(?:/[^\s:]*|\.[A-Za-z]\w{0,7})")
_PROVIDER_FAULT = re.compile(
    r"rate.?limit|quota|usage.?limit|credit.balance|overloaded|api.?error|provider.(?:error|outage)"
    r"|invalid.api.?key|service.unavailable|connection.(?:refused|reset)"
    r"|\b(?:401|429|50[023]|529)\b",
    re.I,
)
# Matches only a whole error code such as `auth_failed`. In a sentence, these words may be about the
# work itself.
_PROVIDER_CODE = re.compile(
    r"(?:\w{1,20}[_-])?(?:auth|unauthori[sz]ed|credit|provider|outage|backend|capacity|unavailable"
    r"|pre.response)[\w-]{0,30}",
    re.I,
)
_CALLS_THAT_SHOW_WORK = 5
_LAUNCH_SECONDS = 60
_CANNOT_START, _INTERRUPTED = (126, 127), (130, -2)
"""A shell's exit codes for a program that it cannot run, and for Ctrl-C."""
_CANCELLED = re.compile(r"cancel|interrupt|abort")
_FAILED = re.compile(r"fail|error|crash|time.?(?:d.?)?out|killed|abort")
SYNTHETIC_MODEL = "<synthetic>"
"""What Claude Code calls the model when it wrote the reply itself, as it does for an API error."""


def record_evidence(record: Record) -> Evidence:
    commits, files = [], []
    counts: Counter[str] = Counter()
    for item in record.deliverables or ():
        if item.startswith("merge-commit ("):  # A PR's merge, which is not a further commit.
            counts["merge_commits"] += 1
        elif commit := _COMMIT.fullmatch(item):
            subject, named = next(filter(None, commit.groups()), ""), _COMMIT_ID.search(item)
            commits.append(Commit(subject, id=named[0] if named else ""))
        elif (kind := _kind_of(item)) == "files":
            files.append(item)
        else:
            counts[kind] += 1
    return Evidence(
        commits=tuple(commits[:MAX_COMMITS]),
        files=tuple(files),
        prs_opened=counts["prs_opened"],
        prs_merged=max(counts["prs_merged"], counts["merge_commits"]),
        issues_closed=counts["issues_closed"],
        interactions=counts["interactions"],
        other_output=counts["other"],
        tool_calls=None
        if record.outcome == "productive" and not record.deliverables
        else record.tool_calls,
        tool_failures=record.tool_failures or 0,
        active=_was_active(record),
        blocked=record.outcome == "blocked",
        failed=_failed(record),
        outage=_outage(record),
    )


def _kind_of(item: str) -> str:
    lowered = item.lower()
    if _DISCUSSION.search(item) and not _FILE.fullmatch(item):
        return "interactions"
    if _PULL_REQUEST.search(item):
        return "prs_merged" if lowered.startswith("merge") or "merged" in lowered else "prs_opened"
    if _ISSUE.search(item):
        return "issues_closed" if "close" in lowered else "interactions"
    return "files" if _FILE.fullmatch(item) else "other"


def _was_active(record: Record) -> bool | None:
    """Whether the session did anything at all. None unless its outcome is `noop` or `blocked`.

    Other records may simply not list their output, so an empty list proves nothing.
    """
    if record.outcome not in ("noop", "blocked"):
        return None
    if record.tool_calls is not None:
        return record.tool_calls > 0
    return record.duration != 0 or bool(record.token_count)


def _outage(record: Record) -> str | None:
    if record.attempt_kind == "infra_retry":
        return record.failure_reason or "the attempt was lost to its backend"
    if record.model == SYNTHETIC_MODEL:
        return "no model ever replied"
    if _ended_before_a_reply(record):
        how = "cancelled" if _was_cancelled(record) else "ended"
        return (record.failure_reason or f"{how} before the model's first reply")[:120]
    reason = record.failure_reason or record.error
    if not reason or (record.tool_calls or 0) >= _CALLS_THAT_SHOW_WORK:
        return None
    return (
        reason[:120] if _PROVIDER_FAULT.search(reason) or _PROVIDER_CODE.fullmatch(reason) else None
    )


def _ended_before_a_reply(record: Record) -> bool:
    """Whether the run ended before the model's first reply.

    A quick failure needs an explicit zero for tokens or tool calls. With no counts, it may be poor
    work.
    """
    if record.tool_calls or record.token_count or record.outcome == "productive":
        return False
    is_quick = 0 < (record.duration or 0) <= _LAUNCH_SECONDS
    if record.exit_code in _CANNOT_START:
        return is_quick or not record.duration
    if _was_cancelled(record):
        return is_quick or record.token_count == 0
    return is_quick and _failed(record) and 0 in (record.token_count, record.tool_calls)


def _was_cancelled(record: Record) -> bool:
    return record.exit_code in _INTERRUPTED or bool(_CANCELLED.match(record.outcome or ""))


def _failed(record: Record) -> bool:
    if record.outcome == "productive":
        return False
    return bool(record.exit_code or _FAILED.match(record.outcome or ""))
