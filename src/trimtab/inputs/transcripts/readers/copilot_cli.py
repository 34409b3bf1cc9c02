"""GitHub Copilot CLI's `events.jsonl`."""

import re
from collections import Counter

from trimtab.core.usage import Usage, inclusive_usage
from trimtab.inputs.transcripts.fields import (
    Record,
    as_exit_code,
    as_id,
    as_record,
    as_records,
    as_text,
    decoded,
    error_text,
    text_of,
    total,
)
from trimtab.inputs.transcripts.readers.base import Reader
from trimtab.inputs.transcripts.recorder import Origin, Recorder
from trimtab.inputs.transcripts.results import Result

_OPENING = ("session.start", "session.resume", "user.message", "assistant.message")
# Events that concern only the display, the settings or a request for input.
_QUIET = (
    "agent.interrupted", "assistant.fusion_", "assistant.idle", "assistant.intent",
    "assistant.message_", "assistant.reasoning", "assistant.server_tool_", "assistant.streaming_",
    "assistant.tool_call_delta", "assistant.turn_", "assistant.usage", "auto_mode_switch.",
    "capabilities.", "command", "elicitation.", "exit_plan_mode.", "external_tool.", "hook.",
    "human_response.", "instruction.", "mcp", "model.", "pending_messages.", "permission.",
    "prompt_cache_", "sampling.", "sandbox.", "session.auto", "session.background_",
    "session.binary_", "session.canvas.", "session.compaction_start", "session.completion_",
    "session.context_", "session.custom_", "session.extensions", "session.fusion_",
    "session.handoff", "session.idle", "session.indexed_", "session.info", "session.managed_",
    "session.mcp_", "session.mode_", "session.model_deselected", "session.permission",
    "session.plan_", "session.quota_", "session.remote_", "session.resume", "session.schedule_",
    "session.session_limits_", "session.skills_", "session.snapshot_", "session.todos_",
    "session.tools_", "session.usage_", "session.warning", "session.workspace_", "session_limits_",
    "skill.", "subagent.", "system.", "tool.execution_p", "tool.shell_output",
    "tool.user_requested", "tool_search.", "ui.", "user_input.", "workflow.",
)  # fmt: skip
_ONLY_THE_LEADS = ("user.message", "abort", "session.error", "session.task_complete")
_EXIT_CODE = re.compile(r"<[^<>\n]{0,80}?(?:exited|completed) with exit code (-?\d{1,10})>\s*$")
_RUNNING = re.compile(
    r"^<command (?:started in (?:detached )?background )?with (?:shellId|sessionId|id): ([\w.-]++)",
    re.MULTILINE,
)
_TAIL_CHARS = 800


