"""Readers report a log's events to a `Recorder`, which keeps steps, counts and short excerpts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import lru_cache
from pathlib import Path

from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.core.usage import Usage
from trimtab.inputs.transcripts.call_log import CallLog, fingerprint
from trimtab.inputs.transcripts.calls import ToolRequest
from trimtab.inputs.transcripts.clock import Clock
from trimtab.inputs.transcripts.part import ContextPeak, Part, RunningTotal, Step, StepKind
from trimtab.inputs.transcripts.results import Result
from trimtab.inputs.transcripts.wording import is_automatic, says_overflowed, without_preamble

EXCERPT_CHARS = 1000
NAME_CHARS = 120
MAX_UNKNOWN_TYPES = 30

_GREETING_CHARS = 8
_MID_TURN = ("prompt", "call", "compaction")


@dataclass(frozen=True, slots=True)
class Origin:
    path: Path
    modified: datetime
    zone: tzinfo


class Recorder:
    """One agent's log. A reader sets the public attributes as it learns them."""

    def __init__(self, harness: str, origin: Origin) -> None:
        self.harness, self.origin = harness, origin
        self.session_id = self.parent_id = self.model = self.cwd = self.title = ""
        self.provider = self.tier = ""
        self.resumes: list[str] = []
        self.children: list[str] = []
        self.opening = ""
        """Something unique to the first message, which a fork keeps under its new id."""
        self.has_unique_id = True
        self.places: list[Path] = []
        """Paths that link a parent with its sub-agents, for logs whose ids are not unique."""
        self.headless = self.finished = self.is_conversion = self.is_helper = False
        self.usage_keys_recur = False
        self.repeats_calls = False
        """Whether the log repeats a call after its result, so a short id seen twice is one call."""
        self.stated_usd = 0.0
        self.stated_seconds: float | None = None
        self.windows: dict[str, int] = {}
        """The context window by model, or under an empty name for whichever model ran."""
        self._clock = Clock(origin.zone)
        self._steps: list[Step] = []
        self._calls = CallLog(self._steps, _name)
        self._usage: dict[str, Usage] = {}
        self._stated: list[Usage] = []
        self._totals: list[RunningTotal] = []
        self._turns: list[int] = []
        self._opens_turn = False
        self._responses: Counter[str] = Counter()
        self._peaks: dict[str, int] = {}
        self._unknown: Counter[str] = Counter()
        self._last_key = 0
        self._prompt = self._last_message = self._error = ""

    @property
    def now(self) -> datetime | None:
        return self._clock.now

    def at(self, timestamp: object) -> None:
        if self._clock.set(timestamp):
            last = self._steps[-1] if self._steps else None
            if not last or last.kind not in _MID_TURN or last.purpose == "control":
                self._clock.was_waiting()

    def prompt(self, text: str, *, by_a_person: bool = True) -> None:
        """Record a user message. One from a timer or another agent counts only as the first."""
        text = without_preamble(text)
        if is_automatic(text) or (self._prompt and not by_a_person):
            return
        if not self._prompt or (len(self._prompt) < _GREETING_CHARS and not self._calls.seen):
            self._prompt = text
        self._last_message, self.finished = "", False
        self._clock.was_waiting()
        self._add("prompt", text[:200])
        self.new_turn()

    def new_turn(self) -> None:
        """Mark the start of a turn, where a new process may have resumed the session."""
        self._opens_turn = True

    def reply(self, text: str) -> None:
        if text and not text.isspace():
            self._last_message = text
            if not self._steps or self._steps[-1].kind != "reply":
                self._steps.append(Step("reply", self._last_key + 1))

    def call(self, call_id: str, tool: str, arguments: object) -> None:
        key = self._calls.open(call_id, tool, arguments, self.cwd, self.repeats_calls)
        self._last_key = key or self._last_key

    def awaited(self, call_id: str) -> ToolRequest | None:
        """What a call asked for, if it still lacks its result."""
        return found.request if (found := self._calls.waiting.get(call_id)) else None

    def result(self, call_id: str, result: Result) -> None:
        self._calls.close(call_id, result, self.cwd)

    def job_update(self, process: str, result: Result) -> None:
        """Record the harness's report on a command that was left running."""
        self._calls.update_job(process, result, self.cwd)

    def usage(self, response_id: str, usage: Usage, *, context: int | None = None) -> None:
        """Record a response's usage. If the response is logged twice, the larger usage is kept.

        Pass `context=0` for a request outside the conversation, so that it sets no context peak.
        """
        context = usage.context if context is None else context
        if not (context or usage.tokens or usage.usd):
            return
        response_id = response_id or f"{self.now} {context} {usage.tokens}"
        earlier = self._usage.get(response_id)
        if earlier is None or usage.tokens >= earlier.tokens:
            key = earlier.key if earlier else fingerprint(response_id)
            at = earlier.at if earlier else self._seconds
            self._usage[response_id] = self._stored(key, usage, self.model, at)
            if self._opens_turn and earlier is None:
                self._turns.append(key)
                self._opens_turn = False
        if context:
            self._responses[self.model] += earlier is None
            self.context(context)

    def total(self, usage: Usage, *, is_dated: bool = True) -> None:
        """Record the usage that the harness reports since its previous total."""
        self._stated.append(self._stored(0, usage, "", self._seconds if is_dated else 0))

    def running_total(self, usage: Iterable[Usage], usd: float = 0, delegated: int = 0) -> None:
        """Record the cumulative usage that the harness reports so far."""
        by_model: dict[str, Usage] = {}
        for each in (self._stored(0, each, "", self._seconds) for each in usage if each.tokens):
            by_model[each.model] = each.plus(by_model.get(each.model, Usage()))
        if by_model or usd:
            last = next((each.key for each in reversed(self._usage.values())), 0)
            turns, self._turns = tuple(self._turns), []
            self._totals.append(RunningTotal((*by_model.values(),), usd, last, turns, delegated))

    def input_tokens(self) -> int:
        return sum(each.context for each in self._usage.values())

    def context(self, tokens: int) -> None:
        """Record the size of one request's input, keeping the largest for each model."""
        if tokens > self._peaks.get(self.model, 0):
            self._peaks[self.model] = tokens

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
        calls, clock = self._calls, self._clock
        for call_id in list(calls.waiting):
            calls.close(call_id, None, self.cwd)
        path, modified = self.origin.path, self.origin.modified
        session_id = _name(self.session_id) or _name(path.name.partition(".")[0])
        parent_id = _name(self.parent_id)
        resumes = tuple(_name(other) for other in self.resumes)
        children = tuple(dict.fromkeys(map(_name, self.children)))
        is_unique = self.has_unique_id and self.session_id
        own = session_id if is_unique else f"{session_id} {clock.start} {self._last_key}"
        kin = [f"{fingerprint(ascii(place)):x}" for place in self.places] or [parent_id]
        opening = self.opening and f"{fingerprint(self.opening):x}"
        links = [own, *kin, *resumes, *children, opening]
        models = [model for model, _ in self._responses.most_common() if model]
        return Part(
            path=str(path).encode(errors="replace").decode(),
            harness=self.harness,
            session_id=session_id,
            links=tuple(dict.fromkeys(filter(None, links))),
            start=clock.start or modified,
            end=clock.end or modified,
            is_timed=clock.start is not None,
            parent_id=parent_id or None,
            children=children,
            is_helper=self.is_helper,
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
            commands=tuple(excerpt(command, NAME_CHARS) for command in calls.commands),
            steps=tuple(self._steps),
            failures=calls.failures.examples(),
            usage=tuple(self._usage.values()),
            usage_keys_recur=self.usage_keys_recur,
            stated_usage=tuple(self._stated),
            stated_usd=self.stated_usd,
            running_totals=tuple(self._totals),
            spans=clock.spans(),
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
        # The key comes from the previous key, not the time, as copies may get new timestamps.
        self._last_key = fingerprint(f"{self._last_key} {kind} {text}")
        self._steps.append(Step(kind, self._last_key, at=self.now if kind == "prompt" else None))

    @property
    def _seconds(self) -> float:
        return now.timestamp() if (now := self._clock.now) else 0

    def _stored(self, key: int, usage: Usage, model: str, at: float) -> Usage:
        # Built by position, since `_replace` is several times slower and runs for every response.
        counts, charges = usage[1:7], usage[8:11]
        about = _name(self.tier), _name(usage.provider or self.provider), at
        return Usage._make((key, *counts, _name(usage.model or model), *charges, *about))


def _both_ends(message: str) -> str:
    """A closing message, shortened to its start and end, where its conclusion usually is."""
    text, half = excerpt(message, 4 * EXCERPT_CHARS).strip(), EXCERPT_CHARS // 2
    return text if len(text) <= EXCERPT_CHARS else f"{text[:half]} … {text[-half:]}"


@lru_cache(maxsize=512)  # A long log's steps then share one string for each tool.
def _name(text: str) -> str:
    return one_line(excerpt(text, 2 * NAME_CHARS), NAME_CHARS) if text else ""
