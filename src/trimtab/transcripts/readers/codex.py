"""Codex rollouts, from the bare items of the first versions to `{type, payload}` lines."""

from trimtab.transcripts.fields import (
    Record,
    as_exit_code,
    as_id,
    as_record,
    as_text,
    decoded,
    error_text,
    text_of,
    total,
)
from trimtab.transcripts.readers.base import Reader
from trimtab.transcripts.readers.codex_output import codex_result
from trimtab.transcripts.recorder import Origin

_LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_QUIET_LINES = frozenset(
    {"inter_agent_communication_metadata", "token_usage_record", "world_state"}
)
_CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call"})
_OUTPUTS = frozenset({f"{call}_output" for call in _CALLS})
# The provider runs the last four itself, and gives no result that could fail.
_QUIET_ITEMS = frozenset(
    {"agent_message", "compaction", "compaction_summary", "context_compaction", "ghost_snapshot",
     "reasoning", "image_generation_call", "tool_search_call", "tool_search_output",
     "web_search_call"}
)  # fmt: skip
# Events that repeat an item, or concern only the display.
_QUIET_EVENTS = (
    "agent_reasoning", "background_event", "collab_", "context_compacted", "dynamic_tool_call_",
    "entered_review_mode", "exec_command_", "exited_review_mode", "guardian_", "image_generation_",
    "item_", "mcp_tool_call_", "patch_apply_", "stream_error", "sub_agent_activity", "thread_",
    "turn_diff", "undo_", "view_image_tool_call", "warning", "web_search_",
)  # fmt: skip


class CodexReader(Reader):
    harness = "codex"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._tokens_so_far = 0
        self._last_prompt = ""
        self._exit_in_script: int | None = None

    @staticmethod
    def recognises(record: Record) -> bool:
        if record.get("type") in _LINE_TYPES:
            return isinstance(record.get("payload"), dict)
        return _is_early_header(record) or record.get("record_type") == "state"

    def read(self, record: Record) -> None:
        kind, payload = record.get("type"), record.get("payload")
        self.log.at(record.get("timestamp"))
        if payload is None:
            if _is_early_header(record):
                self._read_meta(record)
            elif "record_type" not in record:
                self._read_item(record)
        elif kind == "response_item":
            self._read_item(payload)
        elif kind == "event_msg":
            self._read_event(payload)
        elif kind == "turn_context":
            self.log.model = as_text(payload.get("model")) or self.log.model
            self.log.cwd = self.log.cwd or as_text(payload.get("cwd"))
        elif kind == "session_meta":
            self._read_meta(payload)
        elif kind == "compacted":
            self.log.compaction()
        elif kind not in _QUIET_LINES:
            self.log.unknown(kind)

    def _read_meta(self, meta: Record) -> None:
        log = self.log
        if log.session_id:  # A fork repeats its parent's header after its own.
            return
        log.session_id, log.cwd = as_id(meta.get("id")), as_text(meta.get("cwd"))
        source = meta.get("source")
        log.headless = source == "exec" or meta.get("originator") == "codex_exec"
        if subagent := as_record(source).get("subagent"):
            spawn = as_record(as_record(subagent).get("thread_spawn"))
            log.parent_id = as_id(spawn.get("parent_thread_id") or meta.get("parent_thread_id"))
        if original := as_id(meta.get("forked_from_id")):
            log.resumes.append(original)

    def _read_item(self, item: Record) -> None:
        kind, log = item.get("type"), self.log
        if kind in _CALLS:
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            call_id = as_id(item.get("call_id") or item.get("id"))
            log.call(call_id, as_text(item.get("name", "local_shell")), decoded(arguments))
            self._last_prompt, self._exit_in_script = "", None
        elif kind in _OUTPUTS:
            result = codex_result(item.get("output"))
            if kind == "custom_tool_call_output" and result.exit_code is None:
                result.exit_code, self._exit_in_script = self._exit_in_script, None
            log.result(as_id(item.get("call_id")), result)
        elif kind == "message":
            self._read_message(item.get("role"), text_of(item.get("content")))
        elif kind not in _QUIET_ITEMS:
            log.unknown(f"response_item/{kind}")

    def _read_message(self, role: object, text: str) -> None:
        """Most messages come twice, as an item and as an event."""
        if role == "assistant":
            self.log.reply(text)
            self._last_prompt = ""
        elif role == "user" and text != self._last_prompt:
            self._last_prompt = text
            self.log.prompt(text.rpartition("## My request for Codex:")[2])

    def _read_event(self, event: Record) -> None:
        kind, log = event.get("type"), self.log
        if kind == "token_count":
            self._read_tokens(as_record(event.get("info")))
        elif kind in ("agent_message", "user_message"):
            role = "user" if kind == "user_message" else "assistant"
            self._read_message(role, as_text(event.get("message")))
        elif kind in ("task_started", "turn_started"):
            log.finished = False
        elif kind in ("task_complete", "turn_complete"):
            if event.get("error"):
                log.error(error_text(event["error"]))
            log.finished = log.headless  # A person may yet send another turn.
        elif kind == "turn_aborted":
            log.interrupt()
        elif kind == "error":
            log.error(error_text(event))
        elif kind == "item_completed":
            # A script need not print the exit codes of the commands that it ran.
            code = as_exit_code(as_record(event.get("item")).get("exit_code"))
            self._exit_in_script = self._exit_in_script or code
        elif kind == "thread_name_updated":
            log.title = as_text(event.get("thread_name"))
        elif not str(kind).startswith(_QUIET_EVENTS):
            log.unknown(f"event_msg/{kind}")

    def _read_tokens(self, info: Record) -> None:
        if window := total(info, "model_context_window"):
            self.log.windows[self.log.model] = window
        so_far = _tokens(as_record(info.get("total_token_usage")))
        last = as_record(info.get("last_token_usage"))
        if (so_far or last) and (not so_far or so_far != self._tokens_so_far):
            spent = so_far - self._tokens_so_far if so_far > self._tokens_so_far else _tokens(last)
            context = total(last, "input_tokens")
            self.log.usage(f"{so_far} {context}", context, spent)
            self._tokens_so_far = so_far


def _tokens(usage: Record) -> int:
    return total(usage, "input_tokens", "output_tokens") or total(usage, "total_tokens")


def _is_early_header(record: Record) -> bool:
    return "instructions" in record and "id" in record and "timestamp" in record
