"""Readers report events to a `Recorder`, which keeps the signals and lets the text go."""

import zlib
from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path

import orjson

from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.core.times import parse_time
from trimtab.inputs.transcripts.calls import Request, understand
from trimtab.inputs.transcripts.part import ContextPeak, Effects, Part, Step, StepKind
from trimtab.inputs.transcripts.paths import project_path, within
from trimtab.inputs.transcripts.results import Result, status_of
from trimtab.inputs.transcripts.shell_effects import examine
from trimtab.inputs.transcripts.wording import (
    is_automatic,
    says_denied,
    says_overflowed,
    without_preamble,
)

EXCERPT_CHARS = 1000
NAME_CHARS = 120
MAX_COMMANDS = 30
MAX_UNKNOWN_TYPES = 30
UNIQUE_ID_CHARS = 20
"""Shorter ids, such as `call_0`, recur in unrelated calls and sessions."""

_FIRST_YEAR = 2000
_GREETING_CHARS = 8
_AWAITING_RESULT = Step("call", 0)


@dataclass(frozen=True, slots=True)
class Origin:
    path: Path
    modified: datetime
    zone: tzinfo


def fingerprint(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=6).digest())


class Recorder:
    """One agent's log. A reader sets the public attributes as it learns them."""

    def __init__(self, harness: str, origin: Origin) -> None:
        self.harness, self.origin = harness, origin
        self.session_id = self.parent_id = self.model = self.cwd = self.title = ""
        self.resumes: list[str] = []
        self.opening = ""
        """Something unique to the first message, which a fork keeps under its new id."""
        self.has_unique_id = True
        self.places: list[Path] = []
        """Where ids may recur, a parent and its sub-agents are linked by a path that both know."""
        self.headless = self.finished = self.is_conversion = False
        self.stated_tokens = 0
        self.stated_seconds: float | None = None
        self.windows: dict[str, int] = {}
        """The context window by model, or under an empty name for whichever model ran."""
        self.now: datetime | None = None
        self._start: datetime | None = None
        self._end: datetime | None = None
        self._last_timestamp: object = None
        self._steps: list[Step] = []
        self._open_calls: dict[str, tuple[int, int, str, int, Request]] = {}
        self._seen_calls: set[int] = set()
        self._running: dict[str, Request] = {}
        self._commands: dict[str, None] = {}
        self._usage: dict[int, int] = {}
        self._responses: Counter[str] = Counter()
        self._peaks: dict[str, int] = {}
        self._unknown: Counter[str] = Counter()
        self._last_key = 0
        self._prompt = self._last_message = self._error = ""

    def at(self, timestamp: object) -> None:
        """Timestamps may step backwards, be missing or be nonsense."""
        if not timestamp or timestamp == self._last_timestamp:
            return
        self._last_timestamp = timestamp
        try:
            if isinstance(timestamp, str) and timestamp[-1] == "Z":
                now = datetime.fromisoformat(timestamp)
            else:
                now = parse_time(timestamp, self.origin.zone)
        except (ValueError, OSError):
            return
        if now.year < _FIRST_YEAR or now.tzinfo is not UTC:
            return
        self.now = now
        if self._end is None or now > self._end:
            self._end = now
        if self._start is None or now < self._start:
            self._start = now

    def prompt(self, text: str, *, by_a_person: bool = True) -> None:
        """A message in the user's role. A timer or another agent may set the task, but no more."""
        text = without_preamble(text)
        if is_automatic(text) or (self._prompt and not by_a_person):
            return
        if not self._prompt or (len(self._prompt) < _GREETING_CHARS and not self._seen_calls):
            self._prompt = text
        self._last_message, self.finished = "", False
        self._add("prompt", text[:200])

    def reply(self, text: str) -> None:
        if text and not text.isspace():
            self._last_message = text
            if not self._steps or self._steps[-1].kind != "reply":
                self._steps.append(Step("reply", self._last_key + 1))

    def call(self, call_id: str, tool: str, arguments: object) -> None:
        signature = _checksum(arguments)
        call_id = call_id or f"#{len(self._seen_calls)}"
        is_unique = len(call_id) >= UNIQUE_ID_CHARS
        key = fingerprint(call_id if is_unique else f"{call_id} {tool} {signature}")
        earlier = self._open_calls.get(call_id)
        if key in self._seen_calls and earlier is None:
            return
        if earlier is not None and earlier[1] == key:
            index = earlier[0]  # Streamed again, perhaps with more of its input.
        else:
            self._close(call_id, None)
            if self._steps and self._steps[-1].kind == "reply":
                self._steps.pop()  # It only introduced this call.
            index = len(self._steps)
            self._steps.append(_AWAITING_RESULT)
            self._seen_calls.add(key)
            self._last_key = key
        request = understand(tool, arguments)
        self._open_calls[call_id] = (index, key, tool, signature, request)
        if request.command and len(self._commands) < MAX_COMMANDS:
            self._commands[request.command.lstrip().partition("\n")[0]] = None

    def awaited(self, call_id: str) -> Request | None:
        """What a call asked for, if it still lacks its result."""
        return found[-1] if (found := self._open_calls.get(call_id)) else None

    def result(self, call_id: str, result: Result) -> None:
        self._close(call_id, result)

    def usage(self, response_id: str, context: int, tokens: int) -> None:
        """The size of one response's input, and all its tokens. Of repeats, the largest holds."""
        key = fingerprint(response_id or f"{self.now} {context} {tokens}")
        if key not in self._usage:
            self._responses[self.model] += 1
        if tokens >= self._usage.get(key, 0):
            self._usage[key] = tokens
        if context > self._peaks.get(self.model, 0):
            self._peaks[self.model] = context

    def compaction(self) -> None:
        self._add("compaction")

    def interrupt(self) -> None:
        self._add("interrupt")

    def error(self, message: str, *, provider: bool = True) -> None:
        self._error = message or "an error with no message"
        self._add("outage" if provider and not says_overflowed(message) else "error")

    def unknown(self, event_type: object) -> None:
        name = str(event_type)[:60]
        is_listed = name in self._unknown or len(self._unknown) < MAX_UNKNOWN_TYPES
        self._unknown[name if is_listed else "(others)"] += 1

    def part(self) -> Part:
        for call_id in list(self._open_calls):
            self._close(call_id, None)
        path, modified = self.origin.path, self.origin.modified
        session_id = _name(self.session_id) or _name(path.name.partition(".")[0])
        parent_id = _name(self.parent_id)
        resumes = tuple(_name(other) for other in self.resumes)
        is_unique = self.has_unique_id and self.session_id
        own = session_id if is_unique else f"{session_id} {self._start} {self._last_key}"
        kin = [f"{fingerprint(ascii(place)):x}" for place in self.places] or [parent_id]
        links = [own, *kin, *resumes, self.opening and f"{fingerprint(self.opening):x}"]
        models = [model for model, _ in self._responses.most_common() if model]
        return Part(
            path=str(path).encode(errors="replace").decode(),
            harness=self.harness,
            session_id=session_id,
            links=tuple(dict.fromkeys(filter(None, links))),
            start=self._start or modified,
            end=self._end or modified,
            is_timed=self._start is not None,
            parent_id=parent_id or None,
            resumes=resumes,
            is_conversion=self.is_conversion,
            headless=self.headless,
            finished=self.finished,
            model=_name(models[0] if models else self.model) or None,
            cwd=excerpt(self.cwd, EXCERPT_CHARS) or None,
            title=_name(self.title),
            prompt=excerpt(self._prompt, EXCERPT_CHARS),
            last_message=_both_ends(self._last_message),
            error=_name(self._error),
            commands=tuple(excerpt(command, NAME_CHARS) for command in self._commands),
            steps=tuple(self._steps),
            usage=tuple(self._usage.items()),
            stated_tokens=self.stated_tokens,
            stated_seconds=self.stated_seconds,
            peaks=tuple(
                ContextPeak(
                    _name(model) or None, peak, self.windows.get(model) or self.windows.get("")
                )
                for model, peak in self._peaks.items()
            ),
            unknown_events={_name(name): count for name, count in self._unknown.items()},
        )

    def _add(self, kind: StepKind, text: str = "") -> None:
        # Chained to the step before, because some copies are given new timestamps.
        self._last_key = fingerprint(f"{self._last_key} {kind} {text}")
        self._steps.append(Step(kind, self._last_key, at=self.now if kind == "prompt" else None))

    def _close(self, call_id: str, result: Result | None) -> None:
        if (found := self._open_calls.pop(call_id, None)) is None:
            return
        index, key, tool, signature, request = found
        outcome = result or Result(running="?")
        purpose, effects = request.purpose, None
        # A slow command ends in the result of a later call that polls it.
        shell = self._running.pop(request.process, request)
        if shell.command:
            shell_purpose, effects = examine(shell.command, outcome, shell.folder, self.cwd)
            purpose = shell_purpose if shell is request else purpose
            if result and result.running:
                self._running[result.running] = shell
        status = status_of(result, shell.command) if result else "unanswered"
        if status == "failed" and says_denied(outcome.output):
            purpose = "denied"
        if request.edits:
            paths = [project_path(within(request.folder, path), self.cwd) for path in request.edits]
            edited = tuple(dict.fromkeys(filter(None, paths)))
            effects = replace(effects, edited=edited) if effects else Effects(edited)
        if request.deed and status == "ok" and not outcome.running:
            effects = effects or Effects()
            effects = replace(effects, deeds=(*effects.deeds, request.deed))
        self._steps[index] = Step("call", key, _name(tool), signature, status, purpose, effects)


def _both_ends(message: str) -> str:
    """A closing message gives its conclusion first or last."""
    text, half = excerpt(message, 4 * EXCERPT_CHARS).strip(), EXCERPT_CHARS // 2
    return text if len(text) <= EXCERPT_CHARS else f"{text[:half]} … {text[-half:]}"


@lru_cache(maxsize=512)  # A long log's steps then share one string for each tool.
def _name(text: str) -> str:
    return one_line(excerpt(text, 2 * NAME_CHARS), NAME_CHARS) if text else ""


def _checksum(arguments: object) -> int:
    try:
        return zlib.crc32(orjson.dumps(arguments, option=orjson.OPT_SORT_KEYS))
    except orjson.JSONEncodeError:  # Nested more deeply than orjson writes.
        return 0
