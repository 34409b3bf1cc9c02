"""Parses Claude Code's tool results, where `is_error` marks both failures and a user's refusals."""

import re
from collections.abc import Iterator

from trimtab.inputs.transcripts.calls import ToolRequest
from trimtab.inputs.transcripts.fields import Record, as_id, as_record, text_of
from trimtab.inputs.transcripts.results import Result

INTERRUPTED = "[Request interrupted"

_REFUSALS = (
    "The user doesn't want to", "User rejected", "Denied by user", "Interrupted by user",
    INTERRUPTED,
)  # fmt: skip
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
_BACKGROUNDED = re.compile(
    r"Command [^\n]{0,120}?background(?:ed by user)? (?:with |\()ID:? ?([\w-]*)"
)
_NOTICE = re.compile(r"<task-id>([^<]*)</task-id>.{0,1000}?<status>(\w+)</status>", re.DOTALL)
_SUMMARY = re.compile(r"\s*<summary>([^<]*)")
_NOTICE_CODE = re.compile(r"exit code:? (-?\d{1,10})\)?\s*$")
_JOB_STATUS = re.compile(r"<status>(\w+)</status>\s*(?:<exit_code>(-?\d{1,10})<)?")
_JOB_FRAMING = re.compile(r"</?(?:output|stdout|stderr)>|<(\w+)>[^<\n]*</\1>|(?m:^ *\d+[\t→])")
_JOB_HEADER_CHARS = 400


def claude_result(block: Record, line: Record, request: ToolRequest) -> Result:
    output = text_of(block.get("content"))
    if not block.get("is_error"):
        if request.process:
            return _polled(output, request.process)
        if not request.command:
            return Result(output, confirmed=True)
        details = as_record(line.get("toolUseResult") or line.get("tool_use_result"))
        if process := as_id(details.get("backgroundTaskId")):
            return Result(running=process)
        if found := _BACKGROUNDED.match(output):
            return Result(running=found[1] or "?")
        # Some non-zero exits get a `returnCodeInterpretation` instead of `is_error`.
        is_doubtful = details.get("interrupted") or details.get("returnCodeInterpretation")
        return Result(output, exit_code=None if is_doubtful else 0)
    if is_refusal(output) or line.get("toolDenialKind") in ("user-rejected", "interrupted"):
        return Result(refused=True)
    if found := _EXIT_CODE.match(output):
        return Result(output[found.end() :], True, int(found[1]))
    return Result("" if output == "Error" else output, True)  # Early versions give no exit code.


def job_notices(text: str) -> Iterator[tuple[str, Result]]:
    """The background jobs whose end a message announces."""
    if "<task-notification>" in text[:_JOB_HEADER_CHARS]:
        for found in _NOTICE.finditer(text):
            summary = _SUMMARY.match(text, found.end())
            yield found[1], job_result(found[2], summary[1] if summary else "")


def job_result(status: str, summary: str) -> Result:
    if status not in ("completed", "failed"):  # Still running, or stopped on purpose.
        return Result(running="?")
    stated = _NOTICE_CODE.search(summary)
    return Result(exit_code=int(stated[1]) if stated else int(status == "failed"))


def _polled(output: str, process: str) -> Result:
    found = _JOB_STATUS.search(output, 0, _JOB_HEADER_CHARS)
    printed = _JOB_FRAMING.sub("", output).strip()
    if found and found[2] and found[1] in ("completed", "failed"):
        return Result(printed, exit_code=int(found[2]))
    return Result(printed, running=process)


def is_refusal(output: str) -> bool:
    """Whether a person declined or stopped the call. An exit code may precede the message."""
    found = _EXIT_CODE.match(output)
    return output.startswith(_REFUSALS, found.end() if found else 0)
