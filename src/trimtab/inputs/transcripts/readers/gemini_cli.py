"""Gemini CLI chats: one rewritten object, or JSON lines in which a message's last copy wins."""

import re

from trimtab.core.text_files import is_plain_file
from trimtab.core.usage import Usage, inclusive_usage
from trimtab.inputs.transcripts.calls import ToolRequest
from trimtab.inputs.transcripts.fields import (
    Record,
    as_id,
    as_record,
    as_records,
    as_text,
    text_of,
    total,
)
from trimtab.inputs.transcripts.readers.base import Reader
from trimtab.inputs.transcripts.recorder import Origin, Recorder
from trimtab.inputs.transcripts.results import Result

_EXIT_CODE = re.compile(r"\nExit Code: (-?\d{1,10})\b")
_TAIL_CHARS = 300
# The lines that each version puts round a command's output.
_SHELL_OPENING = re.compile(r"^(?:Output|Stdout): ", re.MULTILINE)
_SHELL_CLOSING = re.compile(
    r"\n(?:Error: \(none\)|(?:Exit Code|Signal|Background PIDs|Process Group PGID): |</untrusted_)"
)
_BACKGROUNDED = re.compile(r"(?:moved to|running in) background\W{1,3}PID: (\d+)")
_KILLED = re.compile(r"\nSignal: \w")
_BLOCKED = re.compile(
    r"(?i)command (?:injection|substitution|rejected)|\b(?:was|is) blocked|not allowed"
)
_LISTED_JOB = re.compile(r"\[PID (\d+)\] EXITED: [^\n]*\(Exit Code: (-?\d{1,10})\)")
_ENDED = ("success", "error", "cancelled")
_SUBAGENT_FOLDER_DEPTH = 2


class GeminiReader(Reader):
    harness = "gemini-cli"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self.log.repeats_calls = True
        self._seen_messages: set[str] = set()
        self._summaries: set[int] = set()

    @staticmethod
    def recognises(record: Record) -> bool:
        if record.get("type") == "gemini":
            return "content" in record
        return "sessionId" in record and (
            "projectHash" in record or ("startTime" in record and "messages" in record)
        )

    def read(self, record: Record) -> None:
        if "type" in record:
            self._read_message(record)
        elif "$set" in record or "sessionId" in record:
            self._read_header(record.get("$set", record))
        elif "$rewindTo" not in record:  # Rewinds are ignored: the rewound work still happened.
            self.log.unknown(next(iter(record), "an empty record"))

    def logs(self) -> list[Recorder]:
        # Newer versions write the project's path to a file beside the `chats` folder.
        for folder in self.origin.path.parents[:_SUBAGENT_FOLDER_DEPTH]:
            if folder.name == "chats" and is_plain_file(marker := folder.parent / ".project_root"):
                self.log.cwd = marker.read_text("utf-8", "replace").strip()
        return [self.log]

    def _read_header(self, header: Record) -> None:
        log, folder = self.log, self.origin.path.parent
        log.session_id = log.session_id or as_id(header.get("sessionId"))
        log.title = as_text(header.get("summary")) or log.title
        log.at(header.get("startTime"))
        if header.get("kind") == "subagent" and not log.parent_id:
            # Before sub-agents had a folder and an id of their own, they took their parent's id.
            log.parent_id = folder.name if folder.parent.name == "chats" else log.session_id
            if log.session_id == log.parent_id:
                log.session_id += f"/{self.origin.path.name.partition('.')[0]}"
        # After a compaction the history is written again, and its messages get new ids.
        is_replay = bool(log.model)
        for message in as_records(header.get("messages")):
            self._read_message(message, is_replay=is_replay)

    def _read_message(self, message: Record, *, is_replay: bool = False) -> None:
        kind, log, text = message.get("type"), self.log, text_of(message.get("content"))
        message_id = as_id(message.get("id"))
        is_new = not (is_replay or (message_id and message_id in self._seen_messages))
        if text:
            self._seen_messages.add(message_id)
        log.at(message.get("timestamp"))
        if kind == "gemini":
            if is_new:
                log.reply(text)
            self._read_response(message, message_id)
        elif kind == "user" and "</state_snapshot>" in text[-_TAIL_CHARS:]:
            if hash(text) not in self._summaries:
                self._summaries.add(hash(text))
                log.compaction()
        elif not is_new:
            return
        elif kind == "user":
            log.prompt(text)
        elif kind == "error":
            log.error(text, provider="API Error" in text[:40])
        elif kind == "info" and text.startswith("Request cancelled"):
            log.interrupt()
        elif kind not in ("info", "warning"):
            log.unknown(kind)

    def _read_response(self, message: Record, message_id: str) -> None:
        log = self.log
        log.model = as_text(message.get("model")) or log.model
        for index, call in enumerate(as_records(message.get("toolCalls"))):
            call_id = as_id(call.get("id")) or f"{message_id}:{index}"
            log.call(call_id, as_text(call.get("name")), call.get("args"))
            log.at(call.get("timestamp"))
            if call.get("status") in _ENDED:
                result = _result(call, log.awaited(call_id) or ToolRequest())
                log.result(call_id, result)
                if call.get("name") == "list_background_processes":
                    for process, code in _LISTED_JOB.findall(result.output):
                        log.job_update(process, Result(exit_code=int(code)))
        if tokens := as_record(message.get("tokens")):
            context, output = total(tokens, "input", "tool"), total(tokens, "output", "thoughts")
            usage = inclusive_usage(context, output, total(tokens, "cached"))
            usage = usage if usage.tokens else Usage(other=total(tokens, "total"))
            log.usage(message_id, usage, context=total(tokens, "input"))


def _result(call: Record, request: ToolRequest) -> Result:
    if call.get("status") == "cancelled":
        return Result(refused=True)
    given = call.get("result")
    output, failed = text_of(given), call.get("status") == "error"
    for block in as_records(given if isinstance(given, list) else [given]):
        response = as_record(as_record(block.get("functionResponse")).get("response"))
        output += as_text(response.get("output") or response.get("error"))
    if not request.command:
        return Result(output, failed, running=request.process, confirmed=not failed)
    return _shell_result(output, failed)


def _shell_result(output: str, failed: bool) -> Result:
    """A shell command's result, read from its output.

    Gemini's own status is `success` even if the command failed or never ran.
    """
    tail = max(len(output) - _TAIL_CHARS, 0)
    opening, closing = _SHELL_OPENING.search(output), _SHELL_CLOSING.search(output, tail)
    body = output[opening.end() if opening else 0 : closing.start() if closing else None]
    body = body.removeprefix("(empty)").removesuffix("\nStderr: (empty)")
    codes, start = _EXIT_CODE.findall(output, tail), output[:200]
    if "Command was cancelled by user" in start[:80]:
        return Result(refused=True)
    if not opening and (found := _BACKGROUNDED.search(start)):
        return Result(running=found[1])
    if "Command was automatically cancelled" in start[:80] or (
        not opening and _BLOCKED.search(start)
    ):
        return Result(output, failed=True)
    # Newer versions state the exit code only if it is not zero.
    is_clean = opening and not (
        failed or _KILLED.search(output, tail) or body.startswith("\nError: ")
    )
    code = int(codes[-1]) if codes else 0 if is_clean else None
    return Result(body.replace("\nStderr: ", "\n", 1), failed, code)
