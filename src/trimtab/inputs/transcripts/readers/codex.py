"""Codex's session files ("rollouts"), from early bare items to `{type, payload}` lines."""

import re

from trimtab.core.usage import Usage, inclusive_usage
from trimtab.inputs.transcripts.call_log import UNIQUE_ID_CHARS
from trimtab.inputs.transcripts.fields import (
    Record,
    as_exit_code,
    as_id,
    as_record,
    as_records,
    as_text,
    count,
    decoded,
    error_text,
    text_of,
    total,
)
from trimtab.inputs.transcripts.readers.base import Reader
from trimtab.inputs.transcripts.readers.codex_output import codex_result
from trimtab.inputs.transcripts.recorder import Origin
from trimtab.inputs.transcripts.wording import is_automatic

_LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_QUIET_LINES = frozenset(
    {"dynamic_tools_updated", "inter_agent_communication", "inter_agent_communication_metadata",
     "realtime_item", "security_risk_score", "token_usage_record", "world_state"}
)  # fmt: skip
_EARLY_HEADER_KEYS = frozenset({"id", "timestamp", "instructions", "git"})
_CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call"})
_OUTPUTS = frozenset({f"{call}_output" for call in _CALLS})
# The provider runs the last three itself, and gives no result that could fail.
_QUIET_ITEMS = frozenset(
    {"additional_tools", "agent_message", "compaction", "compaction_summary", "context_compaction",
     "ghost_snapshot", "reasoning", "image_generation_call", "tool_search_call",
     "tool_search_output"}
)  # fmt: skip
# Events that repeat an item, or concern only the display.
_QUIET_EVENTS = (
    "agent_reasoning", "background_event", "collab_", "context_compacted", "dynamic_tool_call_",
    "entered_review_mode", "exec_command_", "exited_review_mode", "guardian_", "image_generation_",
    "injected_message", "item_", "mcp_tool_call_", "patch_apply_", "stream_error",
    "sub_agent_activity", "thread_", "turn_diff", "undo_", "view_image_tool_call", "warning",
    "web_search_",
)  # fmt: skip
_TOKEN_KINDS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
_NO_TOKENS = (0, 0, 0, 0)

_IMAGE_FRAMES = ("<image>", "<image name=", "</image>")
_CWD = re.compile(r"(?:<cwd>|Current working directory: )([^<\n]+)")
_EDITOR_REQUEST = "## My request for Codex:"