class CopilotReader(Reader):
    harness = "copilot-cli"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._has_receipts = False
        self._output_since_total: Counter[str] = Counter()
        """Output tokens by model since the last total. A killed run logs only these, no total."""

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") in _OPENING and isinstance(record.get("data"), dict)

    def read(self, record: Record) -> None:
        kind, data, log = record.get("type"), as_record(record.get("data")), self.log
        log.at(record.get("timestamp"))
        is_subagents = bool(record.get("agentId") or data.get("parentToolCallId"))
        if is_subagents and kind in _ONLY_THE_LEADS:
            return
        if kind == "assistant.message":
            self._read_assistant(data, is_subagents)
        elif kind == "tool.execution_start":  # Some executions have no request.
            self._call(data, data.get("toolName"))
        elif kind == "tool.execution_complete":
            log.model = log.model or as_text(data.get("model"))
            call_id = as_id(data.get("toolCallId"))
            request = log.awaited(call_id)
            is_shell = bool(
                request and (request.command or request.process or request.purpose == "poll")
            )
            log.result(call_id, _result(data, is_shell))
        elif kind == "user.message":
            if data.get("source") in (None, "user") and not data.get("isAutopilotContinuation"):
                log.prompt(text_of(data.get("content")))
        elif kind == "session.usage_record":
            self._read_receipt(as_id(record.get("id")), as_record(data.get("usage")), is_subagents)
        elif kind == "result":  # The end of `--output-format json`.
            log.session_id = log.session_id or as_id(record.get("sessionId"))
            log.headless = log.finished = True
        elif kind == "system.notification":
            about = as_record(data.get("kind"))
            code = as_exit_code(about.get("exitCode"))
            log.job_update(as_id(about.get("shellId")), Result(exit_code=code))
        elif kind == "abort":
            log.interrupt()
        elif not (self._read_session(kind, data) or str(kind).startswith(_QUIET)):
            log.unknown(kind)

    def logs(self) -> list[Recorder]:
        if not self.log.session_id and self.origin.path.name == "events.jsonl":
            self.log.session_id = self.origin.path.parent.name
        if not self._has_receipts:
            for model, output in (+self._output_since_total).items():
                self.log.total(Usage(output=output, model=model), is_dated=False)
        return [self.log]

    def _read_session(self, kind: object, data: Record) -> bool:
        log = self.log
        if kind == "session.start":
            log.session_id = log.session_id or as_id(data.get("sessionId"))
            log.cwd = as_text(as_record(data.get("context")).get("cwd"))
            log.model = as_text(data.get("selectedModel"))
        elif kind == "session.model_change":
            log.model = as_text(data.get("newModel"))
        elif kind == "session.title_changed":
            log.title = as_text(data.get("title"))
        elif kind == "session.task_complete":
            log.reply(as_text(data.get("summary")))
        elif kind == "session.error":
            log.error(error_text(data))
        elif kind == "session.compaction_complete":
            if data.get("success") is not False:
                log.compaction()
                log.context(total(data, "preCompactionTokens"))
        elif kind == "session.truncation":
            log.windows[log.model] = total(data, "tokenLimit")
        elif kind == "session.shutdown":
            log.finished = True
            self._read_totals(as_record(data.get("modelMetrics")))
            if data.get("shutdownType") == "error":
                log.error(as_text(data.get("errorReason")), provider=False)
        else:
            return False
        return True

    def _read_totals(self, by_model: Record) -> None:
        usage = [
            _usage(as_record(as_record(metrics).get("usage")), model)
            for model, metrics in by_model.items()
        ]
        if self._has_receipts:  # Versions that write usage records give a running total here.
            self.log.running_total(usage)
            return
        for each in usage:
            self.log.total(each)
            self._output_since_total.clear()

    def _read_receipt(self, event_id: str, usage: Record, is_subagents: bool) -> None:
        self._has_receipts = True
        model = as_text(usage.get("model"))
        self.log.model = self.log.model or model
        self.log.usage(event_id, _usage(usage, model), context=0 if is_subagents else None)

    def _read_assistant(self, data: Record, is_subagents: bool) -> None:
        log = self.log
        if not is_subagents:
            log.model = as_text(data.get("model")) or log.model
            log.reply(text_of(data.get("content")))
        model = as_text(data.get("model")) or log.model
        self._output_since_total[model] += total(data, "outputTokens")
        for request in as_records(data.get("toolRequests")):
            self._call(request, request.get("name"))

    def _call(self, data: Record, tool: object) -> None:
        if self.log.awaited(call_id := as_id(data.get("toolCallId"))) is None:
            self.log.call(call_id, as_text(tool), decoded(data.get("arguments")))


def _usage(usage: Record, model: str) -> Usage:
    kinds = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
    return inclusive_usage(*(total(usage, kind) for kind in kinds), model=model)


def _result(data: Record, is_shell: bool) -> Result:
    if data.get("success") is False:
        message = error_text(data.get("error"))
        by_a_person = as_record(data.get("error")).get("code") == "rejected"
        return Result(message, True, refused=by_a_person or message.startswith("The user rejected"))
    result = data.get("result")
    output = text_of(result.get("content") if isinstance(result, dict) else result)
    if not is_shell:
        return Result(output, confirmed=data.get("success") is True)
    # A shell that exits non-zero is still reported as a success.
    tail = max(len(output) - _TAIL_CHARS, 0)
    if found := _EXIT_CODE.search(output, tail):
        return Result(output[: found.start()], exit_code=int(found[1]))
    if found := _RUNNING.search(output, tail):
        return Result(output[: found.start()], running=found[1])
    return Result(
        output, exit_code=as_exit_code(as_record(data.get("shellExecution")).get("exitCode"))
    )
