"""Claude Code: session files, sub-agent files, and `--output-format stream-json`."""

import re

from trimtab.transcripts.fields import Record, as_id, as_record, as_records, as_text, text_of, total
from trimtab.transcripts.readers.base import Reader
from trimtab.transcripts.recorder import UNIQUE_ID_CHARS, Origin, Recorder
from trimtab.transcripts.results import Result
from trimtab.transcripts.wording import without_preamble

_BOOKKEEPING = frozenset(
    {"agent-color", "agent-name", "agent-setting", "attachment", "attribution-snapshot",
     "auth_status", "bridge-session", "content-replacement", "control_request", "control_response",
     "file-history-delta", "file-history-snapshot", "last-prompt", "mode", "permission-mode",
     "pr-link", "progress", "prompt_suggestion", "queue-operation", "rate_limit_event",
     "stream_event", "summary", "tag", "tool_progress", "tool_use_summary", "worktree-state"}
)  # fmt: skip
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}
_QUIET_BLOCKS = frozenset({"thinking", "redacted_thinking", "server_tool_use", "image"})
_INTERRUPTED = "[Request interrupted"
_REFUSALS = ("The user doesn't want to", "User rejected", "Interrupted by user", _INTERRUPTED)
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
_SLASH_COMMAND = re.compile(r"<command-(?:name|args)>([^<]*)")


class ClaudeCodeReader(Reader):
    harness = "claude-code"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._earlier_runs: list[Recorder] = []
        self._subagents: dict[str, Recorder] = {}
        self._seen_lines: set[int] = set()
        self._slash_command = ""
        self._has_messages = False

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
            return
        if kind in ("assistant", "user"):
            if not self._is_repeat(record):
                self._has_messages = True
                read = self._read_assistant if kind == "assistant" else self._read_user
                read(record, record["message"], self._log_for(record))
        elif kind == "system":
            self._read_system(record)
        elif kind == "result":
            self._read_result(record, self._log_for(record))
        elif kind in _TITLES:
            self.log.title = as_text(record.get(_TITLES[kind]))
        else:
            self.log.unknown(kind)

    def logs(self) -> list[Recorder]:
        return [*self._earlier_runs, self.log, *self._subagents.values()]

    def _is_repeat(self, record: Record) -> bool:
        """Compaction and resuming can write the same line again."""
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
                log.error(text, provider=not text.startswith("Prompt is too long"))
            return
        if self._slash_command and log is self.log:  # Unlike `/exit`, it set the agent to work.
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
        if usage := as_record(message.get("usage")):
            context = total(
                usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
            )
            log.usage(as_id(message.get("id")), context, context + total(usage, "output_tokens"))

    def _read_user(self, record: Record, message: Record, log: Recorder) -> None:
        content = message.get("content")
        has_results = False
        for block in as_records(content):
            if block.get("type") == "tool_result":
                has_results = True
                log.result(as_id(block.get("tool_use_id")), _result(block))
        if has_results or record.get("isCompactSummary") or record.get("isSynthetic"):
            return
        text = without_preamble(text_of(content))
        if record.get("isMeta"):
            if self._slash_command and not text.startswith(("<", "Caveat:")):
                self._slash_command += f"\n\n{text}"
        elif text.startswith(_INTERRUPTED):
            log.interrupt()
        elif text.startswith("<command-"):
            self._slash_command = " ".join(_SLASH_COMMAND.findall(text)).strip()
        else:
            self._slash_command = ""
            if as_record(record.get("origin")).get("kind", "human") == "human":
                log.headless = log.headless or record.get("entrypoint") == "sdk-cli"
                log.prompt(text)

    def _read_system(self, record: Record) -> None:
        subtype = record.get("subtype")
        if subtype == "compact_boundary" and not self._is_repeat(record):
            self._log_for(record).compaction()
        elif subtype == "init":
            log = self._log_for(record)
            log.model, log.finished = as_text(record.get("model")), False

    def _read_result(self, record: Record, log: Recorder) -> None:
        subtype = as_text(record.get("subtype"))
        if subtype.startswith("error"):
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
        counts = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
        log.stated_tokens = 0
        for model, usage in as_record(record.get("modelUsage")).items():
            log.stated_tokens += total(as_record(usage), *counts)
            log.windows[model.removesuffix("[1m]")] = total(as_record(usage), "contextWindow")


def _say(text: str, log: Recorder) -> None:
    """Some versions pass a provider's error off as the model's own words."""
    if text.startswith("API Error:"):
        log.error(text)
    else:
        log.reply(text)


def _result(block: Record) -> Result:
    output = text_of(block.get("content"))
    if not block.get("is_error"):
        is_running = output.startswith("Command running in background")
        return Result(output, running="background" if is_running else "")
    if output.startswith(_REFUSALS):
        return Result(refused=True)
    if found := _EXIT_CODE.match(output):
        return Result(output[found.end() :], True, int(found[1]))
    return Result("" if output == "Error" else output, True)  # Early versions give no exit code.