class CodexReader(Reader):
    harness = "codex"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self.log.usage_keys_recur = True
        self._so_far: tuple[int, ...] = _NO_TOKENS
        self._last_prompt = ""
        self._inherits_tokens = False
        self._searches = 0
        """The web searches made since the last token count."""
        self._script = ""
        """The id of the call whose script is running."""
        self._exit_codes: dict[str, list[int]] = {}
        """The exit codes that events reported, by call id. The call's own output may lack them."""

    @staticmethod
    def recognises(record: Record) -> bool:
        if record.get("type") in _LINE_TYPES:
            return isinstance(record.get("payload"), dict)
        if "items" in record:
            return _is_early_header(as_record(record.get("session")))
        return _is_early_header(record) or record.get("record_type") == "state"

    def read(self, record: Record) -> None:
        kind, payload = record.get("type"), record.get("payload")
        self.log.at(record.get("timestamp"))
        if payload is None:
            self._read_bare(record)
        elif kind == "response_item":
            self._read_item(payload)
        elif kind == "event_msg":
            self._read_event(payload)
        elif kind == "turn_context":
            self.log.model = as_text(payload.get("model")) or self.log.model
            self.log.tier = as_text(payload.get("service_tier", self.log.tier))
            self.log.cwd = self.log.cwd or as_text(payload.get("cwd"))
        elif kind == "session_meta":
            self._read_meta(payload)
        elif kind == "compacted":
            self.log.compaction()
        elif kind not in _QUIET_LINES:
            self.log.unknown(kind)

    def _read_bare(self, record: Record) -> None:
        if "items" in record:  # The very first versions kept one document.
            self.read(record["session"])
            for item in as_records(record["items"]):
                self._read_item(item)
        elif _is_early_header(record):
            self._read_meta(record)
        elif "record_type" not in record:
            self._read_item(record)

    def _read_meta(self, meta: Record) -> None:
        log, own_id = self.log, as_id(meta.get("id"))
        if log.session_id:  # A fork repeats its parent's header after its own.
            if own_id and own_id not in (log.session_id, *log.resumes):
                log.resumes.append(own_id)
            return
        log.session_id, log.cwd = own_id, as_text(meta.get("cwd"))
        log.provider, source = as_text(meta.get("model_provider")), meta.get("source")
        originator = as_text(meta.get("originator"))
        log.headless = (
            source in ("exec", "mcp") or originator == "codex_exec" or "sdk" in originator
        )
        spawn = as_record(as_record(as_record(source).get("subagent")).get("thread_spawn"))
        log.parent_id = as_id(spawn.get("parent_thread_id") or meta.get("parent_thread_id"))
        if as_record(source).keys() & {"subagent", "internal"}:
            log.headless, log.is_helper = True, not spawn
            root = as_id(meta.get("session_id"))  # Shared by all the threads of one session.
            log.parent_id = log.parent_id or (root if root != own_id else "")
        if original := as_id(meta.get("forked_from_id")):
            log.resumes.append(original)
        self._inherits_tokens = bool(original or meta.get("history_base"))

    def _read_item(self, item: Record) -> None:
        kind, log = item.get("type"), self.log
        if kind in _CALLS:
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            call_id = as_id(item.get("call_id") or item.get("id"))
            tool = as_text(item.get("name", "local_shell"))
            log.call(call_id, tool, decoded(arguments))
            self._last_prompt, self._script = "", call_id if tool in ("exec", "wait") else ""
        elif kind in _OUTPUTS:
            call_id, result = as_id(item.get("call_id")), codex_result(item.get("output"))
            codes = self._exit_codes.pop(call_id, ())
            if codes and result.exit_code is None and (any(codes) or not result.running):
                result.exit_code, result.exit_codes = next(filter(None, codes), 0), len(codes)
            log.result(call_id, result)
        elif kind == "message":
            self._read_message(item)
        elif kind == "web_search_call":  # Opening a page, or finding text in it, has no fee.
            self._searches += as_record(item.get("action")).get("type", "search") == "search"
        elif kind not in _QUIET_ITEMS:
            log.unknown(f"response_item/{kind}")

    def _read_message(self, message: Record) -> None:
        """Record a prompt or a reply once, although most come twice: as an item and as an event."""
        role, log = message.get("role"), self.log
        if role == "assistant":
            log.reply(text_of(message.get("content")))
            self._last_prompt = ""
        elif role == "user":
            log.cwd = log.cwd or _stated_folder(message)
            if (text := _own_words(message)) and text != self._last_prompt:
                self._last_prompt = text
                log.prompt(text)

    def _read_event(self, event: Record) -> None:
        kind, log = event.get("type"), self.log
        if kind == "token_count":
            self._read_tokens(as_record(event.get("info")))
        elif kind in ("agent_message", "user_message"):
            role = "user" if kind == "user_message" else "assistant"
            self._read_message({"role": role, "content": event.get("message")})
        elif kind in ("task_started", "turn_started"):
            log.finished = False
        elif kind in ("task_complete", "turn_complete"):
            if event.get("error"):
                log.error(error_text(event["error"]))
            log.finished = log.headless  # A person may yet send another turn.
        elif kind == "turn_aborted":
            log.interrupt()
            self._last_prompt = ""
        elif kind == "error":
            log.error(error_text(event))
        elif kind == "item_completed":
            item = as_record(event.get("item"))
            code = as_exit_code(item.get("exit_code"))
            if code is not None or item.get("status") == "failed":
                self._note_exit(item.get("id"), code or int(item.get("status") == "failed"))
        elif kind == "mcp_tool_call_end":
            result = as_record(event.get("result"))
            failed = "Err" in result or as_record(result.get("Ok")).get("isError") is True
            if failed or log.awaited(as_id(event.get("call_id"))):
                self._note_exit(event.get("call_id"), int(failed))
        elif kind == "thread_settings_applied":
            settings = as_record(event.get("thread_settings"))
            log.tier = as_text(settings.get("service_tier"))
            log.provider = as_text(settings.get("model_provider_id")) or log.provider
        elif kind == "thread_name_updated":
            log.title = as_text(event.get("thread_name"))
        elif not str(kind).startswith(_QUIET_EVENTS):
            log.unknown(f"event_msg/{kind}")

    def _note_exit(self, call_id: object, code: int) -> None:
        """Save an exit code for its call, or else for the running script.

        A script need not print its calls' exit codes, and an MCP error is not marked in the output.
        """
        owner = as_id(call_id) if self.log.awaited(as_id(call_id)) else self._script
        if self.log.awaited(owner):
            self._exit_codes.setdefault(owner, []).append(code)

    def _read_tokens(self, info: Record) -> None:
        if window := count(info.get("model_context_window")):
            self.log.windows[self.log.model] = window
        totals, latest = (
            as_record(info.get("total_token_usage")),
            as_record(info.get("last_token_usage")),
        )
        so_far, before = _tokens(totals), self._so_far
        if not (totals or latest) or (any(so_far) and so_far == before):
            return
        # Codex marks a full context window by a total with no input or output, then counts from 0.
        self._so_far, last = so_far, _tokens(latest)
        spent = tuple(now - then for now, then in zip(so_far, before, strict=True))
        # A fork's totals start at its parent's.
        if min(spent) < 0 or not any(spent) or self._inherits_tokens:
            spent, self._inherits_tokens = last, False
        response_id, usage = f"{so_far[0] + so_far[1]} {last[0]}", inclusive_usage(*spent)
        if latest and "input_tokens" not in latest:
            response_id = f"{total(totals, 'total_tokens')} 0"
            usage = Usage(other=count(latest.get("total_tokens")))
        if self._searches:
            usage, self._searches = usage._replace(web_searches=self._searches), 0
        # If token counts were missed, `spent` covers several requests, so is not the context size.
        self.log.usage(response_id, usage, context=last[0])


