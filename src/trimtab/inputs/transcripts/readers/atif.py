"""Harbor's Agent Trajectory Interchange Format: one object, made from some agent's own log."""

import re

from trimtab.core.usage import Usage, inclusive_usage
from trimtab.inputs.transcripts.fields import (
    Record,
    as_id,
    as_record,
    as_records,
    as_text,
    decoded,
    dollars,
    text_of,
    total,
)
from trimtab.inputs.transcripts.readers.base import Reader
from trimtab.inputs.transcripts.readers.claude_output import is_refusal
from trimtab.inputs.transcripts.readers.codex_output import codex_result
from trimtab.inputs.transcripts.recorder import Origin, Recorder
from trimtab.inputs.transcripts.results import Result

_REAL_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-|ses_\w{20}|[0-9a-f]{32}")
_SUMMARISER = re.compile(r"(.+)-summarization-\d+-\w+")
_CONTINUATION = re.compile(r"-cont-\d+$")
# ATIF has no failure flag, so exit codes are read from the text that each agent printed.
_EXIT_CODE = re.compile(
    r"^Exit code (\d{1,3})\n?|<returncode>(-?\d{1,3})<|\[exit_code\] (-?\d{1,3})"
)
# How Copilot CLI, Pi, OpenHands, Gemini CLI and mini-swe-agent print an exit code.
_SHELL_EXIT_CODE = re.compile(
    r"^(?:<[^<>\n]{0,80}?|\(?Command |\[(?:The c|C)ommand )(?:exited|completed|finished) with "
    r"(?:exit )?code (-?\d{1,3})[.>\])]{0,2}$|^Exit Code: (-?\d{1,3})$"
    r'|\A\{\s*"returncode": (-?\d{1,3})',
    re.MULTILINE,
)
_FAILURE_MARKS = ("<tool_use_error>", "[error] tool reported failure")
_EDGE_CHARS = 200


class AtifReader(Reader):
    harness = "harbor-atif"

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._logs: list[Recorder] = []

    @staticmethod
    def recognises(record: Record) -> bool:
        return as_text(record.get("schema_version")).startswith("ATIF") and "steps" in record

    def read(self, record: Record) -> None:
        main = self._read_trajectory(record)
        for index, trajectory in enumerate(as_records(record.get("subagent_trajectories"))):
            log = self._read_trajectory(trajectory)
            main.session_id = main.session_id or self.origin.path.stem
            log.parent_id, log.session_id = main.session_id, f"{main.session_id}/{index}"
            log.has_unique_id = main.has_unique_id
            log.places = main.places = [self.origin.path]

    def logs(self) -> list[Recorder]:
        return self._logs

    def _read_trajectory(self, trajectory: Record) -> Recorder:
        log, agent = Recorder(self.harness, self.origin), as_record(trajectory.get("agent"))
        self._logs.append(log)
        log.headless = log.is_conversion = log.usage_keys_recur = True
        log.session_id = _CONTINUATION.sub("", as_id(trajectory.get("session_id")))
        if not _REAL_ID.search(log.session_id):  # Some agents give every trial the same id.
            trial = self.origin.path.parent.parent.name
            is_in_trial = self.origin.path.parent.name == "agent"
            log.session_id = trial if is_in_trial else log.session_id
            log.has_unique_id = is_in_trial and "__" in trial
        elif found := _SUMMARISER.fullmatch(log.session_id[:200]):
            log.parent_id = found[1]
        log.model = as_text(agent.get("model_name"))
        log.cwd = as_text(as_record(agent.get("extra")).get("cwd"))
        for step in as_records(trajectory["steps"]):
            if not step.get("is_copied_context"):
                _read_step(step, log)
        totals = as_record(trajectory.get("final_metrics"))
        log.total(_usage(totals, "total_"), is_dated=False)
        log.stated_usd = dollars(totals.get("total_cost_usd"))
        log.finished = bool(totals) and not trajectory.get("continued_trajectory_ref")
        return log


def _usage(metrics: Record, prefix: str = "") -> Usage:
    kinds = ("prompt_tokens", "completion_tokens", "cached_tokens")
    written = total(as_record(metrics.get("extra")), f"{prefix}cache_creation_input_tokens")
    context, output, read = (total(metrics, prefix + kind) for kind in kinds)
    return inclusive_usage(context, output, read, written, usd=dollars(metrics.get("cost_usd")))


def _read_step(step: Record, log: Recorder) -> None:
    source, text = step.get("source"), text_of(step.get("message"))
    results = as_records(as_record(step.get("observation")).get("results"))
    log.at(step.get("timestamp"))
    if source == "user":
        log.prompt(text)
    elif source == "agent":
        log.model = as_text(step.get("model_name")) or log.model
        log.reply(text)
        _read_calls(step, results, log)
        metrics = as_record(step.get("metrics"))
        usage, log.tier = (
            _usage(metrics),
            as_text(as_record(metrics.get("extra")).get("service_tier")),
        )
        log.usage(f"{step.get('step_id')} {usage.context}", usage)
    elif source != "system":
        log.unknown(f"step/{source}")
    elif "context_management" in as_record(step.get("extra")) or any(
        result.get("subagent_trajectory_ref") for result in results
    ):
        log.compaction()


def _read_calls(step: Record, results: list[Record], log: Recorder) -> None:
    by_id = {as_id(result.get("source_call_id")): result for result in results}
    unnamed = [result for result in results if not result.get("source_call_id")]
    calls = as_records(step.get("tool_calls"))
    for index, call in enumerate(calls):
        given_id = as_id(call.get("tool_call_id"))
        call_id = f"{given_id or index} of step {step.get('step_id')}"
        log.call(call_id, as_text(call.get("function_name")), decoded(call.get("arguments")))
        request = log.awaited(call_id)
        is_shell = bool(request and request.command)
        if given_id and given_id in by_id:
            log.result(call_id, _result(by_id[given_id], step, is_shell))
        elif unnamed:
            # Results with no id are matched by order. If there are fewer results than calls, the
            # earlier calls share the first one, since it may show the success of any of them.
            is_due = len(unnamed) >= len(calls) - index
            shared = Result(text_of(unnamed[0].get("content")), running="?")
            result = _result(unnamed.pop(0), step, is_shell) if is_due else shared
            log.result(call_id, result)


def _result(observed: Record, step: Record, is_shell: bool) -> Result:
    result = codex_result(observed.get("content"))
    if result.exit_code is not None:
        return result
    output = result.output
    if is_refusal(output):
        return Result(refused=True)
    ends = f"{output[:_EDGE_CHARS]}\n{output[-_EDGE_CHARS:]}"
    if found := _EXIT_CODE.search(ends):
        result.exit_code = int(found[1] or found[2] or found[3])
        result.output = output.replace(found[0], "").replace(_FAILURE_MARKS[1], "")
    elif is_shell and (found := _SHELL_EXIT_CODE.search(ends)):
        result.exit_code = int(found[1] or found[2] or found[3])
        result.output = output.replace(found[0], "").removeprefix("(no output)")
    extra = as_record(observed.get("extra")) or as_record(step.get("extra"))
    flagged = extra.get("is_error", extra.get("tool_result_is_error"))
    result.failed |= bool(flagged) or any(mark in ends for mark in _FAILURE_MARKS)
    if flagged is False and not (result.failed or result.exit_code or "background" in output[:80]):
        result.exit_code, result.confirmed = 0, True
    return result
