"""Pi's session files, and OpenClaw's, which are built on them."""

import re
from pathlib import PurePosixPath

from trimtab.transcripts.fields import (
    Record,
    as_exit_code,
    as_id,
    as_record,
    as_records,
    as_text,
    decoded,
    text_of,
    total,
)
from trimtab.transcripts.readers.base import Reader
from trimtab.transcripts.results import Result

_QUIET_ENTRIES = frozenset(
    {"branch_summary", "custom", "custom_message", "label", "thinking_level_change"}
)
_QUIET_ROLES = frozenset(
    {"bashExecution", "branchSummary", "compactionSummary", "custom", "hookMessage", "system"}
)
_EXIT_CODE = re.compile(r"\(?Command exited with code (-?\d{1,10})\)?\s*$")
_TAIL_CHARS = 60
_REFUSALS = ("Command aborted", "Operation aborted", "Skipped due to queued user message.")
_SCHEDULED = ("[cron:", "Read HEARTBEAT.md", "System: [")


class PiReader(Reader):
    harness = "pi"
    _has_prompt = False

    @staticmethod
    def recognises(record: Record) -> bool:
        if record.get("type") == "session":
            return "id" in record and ("cwd" in record or "version" in record)
        return record.get("type") == "message" and "role" in as_record(record.get("message"))

    def read(self, record: Record) -> None:
        kind, log = record.get("type"), self.log
        log.at(record.get("timestamp"))
        if kind == "message":
            self._read_message(record["message"])
        elif kind == "session":
            self._read_header(record)
        elif kind == "compaction":
            log.compaction()
        elif kind == "model_change":
            log.model = as_text(record.get("modelId"))
        elif kind == "session_info":
            log.title = as_text(record.get("name"))
        elif kind not in _QUIET_ENTRIES:
            log.unknown(kind)

    def _read_header(self, header: Record) -> None:
        log = self.log
        log.session_id, log.cwd = as_id(header.get("id")), as_text(header.get("cwd"))
        log.model = as_text(header.get("modelId"))
        # A branch names the file that it was copied from: `<time>_<id>.jsonl`.
        if original := as_text(header.get("parentSession") or header.get("branchedFrom")):
            log.resumes.append(PurePosixPath(original.replace("\\", "/")).stem.rpartition("_")[2])
        if ".openclaw" in log.cwd or ".openclaw" in self.origin.path.parts:
            log.harness = "openclaw"

    def _read_message(self, message: Record) -> None:
        role, log = message.get("role"), self.log
        if role == "assistant":
            self._read_assistant(message)
        elif role == "toolResult":
            call_id = as_id(message.get("toolCallId"))
            request = log.awaited(call_id)
            log.result(call_id, _result(message, is_shell=bool(request and request.command)))
        elif role == "user":
            text = text_of(message.get("content"))
            if not (self._has_prompt and text.startswith(_SCHEDULED)):
                log.prompt(text)
            self._has_prompt = True
        elif role not in _QUIET_ROLES:
            log.unknown(f"message/{role}")

    def _read_assistant(self, message: Record) -> None:
        log, content = self.log, message.get("content")
        log.model = as_text(message.get("model")) or log.model
        if isinstance(content, str):
            log.reply(content)
        for block in as_records(content):
            kind = block.get("type")
            if kind == "toolCall":
                arguments = decoded(block.get("arguments"))
                log.call(as_id(block.get("id")), as_text(block.get("name")), arguments)
            elif kind == "text":
                log.reply(as_text(block.get("text")))
            elif kind != "thinking":
                log.unknown(f"assistant/{kind}")
        usage = as_record(message.get("usage"))
        if context := total(usage, "input", "cacheRead", "cacheWrite"):
            response_id = f"{message.get('timestamp') or log.now} {context}"
            log.usage(response_id, context, context + total(usage, "output"))
        if message.get("stopReason") == "aborted":
            log.interrupt()
        elif message.get("stopReason") == "error":
            log.error(as_text(message.get("errorMessage")))


def _result(message: Record, *, is_shell: bool) -> Result:
    output, failed = text_of(message.get("content")), bool(message.get("isError"))
    if failed and output.endswith(_REFUSALS):
        return Result(refused=True)
    details = as_record(message.get("details"))
    code = as_exit_code(details.get("exitCode"))
    if is_shell and (found := _EXIT_CODE.search(output, max(len(output) - _TAIL_CHARS, 0))):
        output, code = output[: found.start()].removeprefix("(no output)"), int(found[1])
    running = as_id(details.get("sessionId")) if details.get("status") == "running" else ""
    return Result(output, failed or details.get("status") == "error", code, running=running)
