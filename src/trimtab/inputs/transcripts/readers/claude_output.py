"""What a Claude Code tool result says: `is_error` covers failures and refusals alike."""

import re

from trimtab.inputs.transcripts.fields import Record, as_record, text_of
from trimtab.inputs.transcripts.results import Result

INTERRUPTED = "[Request interrupted"

_REFUSALS = (
    "The user doesn't want to", "User rejected", "Denied by user", "Interrupted by user",
    INTERRUPTED,
)  # fmt: skip
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
_BACKGROUNDED = re.compile(r"Command [^\n]{0,120}?background(?:ed by user)? (?:with |\()ID")


def claude_result(block: Record, line: Record) -> Result:
    output = text_of(block.get("content"))
    if not block.get("is_error"):
        details = as_record(line.get("toolUseResult") or line.get("tool_use_result"))
        is_running = details.get("backgroundTaskId") or _BACKGROUNDED.match(output)
        return Result(output, running="background" if is_running else "")
    if is_refusal(output) or line.get("toolDenialKind") in ("user-rejected", "interrupted"):
        return Result(refused=True)
    if found := _EXIT_CODE.match(output):
        return Result(output[found.end() :], True, int(found[1]))
    return Result("" if output == "Error" else output, True)  # Early versions give no exit code.


def is_refusal(output: str) -> bool:
    """A command that a person stopped is reported with the exit code of its kill."""
    found = _EXIT_CODE.match(output)
    return output.startswith(_REFUSALS, found.end() if found else 0)
