"""Claude Code: session files, sub-agent files, and `--output-format stream-json`."""

import re

from trimtab.inputs.transcripts.call_log import UNIQUE_ID_CHARS
from trimtab.inputs.transcripts.fields import (
    Record,
    as_id,
    as_record,
    as_records,
    as_text,
    error_text,
    text_of,
    total,
)
from trimtab.inputs.transcripts.readers.base import Reader
from trimtab.inputs.transcripts.readers.claude_output import (
    INTERRUPTED,
    claude_result,
    job_notices,
    job_result,
)
from trimtab.inputs.transcripts.readers.claude_usage import Responses, read_totals
from trimtab.inputs.transcripts.recorder import Origin, Recorder
from trimtab.inputs.transcripts.wording import without_preamble

_BOOKKEEPING = frozenset(
    {"active_goal", "agent-color", "agent-name", "agent-setting", "api-request", "api-request-blob",
     "api-request-route", "api-request-shape", "artifact-autoreact-ledger",
     "artifact-comment-monitor", "atis-latch", "attachment", "attribution-snapshot", "auth_status",
     "bridge-session", "call-started", "content-replacement", "continued-in",
     "control_cancel_request", "control_request", "control_response", "conversation_reset",
     "cost-state", "dev-mods", "ended-by-model", "file-history-delta", "file-history-snapshot",
     "fork-context-ref", "frame-link", "history-suppression", "isolation-latch", "keep_alive",
     "last-prompt", "marble-origami-commit", "marble-origami-snapshot", "memory-mode", "mode",
     "observer-ref", "permission-mode", "pr-link", "progress", "prompt_suggestion",
     "queue-operation", "rate_limit_event", "relocated", "speculation-accept", "stream_event",
     "summary", "tag", "tool_progress", "tool_use_summary", "tools-used", "worktree-state"}
)  # fmt: skip
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}
_QUIET_BLOCKS = frozenset({"thinking", "redacted_thinking", "server_tool_use", "image"})
_FROM_AN_AGENT = ("<teammate-message", "<cross-session-message", "Another Claude session sent")
_SCRIPTED = ("sdk", "mcp", "claude-code-github-action")
_SLASH_COMMAND = re.compile(r"<command-(?:name|args)>([^<]*)")


