"""Parses Codex's tool output, which has no failure flag and a different format in each version."""

import re

from trimtab.inputs.transcripts.fields import (
    as_exit_code,
    as_id,
    as_record,
    as_text,
    decoded,
    text_of,
)
from trimtab.inputs.transcripts.results import Result

_HEADER_CHARS = 300
_HEADER_STARTS = ("Chunk ID:", "Exit code:", "Wall time", "Process ", "Command:", "Script ")
_EXIT_CODE = re.compile(r"(?:Exit code:|Process exited with code) (-?\d{1,10})")
_RUNNING = re.compile(r"running with (?:session|cell) ID (\w+)")
_CUT_JSON_END = re.compile(r'"metadata":\{"exit_code":(-?\d{1,10})[^{}]{0,60}\}\}\s*$')
_REFUSAL = re.compile(
    r"(?:[^\n]{0,200}?\b)?(?:aborted|rejected|cancell?ed) by (?:the )?user"
    r"|aborted(?: before dispatch)?$|user (?:cancelled|rejected) MCP"
)
_FAILURE = re.compile(
    r"(?:apply_patch verification|write_stdin|exec_command|exec|Script|collab \w+) failed"
    r"|failed (?:to (?:parse|spawn|create)|in sandbox)|unsupported (?:custom tool )?call"
    r"|execution error|patch rejected|command timed out|tool call (?:error|failed)"
    r"|(?:Command|Tool call) blocked by|This action was rejected|approval policy is"
    r"|`[^\n]{1,280}` rejected: "
)


def codex_result(output: object) -> Result:
    if isinstance(output, dict) and "success" in output:
        return Result(
            text_of(output.get("content")),
            output["success"] is False,
            confirmed=output["success"] is True,
        )
    text = output if isinstance(output, str) else text_of(output)
    if text.startswith(_HEADER_STARTS):
        return _framed(text)
    if framed := _from_json(output if isinstance(output, dict) else decoded(text)):
        return framed
    head, tail = text[:_HEADER_CHARS], text[-_HEADER_CHARS:]
    if found := _CUT_JSON_END.search(tail):  # Shortening a long output broke its JSON.
        return Result(text, exit_code=int(found[1]))
    failed = _FAILURE.match(head) is not None
    # The reason for a failure follows the command, however long that is.
    if _REFUSAL.match(head) or (failed and 'Rejected(\\"rejected by user' in tail):
        return Result(refused=True)
    return Result(text, failed)


def _framed(text: str) -> Result:
    # Only the header counts: the output under it may quote anything.
    header, _, body = text.partition("Output:\n")
    if "aborted by user" in header:
        return Result(refused=True)
    if header.startswith("Script failed"):
        return Result(body, failed=True)
    if header.startswith("Script terminated"):
        return Result(body, running="?")
    if header.startswith("Script completed"):
        return script_result(body)
    if found := _EXIT_CODE.search(header):
        return Result(body, exit_code=int(found[1]))
    running = _RUNNING.search(header)
    return Result(body, running=running[1] if running else "")


def script_result(printed: str) -> Result:
    """The result of a script that completed, from the JSON results that it printed.

    A failed tool would have stopped the script, but a failed command shows only if it is printed.
    """
    found = (_from_json(decoded(line)) for line in printed.split("\n") if line.startswith("{"))
    if not (results := [result for result in found if result]):
        return Result(printed, confirmed=True)
    ended = [result.exit_code for result in results if not result.running]
    return Result(
        "\n".join(result.output for result in results),
        exit_code=next(filter(None, ended), 0) if ended else None,
        running="" if ended else results[0].running,
        confirmed=True,
        exit_codes=len(ended),
    )


def _from_json(value: object) -> Result | None:
    record = as_record(value)
    code = as_exit_code(as_record(record.get("metadata")).get("exit_code", record.get("exit_code")))
    running = as_id(record.get("session_id")) if code is None else ""
    if "output" not in record or (code is None and not running):
        return None
    return Result(as_text(record["output"]), exit_code=code, running=running)
