"""Whether a call failed. A person's refusal and a search with no match are not failures."""

import re
from dataclasses import dataclass

from trimtab.inputs.transcripts.calls import ToolRequest
from trimtab.inputs.transcripts.part import Status
from trimtab.inputs.transcripts.shell import Command, split_commands

EDGE_CHARS = 1500

_SEARCHERS = frozenset({"ack", "ag", "egrep", "fgrep", "findstr", "grep", "pgrep", "rg", "zgrep"})
_SILENT_WHEN_SOUND = frozenset(
    {"cat", "cd", "cut", "echo", "find", "head", "ls", "printf", "pwd", "sed", "sort", "tail", "wc"}
)
_TROUBLE = re.compile(
    r"(?im)^\W{0,4}(?:fatal|error|failed|aborting|traceback|graphql|http [45]\d\d|npm err)\b"
    r"|^[x✗] |no such file|not found|permission denied|not recognized|cannot (?:open|access)"
    r"|nothing (?:added )?to commit|no changes added|already exists|hook (?:failed|exited)"
)
_SHELL_COMPLAINT = re.compile(
    r"(?im)^[\w./()-]{1,40}(?:\.exe)?: |no such file|not recognized|\x1b\[31"
)


@dataclass(slots=True)
class Result:
    output: str = ""
    """What the tool printed, without the harness's own framing."""
    failed: bool = False
    exit_code: int | None = None
    """Zero only if the harness says, in whatever way, that the command succeeded."""
    refused: bool = False
    """Whether a person declined or interrupted the call."""
    running: str = ""
    """The id of the process, if it had not ended when the call returned."""
    confirmed: bool = False
    """Whether the harness says that the tool worked. That does not prove a command succeeded."""
    exit_codes: int = 1
    """How many of a script's commands `exit_code` covers."""
    nested: tuple[tuple[ToolRequest, bool], ...] = ()
    """The calls that a script made, where the harness lists them, and whether each went well."""


def status_of(result: Result, command: str) -> Status:
    if result.refused:
        return "refused"
    if not (result.failed or result.exit_code):
        return "ok"
    return "no_match" if command and _only_found_nothing(result, command) else "failed"


def edges(output: str) -> str:
    """The start and end of an output, which is where programs report success or failure."""
    if len(output) <= 2 * EDGE_CHARS:
        return output
    return f"{output[:EDGE_CHARS]}\n{output[-EDGE_CHARS:]}"


def shows_trouble(output: str) -> bool:
    return _TROUBLE.search(edges(output)) is not None


def _only_found_nothing(result: Result, line: str) -> bool:
    is_silent = not result.output.strip()
    if result.exit_code != 1 and not (result.exit_code is None and is_silent):
        return False
    commands = split_commands(line)
    # The exit code belongs to the last stage of one of the pipelines in the final `&&` chain.
    suspects: list[Command] = []
    for command in reversed(commands):
        if suspects and command.then not in ("&&", "|"):
            break
        if command.then != "|":
            suspects.append(command)
    if not any(map(_is_search, suspects)):
        return False
    if all(_is_search(each) or each.program in _SILENT_WHEN_SOUND for each in suspects):
        return is_silent or not _SHELL_COMPLAINT.search(edges(result.output))
    return is_silent and _is_search(suspects[0])


def _is_search(command: Command) -> bool:
    return command.program in _SEARCHERS or command.verb(1) == "git grep"