class ClaudeCodeReader(Reader):
    harness = "claude-code"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._earlier_runs: list[Recorder] = []
        self._subagents: dict[str, Recorder] = {}
        self._seen_lines: set[int] = set()
        self._slash_command = ""
        self._responses = Responses()
        self._delegated = 0
        """The sub-agents' input tokens, as of the last total."""
        self._has_messages = self._has_boundaries = self._is_renamed = False
        self._retrying = ""
        """The provider's error, while the harness tries the request again."""

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = record.get("type")
        if kind in ("user", "assistant"):
            return isinstance(record.get("message"), dict)
        if kind in ("system", "result"):
            return "subtype" in record and ("session_id" in record or "sessionId" in record)
        return kind in _BOOKKEEPING and bool({"leafUuid", "sessionId", "snapshot"} & record.keys())

    def read(self, record: Record) -> None:
        kind = record.get("type")
        if kind in _BOOKKEEPING:
            if kind == "cost-state":
                self._read_totals(record, self.log)
            elif kind == "attachment":
                self._read_attachment(record, as_record(record.get("attachment")))
        elif kind in ("assistant", "user"):
            if not self._is_repeat(record):
                self._has_messages, self._retrying = True, ""
                read = self._read_assistant if kind == "assistant" else self._read_user
                read(record, record["message"], self._log_for(record))
        elif kind == "system":
            self._read_system(record)
        elif kind == "result":
            self._read_result(record, self._log_for(record))
        elif kind in _TITLES:
            if kind == "custom-title" or not self._is_renamed:
                self.log.title = as_text(record.get(_TITLES[kind]))
                self._is_renamed = kind == "custom-title"
        else:
            self.log.unknown(kind)

    def logs(self) -> list[Recorder]:
        if self._retrying:  # The harness was killed while it was still retrying.
            self.log.error(self._retrying)
        return [*self._earlier_runs, self.log, *self._subagents.values()]

    def _is_repeat(self, record: Record) -> bool:
        """Whether this line was already read. Compaction and resuming can write a line again."""
        uuid = record.get("uuid")
        if not isinstance(uuid, str) or len(uuid) < UNIQUE_ID_CHARS:
            return False
        known = len(self._seen_lines)
        self._seen_lines.add(hash(uuid))
        if not known and not record.get("isSidechain"):
            self.log.opening = f"{uuid} {record.get('timestamp')}"
        return len(self._seen_lines) == known

    def _log_for(self, record: Record) -> Recorder:
        session_id = record.get("sessionId") or record.get("session_id")
        if record.get("isSidechain") or record.get("parent_tool_use_id"):
            log = self._subagent(record, as_id(session_id))
        else:
            if session_id != self.log.session_id and as_id(session_id):
                self._change_session(as_id(session_id), is_stream="sessionId" not in record)
            log = self.log
        log.at(record.get("timestamp"))
        if not log.cwd:
            log.cwd = as_text(record.get("cwd"))
        return log

    def _change_session(self, session_id: str, *, is_stream: bool) -> None:
        if self.log.session_id and is_stream:  # Another run, appended to the same log.
            self._earlier_runs.append(self.log)
            self.log = Recorder(self.harness, self.origin)
        elif self.log.session_id and self.log.session_id not in self.log.resumes:
            self.log.resumes.append(self.log.session_id)
        self.log.session_id, self.log.headless = session_id, is_stream

    def _subagent(self, record: Record, session_id: str) -> Recorder:
        name = as_id(record.get("agentId") or record.get("parent_tool_use_id")) or "sidechain"
        if name not in self._subagents:
            log = self._subagents[name] = Recorder(self.harness, self.origin)
            log.parent_id = session_id or self.log.session_id
            log.session_id, log.cwd = f"{log.parent_id}/{name}", self.log.cwd
        return self._subagents[name]

    def _read_assistant(self, record: Record, message: Record, log: Recorder) -> None:
        content, model = message.get("content"), message.get("model")
        if model == "<synthetic>" or record.get("isApiErrorMessage"):
            text = text_of(content)
            if record.get("isApiErrorMessage") or record.get("error") or "API Error" in text[:20]:
                log.error(text)
            return
        if self._slash_command and log is self.log:
            # The model replied, so this slash command was a prompt, unlike `/exit`.
            log.prompt(self._slash_command)
            self._slash_command = ""
        log.model = as_text(model) or log.model
        if isinstance(content, str):
            _say(content, log)
        for block in as_records(content):
            kind = block.get("type")
            if kind == "tool_use":
                log.call(as_id(block.get("id")), as_text(block.get("name")), block.get("input"))
            elif kind == "text":
                _say(as_text(block.get("text")), log)
            elif kind not in _QUIET_BLOCKS and not str(kind).endswith("_tool_result"):
                log.unknown(f"assistant/{kind}")
        self._responses.read(record, message, log)

    def _read_attachment(self, record: Record, attachment: Record) -> None:
        """Read a prompt or job notice that was queued while a tool ran."""
        if attachment.get("type") != "queued_command" or self._is_repeat(record):
            return
        log, text = self._log_for(record), without_preamble(text_of(attachment.get("prompt")))
        for process, result in job_notices(text):
            log.job_update(process, result)
        if attachment.get("commandMode", "prompt") == "prompt" and not attachment.get("isMeta"):
            log.prompt(text, by_a_person=_is_a_persons(text, as_record(attachment.get("origin"))))

    def _read_user(self, record: Record, message: Record, log: Recorder) -> None:
        content = message.get("content")
        has_results = False
        self._responses.note_input(log)
        for block in as_records(content):
            if block.get("type") == "tool_result":
                has_results, call_id = True, as_id(block.get("tool_use_id"))
                if request := log.awaited(call_id):
                    log.result(call_id, claude_result(block, record, request))
        if not has_results:
            for process, result in job_notices(text_of(content)):
                log.job_update(process, result)
        if has_results or record.get("isSynthetic"):
            return
        text, origin = without_preamble(text_of(content)), as_record(record.get("origin"))
        if record.get("isCompactSummary"):
            # Early versions write no `compact_boundary`, so the summary marks the compaction. A
            # summary at the start of a file belongs to an earlier session.
            if log.model and not self._has_boundaries:
                log.compaction()
        elif origin.get("kind") == "channel":  # A person, writing from a chat application.
            log.prompt(text)
        elif record.get("isMeta"):
            if self._slash_command and not text.startswith(("<", "Caveat:")):
                self._slash_command += f"\n\n{text}"
        elif text.startswith(INTERRUPTED):
            log.interrupt()
        elif text.startswith("<command-"):
            self._slash_command = " ".join(_SLASH_COMMAND.findall(text)).strip()
        else:
            self._slash_command = ""
            log.headless = log.headless or as_text(record.get("entrypoint")).startswith(_SCRIPTED)
            log.prompt(text, by_a_person=_is_a_persons(text, origin))

    def _read_system(self, record: Record) -> None:
        subtype = record.get("subtype")
        if subtype == "compact_boundary" and not self._is_repeat(record):
            self._has_boundaries = True
            self._log_for(record).compaction()
        elif subtype in ("api_error", "api_retry") and self._log_for(record) is self.log:
            self._retrying = error_text(record.get("error")) or "API Error"
        elif subtype == "task_notification":  # How stream-json reports on a background job.
            result = job_result(as_text(record.get("status")), as_text(record.get("summary")))
            self._log_for(record).job_update(as_id(record.get("task_id")), result)
        elif subtype == "init":
            log = self._log_for(record)
            log.model, log.finished = as_text(record.get("model")), False
            log.new_turn()

    def _read_result(self, record: Record, log: Recorder) -> None:
        subtype = as_text(record.get("subtype"))
        self._retrying = ""
        if as_text(record.get("terminal_reason")).startswith("aborted"):
            log.interrupt()
        elif subtype.startswith("error"):
            log.error(subtype, provider=False)
        elif record.get("is_error"):
            log.error(as_text(record.get("result")))
        elif self._has_messages:
            _say(as_text(record.get("result")), log)
        else:
            log.unknown("result without its messages")
        log.finished = True
        if milliseconds := total(record, "duration_ms"):
            log.stated_seconds = (log.stated_seconds or 0) + milliseconds / 1000
        self._read_totals(record, log)

    def _read_totals(self, record: Record, log: Recorder) -> None:
        before = self._delegated
        self._delegated = sum(agent.input_tokens() for agent in self._subagents.values())
        read_totals(record, log, self._delegated - before)


def _is_a_persons(text: str, origin: Record) -> bool:
    is_human = origin.get("kind", "human") in ("human", "channel")
    return is_human and not text.startswith(_FROM_AN_AGENT)


def _say(text: str, log: Recorder) -> None:
    """Record a reply, or an error: some versions log a provider's error as the model's text."""
    if text.startswith("API Error:"):
        log.error(text)
    else:
        log.reply(text)
