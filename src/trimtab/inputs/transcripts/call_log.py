"""Matches an agent's tool calls to their results, which for a background job come much later."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import blake2b

import orjson

from trimtab.inputs.transcripts.calls import ToolRequest, parse_call
from trimtab.inputs.transcripts.effects import appraise
from trimtab.inputs.transcripts.failures import Failures
from trimtab.inputs.transcripts.part import Step
from trimtab.inputs.transcripts.results import Result, status_of
from trimtab.inputs.transcripts.shell import opens_a_shell

UNIQUE_ID_CHARS = 20
"""Shorter ids, such as `call_0`, recur in unrelated calls and sessions."""
MAX_COMMANDS = 30
MAX_JOBS = 100
MAX_JOB_OUTPUT_CHARS = 20_000

_AWAITING_RESULT = Step("call", 0)


def fingerprint(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=6).digest())


@dataclass(slots=True)
class Call:
    index: int
    key: int
    tool: str
    signature: int
    request: ToolRequest


@dataclass(slots=True)
class BackgroundJob:
    """A command still running after its call returned. Its effects go into that call's step."""

    call: Call
    output: str
    is_typed: bool = False
    """Whether the command was typed into an open shell, and so has no exit code of its own."""
    end: Result | None = None


class CallLog:
    def __init__(self, steps: list[Step], name: Callable[[str], str]) -> None:
        self._steps, self._name = steps, name
        self.waiting: dict[str, Call] = {}
        self.seen: set[int] = set()
        self._uses: dict[str, int] = {}
        """How often each call was made. An API gateway may give every call the same short id."""
        self.commands: dict[str, None] = {}
        self.failures = Failures()
        self._jobs: dict[str, BackgroundJob] = {}

    def open(
        self, call_id: str, tool: str, arguments: object, cwd: str, may_repeat: bool
    ) -> int | None:
        """Record the start of a call. Returns its key, or None if it was already recorded."""
        signature, steps = _checksum(arguments), self._steps
        call_id = call_id or f"#{len(self.seen)}"
        is_unique = len(call_id) >= UNIQUE_ID_CHARS
        name = call_id if is_unique else f"{call_id} {tool} {signature}"
        earlier, uses = self.waiting.get(call_id), self._uses.get(name, 0)
        is_new = earlier is None or not (is_unique or earlier.signature == signature)
        if earlier is not None and not is_new:
            index, key = earlier.index, earlier.key  # Streamed again, perhaps with more input.
        elif uses and (is_unique or may_repeat):
            return None
        else:
            key = fingerprint(f"{name} {uses}" if uses else name)
            self._uses[name] = uses + 1
            if earlier is not None:
                self.close(call_id, None, cwd)
            if steps and steps[-1].kind == "reply":
                steps.pop()  # The reply only introduced this call.
            index = len(steps)
            steps.append(_AWAITING_RESULT)
            self.seen.add(key)
        request = parse_call(tool, arguments)
        self.waiting[call_id] = Call(index, key, self._name(tool), signature, request)
        if request.command and len(self.commands) < MAX_COMMANDS:
            self.commands[request.command.lstrip().partition("\n")[0]] = None
        return key if is_new else None

    def close(self, call_id: str, result: Result | None, cwd: str) -> None:
        if (call := self.waiting.pop(call_id, None)) is None:
            return
        request = call.request
        job = self._jobs.get(request.process) if request.process else None
        if result is None:
            _, purpose, effects = appraise(request, Result(running="?"), cwd)
            step = Step("call", call.key, call.tool, call.signature, "unanswered", purpose, effects)
            self._steps[call.index] = step
        elif request.typed and (job is None or job.is_typed or _takes_commands(job)):
            folder = job.call.request.folder if job else ""
            call.request = replace(request, command=request.typed, folder=folder)
            self._start(request.process, BackgroundJob(call, "", is_typed=True))
            self._record(call, replace(result, output="", exit_code=None), cwd)
            self._follow(self._jobs[request.process], result, cwd)
        elif job:
            status = status_of(result, job.call.request.command) if _is_open(job) else "ok"
            step = Step("call", call.key, call.tool, call.signature, status, request.purpose)
            self._steps[call.index] = step
            if status == "failed":  # With no exit code, the poll failed, not the job.
                self._tally(job.call if result.exit_code else call, status, result)
            self._follow(job, result, cwd)
            if result.running:  # A script may return the id of a process that it started.
                self._jobs.setdefault(result.running, job)
        else:
            self._record(call, result, cwd)
            if result.running and request.command:
                self._start(
                    result.running, BackgroundJob(call, result.output[-MAX_JOB_OUTPUT_CHARS:])
                )

    def update_job(self, process: str, result: Result, cwd: str) -> None:
        """Apply a harness's own notice about a background job. `process` may be an id's prefix."""
        job = self._jobs.get(process) or next(
            (job for name, job in self._jobs.items() if process and name.startswith(process)), None
        )
        if job is None:
            return
        if job.end is None and status_of(result, job.call.request.command) == "failed":
            self._steps[job.call.index] = self._steps[job.call.index]._replace(status="failed")
            self._tally(job.call, "failed", result)
        self._follow(job, result, cwd)

    def _record(self, call: Call, result: Result, cwd: str) -> None:
        status, purpose, effects = appraise(call.request, result, cwd)
        self._steps[call.index] = Step(
            "call", call.key, call.tool, call.signature, status, purpose, effects
        )
        self._tally(call, status, result)

    def _tally(self, call: Call, status: str, result: Result) -> None:
        if status == "failed":
            self.failures.failed(call.key, call.tool, call.request, call.signature, result)
        elif status == "ok" and not result.running:
            self.failures.succeeded(call.tool, call.request, call.signature)

    def _start(self, process: str, job: BackgroundJob) -> None:
        self._jobs.pop(process, None)
        self._jobs[process] = job
        if len(self._jobs) > MAX_JOBS:
            del self._jobs[next(iter(self._jobs))]

    def _follow(self, job: BackgroundJob, update: Result, cwd: str) -> None:
        call = job.call
        has_ended = not update.running and (update.exit_code is not None or update.confirmed)
        if result_is_new := has_ended and not job.is_typed and _is_open(job):
            job.end = replace(update, output="")
            if update.exit_code == 0:
                self._tally(call, "ok", update)
        if not (result_is_new or update.output):
            return
        # A terminal echoes what is typed, and the echo must not be read as proof of success.
        output = (
            update.output.replace(call.request.typed.strip(), "") if job.is_typed else update.output
        )
        job.output = f"{job.output}\n{output}"[-MAX_JOB_OUTPUT_CHARS:]
        so_far = replace(job.end or Result(running="?"), output=job.output)
        status, purpose, effects = appraise(call.request, so_far, cwd)
        step = self._steps[call.index]
        if step.status == "unconfirmed" and status == "ok":
            step = step._replace(status=status)
        self._steps[call.index] = step._replace(effects=effects, purpose=purpose)


def _is_open(job: BackgroundJob) -> bool:
    return job.end is None or job.end.exit_code is None


def _takes_commands(job: BackgroundJob) -> bool:
    """Whether text typed into the job is a shell command, not input to a running program."""
    return job.end is not None or opens_a_shell(job.call.request.command)


def _checksum(arguments: object) -> int:
    try:
        return zlib.crc32(orjson.dumps(arguments, option=orjson.OPT_SORT_KEYS))
    except orjson.JSONEncodeError:  # Nested more deeply than orjson writes.
        return 0
