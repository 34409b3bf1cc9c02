"""OpenCode's exports, and its database, whose rows are given the same shape."""

from trimtab.transcripts.fields import (
    Record,
    as_exit_code,
    as_id,
    as_record,
    as_records,
    as_text,
    error_text,
    total,
)
from trimtab.transcripts.readers.base import Reader
from trimtab.transcripts.recorder import Origin, Recorder
from trimtab.transcripts.results import Result

_QUIET_PARTS = frozenset(
    {"agent", "file", "patch", "reasoning", "retry", "snapshot", "step-finish", "step-start",
     "subtask"}
)  # fmt: skip
_REFUSALS = ("The user rejected", "The user dismissed", "Tool execution aborted")


class OpenCodeReader(Reader):
    harness = "opencode"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._sessions: list[Recorder] = []

    @staticmethod
    def recognises(record: Record) -> bool:
        return "id" in as_record(record.get("info")) and isinstance(record.get("messages"), list)

    def read(self, record: Record) -> None:
        """A session with its messages, or one more message of the last session."""
        if "messages" not in record:
            self._read_message(record)
            return
        info, log = record["info"], Recorder(self.harness, self.origin)
        self.log = log
        self._sessions.append(log)
        log.session_id, log.parent_id = as_id(info.get("id")), as_id(info.get("parentID"))
        log.cwd, title = as_text(info.get("directory")), as_text(info.get("title"))
        log.title = "" if title.startswith("New session - ") else title
        for message in as_records(record["messages"]):
            self._read_message(message)

    def logs(self) -> list[Recorder]:
        return self._sessions

    def _read_message(self, message: Record) -> None:
        log, info = self.log, as_record(message.get("info"))
        role, times = info.get("role"), as_record(info.get("time"))
        log.at(times.get("created"))
        if role not in ("user", "assistant"):
            log.unknown(f"message/{role or message.get('type')}")
            return
        texts = []
        for part in as_records(message.get("parts")):
            kind = part.get("type")
            if kind == "tool":
                self._read_tool(part)
            elif kind == "compaction":
                log.compaction()
            elif kind != "text":
                if kind not in _QUIET_PARTS:
                    log.unknown(f"part/{kind}")
            elif role == "assistant" and info.get("summary") is not True:
                log.reply(as_text(part.get("text")))
            elif not part.get("synthetic"):
                texts.append(as_text(part.get("text")))
        if role == "user":
            log.prompt(prompt := "\n".join(texts))
            # A fork gives every message a new id, but keeps its time.
            log.opening = log.opening or (f"{log.now} {prompt[:200]}" if log.now else "")
        else:
            log.at(times.get("completed"))
            self._read_response(info)

    def _read_tool(self, part: Record) -> None:
        state, call_id = as_record(part.get("state")), as_id(part.get("callID") or part.get("id"))
        self.log.call(call_id, as_text(part.get("tool")), state.get("input"))
        if state.get("status") == "completed":
            output = as_text(state.get("output"))
            code = as_exit_code(as_record(state.get("metadata")).get("exit"))
            refused = "User aborted the command" in output[-100:]
            self.log.result(
                call_id, Result(output.removeprefix("(no output)"), False, code, refused)
            )
        elif state.get("status") == "error":
            message = error_text(state.get("error")).removeprefix("Error: ")
            self.log.result(call_id, Result(message, True, refused=message.startswith(_REFUSALS)))

    def _read_response(self, info: Record) -> None:
        log, tokens = self.log, as_record(info.get("tokens"))
        log.model = as_text(info.get("modelID")) or log.model
        context = total(tokens, "input") + total(as_record(tokens.get("cache")), "read", "write")
        spent = total(tokens, "total") or context + total(tokens, "output", "reasoning")
        log.usage("", context, spent)
        if error := info.get("error"):
            if as_record(error).get("name") == "MessageAbortedError":
                log.interrupt()
            else:
                log.error(error_text(error))
