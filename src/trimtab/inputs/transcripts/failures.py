"""A few examples of what went wrong in a session, small enough to keep."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.inputs.transcripts.calls import ToolRequest
from trimtab.inputs.transcripts.part import FailedCall
from trimtab.inputs.transcripts.results import Result, edges

MAX_EXAMPLES = 8
MAX_TRACKED = 100
EXAMPLE_CHARS = 160

_MARKUP = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|</?(?:tool_use_)?error>|^`{3,}\w*$", re.MULTILINE)
# The error line shown is one that names the cause, or else one that at least mentions a failure.
_CAUSE = re.compile(
    r"(?i)(?:error|exception|fatal|panic)(?:\[\w+\]| \w{1,3}\d+)?: \S|no such file|not found"
    r"|permission denied|not recognized|no module named|timed out"
)
_COMPLAINT = re.compile(r"(?i)error|fail|cannot|can't|could not|unable|invalid|denied|blocked")


@dataclass(slots=True)
class _Failing:
    key: int
    tool: str
    request: ToolRequest
    result: Result
    count: int = 0
    recovered: bool = False

    def example(self) -> FailedCall:
        request, output = self.request, self.result.output
        error = _error_line(output) if request.command else _opening(output)
        error = error or f"exit code {self.result.exit_code or 'unknown'}"
        call = _short(request.command.strip() or " ".join(request.edits))
        return FailedCall(self.tool, call, _short(error), self.count, self.recovered, self.key)


Failure = TypeVar("Failure", FailedCall, _Failing)


class Failures:
    """An agent's failed calls, grouped by tool and by command, edited files or input."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, object], _Failing] = {}

    def failed(
        self, key: int, tool: str, request: ToolRequest, signature: int, result: Result
    ) -> None:
        identity = _identity(tool, request, signature)
        if identity not in self._found and len(self._found) < MAX_TRACKED:
            kept = Result(edges(result.output), exit_code=result.exit_code)
            self._found[identity] = _Failing(key, tool, request, kept)
        if failing := self._found.get(identity):
            failing.count, failing.recovered = failing.count + 1, False

    def succeeded(self, tool: str, request: ToolRequest, signature: int) -> None:
        if self._found and (failing := self._found.get(_identity(tool, request, signature))):
            failing.recovered = True

    def examples(self) -> tuple[FailedCall, ...]:
        return tuple(failing.example() for failing in worst(self._found.values()))


def _identity(tool: str, request: ToolRequest, signature: int) -> tuple[str, object]:
    return tool, request.command or request.edits or signature


def worst(failures: Iterable[Failure]) -> tuple[Failure, ...]:
    """The top `MAX_EXAMPLES` failures: most repeated first, then those that never succeeded."""
    return tuple(sorted(failures, key=lambda each: (-each.count, each.recovered))[:MAX_EXAMPLES])


def _lines(output: str) -> list[str]:
    return [line for line in _MARKUP.sub("", output).splitlines() if line.strip()]


def _opening(message: str) -> str:
    """The start of a tool's error message, which gives the reason. The rest may quote the input."""
    lines = _lines(message)
    return " ".join(lines[: 2 if lines and lines[0].endswith(":") else 1])


def _error_line(output: str) -> str:
    lines = _lines(output)
    if any(line.startswith("Traceback") for line in lines):  # Python gives the cause last.
        lines.reverse()
    for pattern in (_CAUSE, _COMPLAINT):
        if found := next(filter(pattern.search, lines), None):
            return found
    return lines[0] if lines else ""


def _short(text: str) -> str:
    return one_line(excerpt(text, 2 * EXAMPLE_CHARS), EXAMPLE_CHARS)
