"""OpenCode's exports, `run --format json` output, and stores (see `opencode_stores.py`)."""

from collections.abc import Iterable

from trimtab.core.usage import Usage
from trimtab.inputs.transcripts.fields import (
    Record,
    as_exit_code,
    as_id,
    as_record,
    as_records,
    as_text,
    dollars,
    error_text,
    text_of,
    total,
)
from trimtab.inputs.transcripts.readers.base import ManySessionsReader
from trimtab.inputs.transcripts.readers.opencode_stores import (
    is_stored_session,
    opencode_records,
    stored_messages,
)
from trimtab.inputs.transcripts.results import Result

_QUIET_PARTS = frozenset(
    {"agent", "file", "patch", "reasoning", "retry", "snapshot", "step-finish", "step-start",
     "subtask"}
)  # fmt: skip
_QUIET_MESSAGES = frozenset(
    {"agent-switched", "idle", "location-switched", "model-switched", "shell", "skill", "synthetic",
     "system"}
)  # fmt: skip
_REFUSALS = ("The user rejected", "The user dismissed", "Tool execution aborted")
_TAIL_CHARS = 400


class OpenCodeReader(ManySessionsReader):
    harness = "opencode"
    databases = {"session": opencode_records, "session_v2": opencode_records}

    @staticmethod
    def recognises(record: Record) -> bool:
        if "messages" in record:
            return "id" in as_record(record.get("info")) and isinstance(record["messages"], list)
        return _is_streamed(record) or is_stored_session(record)

    def read(self, record: Record) -> None:
        """Read a whole session, a streamed event, or one more message of the current session."""
        if "messages" in record:
            self._read_session(record["info"], as_records(record["messages"]))
        elif _is_streamed(record):
            self._read_streamed(record)
        elif is_stored_session(record):
            self._read_session(record, stored_messages(self.origin.path, record["id"]))
        else:
            self._read_message(record)

    def _read_session(self, info: Record, messages: Iterable[Record]) -> None:
        log, title = self.turn_to(as_id(info.get("id"))), as_text(info.get("title"))
        log.parent_id = as_id(info.get("parentID"))
        log.cwd = as_text(info.get("directory") or as_record(info.get("location")).get("directory"))
        log.title = "" if title.startswith("New session - ") else title
        for message in messages:
            self._read_message(message)

    def _read_streamed(self, event: Record) -> None:
        log, part = self.turn_to(event["sessionID"]), as_record(event.get("part"))
        log.at(event.get("timestamp"))
        log.headless, log.finished = True, "error" in event or part.get("reason") == "stop"
        if "error" in event or event.get("type") == "step_finish":
            self._read_response(part or event)
        else:
            self._read_parts([part], speaks=True)

    def _read_message(self, message: Record) -> None:
        """Read a message: `info` and `parts` in version 1, or one object with a `type` in 2."""
        log, info = self.log, as_record(message.get("info", message))
        role, times = info.get("role") or info.get("type"), as_record(info.get("time"))
        parts = message.get("parts") or info.get("content") or []
        log.at(times.get("created"))
        if role == "assistant":
            log.cwd = log.cwd or as_text(as_record(info.get("path")).get("cwd"))
            self._read_parts(parts, speaks=info.get("summary") is not True)
            log.at(times.get("completed"))
            self._read_response(info)
        elif role == "user":
            prompt = self._read_parts(parts, speaks=False) or as_text(info.get("text"))
            log.prompt(prompt)
            # A fork gives every message a new id, but keeps its time.
            log.opening = log.opening or (f"{log.now} {prompt[:200]}" if log.now else "")
        elif role == "compaction":
            if info.get("status", "completed") == "completed":
                log.compaction()
        elif role not in _QUIET_MESSAGES:
            log.unknown(f"message/{role or 'damaged'}")

    def _read_parts(self, parts: Iterable[object], *, speaks: bool) -> str:
        """Record a message's parts. Their text is a reply if `speaks`, and is returned if not."""
        log, texts = self.log, []
        for part in map(as_record, parts):
            kind = part.get("type")
            if kind == "tool":
                call_id = as_id(part.get("callID") or part.get("id"))
                state = as_record(part.get("state"))
                self._read_call(call_id, as_text(part.get("tool") or part.get("name")), state)
            elif kind == "compaction":
                log.compaction()
            elif kind != "text":
                if kind not in _QUIET_PARTS:
                    log.unknown(f"part/{kind or 'damaged'}")
            elif speaks:
                log.reply(as_text(part.get("text")))
            elif not part.get("synthetic"):
                texts.append(as_text(part.get("text")))
        return "\n".join(texts)

    def _read_call(self, call_id: str, tool: str, state: Record) -> None:
        log = self.log
        log.call(call_id, tool, state.get("input"))
        if tool == "invalid":  # OpenCode's name for an unknown tool or invalid arguments.
            log.result(call_id, Result(as_text(state.get("output")), failed=True))
        elif state.get("status") in ("completed", "error"):
            log.result(call_id, _result(state))
        if tool == "task" and (child := as_id(as_record(state.get("metadata")).get("sessionId"))):
            log.children.append(child)

    def _read_response(self, info: Record) -> None:
        log, tokens = self.log, as_record(info.get("tokens"))
        named = as_record(info.get("model"))
        log.model = as_text(info.get("modelID") or named.get("id")) or log.model
        log.provider = as_text(info.get("providerID") or named.get("providerID")) or log.provider
        cache = as_record(tokens.get("cache"))
        usage = Usage(
            input=total(tokens, "input"),
            output=total(tokens, "output", "reasoning"),
            cache_read=total(cache, "read"),
            cache_write=total(cache, "write"),
            usd=dollars(info.get("cost")),
        )
        if usage.context < (stated := total(tokens, "total")) < usage.tokens:
            usage = usage._replace(output=stated - usage.context)  # Reasoning was counted twice.
        if log.headless:  # As a total, so that the stream's usage is not added to the store's.
            log.total(usage)
            log.context(usage.context)
        else:
            log.usage("", usage)
        if error := info.get("error"):
            if _is_abort(error):
                log.interrupt()
            else:
                log.error(error_text(error))


def _is_streamed(record: Record) -> bool:
    is_event = "timestamp" in record and ("part" in record or "error" in record)
    return is_event and isinstance(record.get("sessionID"), str)


def _is_abort(error: object) -> bool:
    about = as_record(error)
    return about.get("name") == "MessageAbortedError" or about.get("type") == "aborted"


def _result(state: Record) -> Result:
    if state["status"] == "error":
        message = error_text(state.get("error")).removeprefix("Error: ")
        refused = _is_abort(state.get("error")) or message.startswith(_REFUSALS)
        return Result(message, True, refused=refused)
    output = as_text(state.get("output")) or text_of(state.get("content"))
    details = as_record(state.get("metadata")) or as_record(state.get("structured"))
    notes = output[-_TAIL_CHARS:].partition("_metadata>")[2]  # A killed command has no exit code.
    return Result(
        output.removeprefix("(no output)"),
        "terminated command" in notes,
        as_exit_code(details.get("exit")),
        "User aborted the command" in output[-100:],
        confirmed=True,
    )
