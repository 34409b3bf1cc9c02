"""Pi's session files and `--mode json` output, and OpenClaw's logs, which use the same format."""

import re
from pathlib import PurePosixPath

from trimtab.core.usage import Usage
from trimtab.inputs.transcripts.calls import ToolRequest, parse_call
from trimtab.inputs.transcripts.fields import (
    Record,
    as_exit_code,
    as_id,
    as_record,
    as_records,
    as_text,
    count,
    decoded,
    dollars,
    text_of,
)
from trimtab.inputs.transcripts.readers.base import Reader
from trimtab.inputs.transcripts.readers.codex_output import script_result
from trimtab.inputs.transcripts.readers.openclaw_database import openclaw_records
from trimtab.inputs.transcripts.recorder import Origin, Recorder
from trimtab.inputs.transcripts.results import Result
from trimtab.inputs.transcripts.source import first_value

_QUIET_ENTRIES = frozenset(
    {"branch_summary", "context_edit", "custom", "custom_message", "label", "leaf", "reset",
     "session", "thinking_level_change", "usage"}
)  # fmt: skip
_QUIET_EVENTS = (
    "agent_", "auto_compaction_", "auto_retry_", "bash_execution_", "compaction_", "entry_",
    "extension_", "message_", "queue_", "session_info_", "summarization_", "thinking_level_",
    "tool_execution_", "turn_",
)  # fmt: skip
_PAID_ENTRIES = ("branch_summary", "compaction", "usage")
_COMPACTED = ("compaction_end", "auto_compaction_end")
_QUIET_ROLES = frozenset(
    {"bashExecution", "branchSummary", "compactionSummary", "custom", "hookMessage", "system"}
)
_EXIT_CODE = re.compile(r"\(?Command exited with code (-?\d{1,10})\)?\s*$")
_TAIL_CHARS = 60
_REFUSALS = ("Command aborted", "Operation aborted", "Skipped due to queued user message.")
_SCHEDULED = (
    "[cron:", "Read HEARTBEAT.md", "System: [", "[OpenClaw heartbeat", "[Inter-session message]",
    "Pre-compaction memory flush", "A scheduled ", "An async command ", "<<<BEGIN_OPENCLAW_",
    "System (untrusted): [", "[System Message]", "[Subagent Context]", "OpenClaw runtime context",
    "[Internal task completion event]", "[Queued announce messages",
    "Exec completed (", "Exec failed (",
)  # fmt: skip
_CHILD = re.compile(
    r"\[sessionId: ([\w-]+)\] A subagent|\nsource: subagent\n(?:.*\n)?session_id: ([\w-]+)"
)
_JOB_ENDED = re.compile(
    r"Exec (?:completed|failed) \(([\w-]+), code (-?\d{1,10})[^)\n]*\)(?: :: (.*))?"
)
_GREETING = "A new session was started via"
# OpenClaw puts the sender, the chat and the time in front of a message.
_ENVELOPE = re.compile(
    r"(?:[^\n]{1,80}:[^\n]{0,40}\n```json\n\{[^`]{0,4000}+```\s*+){0,5}"
    r"(?:\[\w{3} \d{4}-\d\d-\d\d [^\]\n]{1,30}\] )?"
)
_OPENCLAW_HOMES = (".openclaw", ".clawdbot", ".moltbot")