def _tokens(usage: Record) -> tuple[int, ...]:
    return tuple([count(usage.get(kind)) for kind in _TOKEN_KINDS])


def _is_early_header(record: Record) -> bool:
    if "id" not in record or "timestamp" not in record:
        return False
    is_bare = record.keys() <= _EARLY_HEADER_KEYS and len(as_id(record["id"])) >= UNIQUE_ID_CHARS
    return is_bare or "instructions" in record


def _own_words(message: Record) -> str:
    """What the person wrote, without the context that the harness adds to a user message."""
    content = message.get("content")
    blocks = content if isinstance(content, list) else [content]
    # Newer versions say where each block came from.
    about = as_record(message.get("internal_chat_message_metadata_passthrough"))
    kinds = about.get("content_item_kinds")
    if isinstance(kinds, list) and len(kinds) == len(blocks):
        pairs = zip(blocks, kinds, strict=True)
        blocks = [block for block, kind in pairs if str(kind).startswith(("user.", "unknown"))]
    texts = (text_of(block).strip() for block in blocks)
    own = [text for text in texts if not (is_automatic(text) or text.startswith(_IMAGE_FRAMES))]
    return "\n".join(own).rpartition(_EDITOR_REQUEST)[2]


def _stated_folder(message: Record) -> str:
    """The working directory in an `<environment_context>` message, early rollouts' only source."""
    text = text_of(message.get("content"))
    found = text.startswith("<environment_context>") and _CWD.search(text)
    return found[1].strip() if found else ""