class PiReader(Reader):
    harness = "pi"
    databases = {"transcript_events": openclaw_records}

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._earlier: list[Recorder] = []

    @staticmethod
    def recognises(record: Record) -> bool:
        if record.get("type") == "session":
            return "id" in record and ("cwd" in record or "version" in record)
        if record.get("kind") == "event":
            return "event_json" in as_record(record.get("row"))
        return record.get("type") == "message" and "role" in as_record(record.get("message"))

    def read(self, record: Record) -> None:
        kind = record.get("type")
        if kind == "session":
            self._read_header(record)
        log = self.log
        log.at(record.get("timestamp"))
        if "usage" in record and kind in _PAID_ENTRIES:
            self._read_aside(record)
        elif kind == "custom_message":
            self._read_notices(text_of(record.get("content")))
        if kind in ("message", "message_end"):
            self._read_message(record["message"])
        elif kind == "compaction" or (kind in _COMPACTED and record.get("result")):
            log.compaction()
        elif kind == "model_change":
            log.model = as_text(record.get("modelId"))
        elif kind == "session_info":
            log.title = as_text(record.get("name"))
        elif kind in ("agent_start", "agent_end"):
            log.headless, log.finished = True, kind == "agent_end" and not record.get("willRetry")
        elif kind is None and "kind" in record:  # OpenClaw's archive of a session's rows.
            if record["kind"] == "event":
                self.read(first_value(record["row"]["event_json"]))
            self.log.harness = "openclaw"
        elif as_text(record.get("customType")).startswith(("openclaw", "model-snapshot")):
            log.harness = "openclaw"
        elif kind not in _QUIET_ENTRIES and not str(kind).startswith(_QUIET_EVENTS):
            log.unknown(kind)

    def logs(self) -> list[Recorder]:
        return [*self._earlier, self.log]

    def _read_header(self, header: Record) -> None:
        if self.log.session_id not in ("", as_id(header.get("id"))):
            self._earlier.append(self.log)
            self.log = Recorder(self.harness, self.origin)
        log = self.log
        log.session_id, log.cwd = as_id(header.get("id")), as_text(header.get("cwd"))
        log.model = as_text(header.get("modelId"))
        # A branch names the file that it was copied from: `<time>_<id>.jsonl`.
        if original := as_text(header.get("parentSession") or header.get("branchedFrom")):
            log.resumes.append(PurePosixPath(original.replace("\\", "/")).stem.rpartition("_")[2])
        log.parent_id = as_id(as_record(header.get("openclaw")).get("parent"))
        places = f"{log.cwd} {self.origin.path}"
        if "openclaw" in header or any(home in places for home in _OPENCLAW_HOMES):
            log.harness = "openclaw"

    def _read_message(self, message: Record) -> None:
        role, log = message.get("role"), self.log
        if log.headless:  # In a stream, only messages have timestamps.
            log.at(message.get("timestamp"))
        if message.get("provider") == "openclaw":  # The gateway's own notices, and echoes.
            log.harness = "openclaw"
        elif role == "assistant":
            self._read_assistant(message)
        elif role == "toolResult":
            call_id = as_id(message.get("toolCallId"))
            log.result(call_id, _result(message, log.awaited(call_id) or ToolRequest()))
            if "usage" in message:
                self._read_aside(message)
        elif role == "user":
            text = text_of(message.get("content"))
            self._read_notices(text)
            if envelope := _ENVELOPE.match(text) if log.harness == "openclaw" else None:
                text = text[envelope.end() :]
            source = as_record(message.get("provenance")).get("kind", "external_user")
            if not text.startswith(_GREETING):
                is_timed = text.startswith(_SCHEDULED)
                log.prompt(text, by_a_person=source == "external_user" and not is_timed)
        elif role not in _QUIET_ROLES:
            log.unknown(f"message/{role}")

    def _read_notices(self, text: str) -> None:
        """Read OpenClaw's notices, sent as user messages, that a job or a sub-agent has ended."""
        if "subagent" in text:
            self.log.children += [old or new for old, new in _CHILD.findall(text)]
        for process, code, output in _JOB_ENDED.findall(text):
            self.log.job_update(process, Result(output, exit_code=int(code)))

    def _read_aside(self, entry: Record) -> None:
        """Record usage outside the conversation, as for a summary, a tool or cache warming."""
        usage = _usage(entry)
        name = entry.get("toolCallId") or entry.get("id")
        self.log.usage(f"{name} {entry.get('timestamp')} {usage.tokens}", usage, context=0)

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
        usage = _usage(message)
        log.usage(f"{message.get('timestamp') or log.now} {usage.context}", usage)
        if message.get("stopReason") == "aborted":
            log.interrupt()
        elif message.get("stopReason") == "error":
            log.error(as_text(message.get("errorMessage")))


def _usage(entry: Record) -> Usage:
    usage = as_record(entry.get("usage"))
    written = count(usage.get("cacheWrite"))
    return Usage(
        input=count(usage.get("input")),
        output=count(usage.get("output")),
        cache_read=count(usage.get("cacheRead")),
        cache_write=written,
        cache_write_1h=min(count(usage.get("cacheWrite1h")), written),
        model=as_text(entry.get("model")),
        provider=as_text(entry.get("provider")),
        usd=dollars(as_record(usage.get("cost")).get("total")),
    )


def _script(message: Record, output: str, failed: bool) -> Result:
    result = script_result(output.partition("Output:\n")[2] or output)
    nested = as_record(message.get("nestedCalls"))
    calls = as_records(nested.get("calls"))
    result.failed = failed
    # An incomplete list omits long arguments, so the calls are then read from the script instead.
    if nested.get("complete") is not False:
        result.nested = tuple(
            (
                parse_call(as_text(call.get("name")), call.get("arguments")),
                call.get("status") == "ok",
            )
            for call in calls
        )
    return result


def _result(message: Record, request: ToolRequest) -> Result:
    output, failed = text_of(message.get("content")), bool(message.get("isError"))
    if failed and output.endswith(_REFUSALS):
        return Result(refused=True)
    if "nestedCalls" in message or message.get("toolName") == "codemode":
        return _script(message, output, failed)
    details = as_record(message.get("details"))
    code = as_exit_code(details.get("exitCode"))
    if request.command and (found := _EXIT_CODE.search(output, max(len(output) - _TAIL_CHARS, 0))):
        output, code = output[: found.start()].removeprefix("(no output)"), int(found[1])
    status, running = details.get("status"), ""
    if status in ("running", "approval-pending") or (request.process and code is None):
        running = as_id(details.get("sessionId")) or request.process or "?"
    went_wrong = bool(request.command) and status in ("failed", "approval-unavailable")
    failed = failed or went_wrong or status == "error"
    if (
        request.command
        and code is None
        and not (failed or running)
        and status in (None, "completed")
    ):
        code = 0  # Any other exit is flagged as an error.
    return Result(output, failed, code, running=running, confirmed=not (failed or running))
