"""Runs one round of judging: the newest sessions without a verdict, until a budget runs out.

In this file, a lane is a category.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import chain
from typing import Protocol

from trimtab.core.taxonomy import LANES, NOOP, UNKNOWN
from trimtab.core.text import plural
from trimtab.grading.judge.digest import Digest
from trimtab.grading.judge.faults import (
    NOT_SERVED,
    PROGRAM_REMEDIES,
    REMEDIES,
    UNUSABLE_REPLY,
    JudgeError,
    SetupError,
)
from trimtab.grading.judge.ledger import Ledger
from trimtab.grading.judge.pacing import Pacer
from trimtab.grading.judge.replies import Reply, read_reply
from trimtab.grading.judge.rubric import Prompt, make_prompt
from trimtab.grading.judge.verdicts import Verdict
from trimtab.settings import Settings
from trimtab.state import StateDir

FAULTS_IN_A_ROW = 3
"""After this many unanswered requests in a row, the provider is taken to be down."""


@dataclass(frozen=True, slots=True)
class Round:
    judged: int = 0
    failed: int = 0
    problems: list[str] = field(default_factory=list)
    """Messages for the owner: what went wrong, and what to do."""
    retry_at: datetime | None = None
    """When to try the remaining sessions, if there are any."""


class Model(Protocol):
    def ask(self, prompt: Prompt) -> Reply: ...

    def close(self) -> None: ...


def judge_sessions(
    digests: Iterable[Digest],
    connect: Callable[[], Model],
    settings: Settings,
    state: StateDir,
    now: datetime,
) -> Round:
    """Judge `digests`, which come in priority order. Provider errors are returned, not raised."""
    if not settings.judge.may_send:
        return Round()
    state.create()
    return _Judging(settings, Ledger(state, settings.judge, now), now).run(digests, connect)


class _Judging:
    def __init__(self, settings: Settings, ledger: Ledger, now: datetime) -> None:
        self._settings, self._ledger, self._now = settings.judge, ledger, now
        self._lanes = [settings.categories.canonical(name) for name in settings.categories.lanes]
        self._pacer = Pacer(settings.judge)
        self._after_a_pause = now + timedelta(seconds=settings.judge.pause_seconds)
        self._verdicts: list[Verdict] = []
        self._retry_times: list[datetime] = []

    def run(self, digests: Iterable[Digest], connect: Callable[[], Model]) -> Round:
        queue = self._due(digests)
        if (first := next(queue, None)) is None:
            return Round(retry_at=min(self._retry_times, default=None))
        if until := self._ledger.paused_until:
            problem = f"The judge's provider asked for a pause until {until:%Y-%m-%d %H:%M %Z}."
            return Round(problems=[problem], retry_at=until)
        if not self._ledger.left_today:
            return Round(retry_at=self._ledger.tomorrow)
        try:
            client = connect()
        except SetupError as error:
            return Round(problems=[f"The judge was not asked. {error}"])
        with closing(client):
            left_over = self._send(chain([first], queue), client)
        failed = sum(verdict.score is None for verdict in self._verdicts)
        return Round(
            len(self._verdicts) - failed, failed, self._problems(), self._retry_at(left_over)
        )

    def _due(self, digests: Iterable[Digest]) -> Iterator[Digest]:
        seen = set()
        for digest in digests:
            key = digest.content_key
            if key in seen or (due_at := self._ledger.due_at(key)) is None:
                continue
            seen.add(key)
            if due_at <= self._now:
                yield digest
            else:
                self._retry_times.append(due_at)

    def _send(self, queue: Iterator[Digest], client: Model) -> bool:
        """Send sessions until a limit is reached. Returns whether any were left unsent."""
        budget = min(self._settings.max_per_run, self._ledger.left_today)
        in_flight: set[Future[None]] = set()
        with ThreadPoolExecutor(self._settings.concurrency) as pool:
            left_over = False
            for sent, digest in enumerate(queue):
                while len(in_flight) >= self._width():
                    done, in_flight = wait(in_flight, return_when=FIRST_COMPLETED)
                    for future in done:
                        future.result()  # Raises if a verdict was not saved, to stop the spending.
                if sent >= budget or self._provider_is_down() or self._pacer.seconds_left <= 0:
                    left_over = True
                    break
                in_flight.add(pool.submit(self._judge, digest, client))
            for future in in_flight:
                future.result()
        return left_over

    def _width(self) -> int:
        """How many requests may run at once.

        It is one until the provider answers, so that a wrong key wastes only one request.
        """
        answering = self._verdicts and _was_answered(self._verdicts[-1])
        return self._settings.concurrency if answering else 1

    def _provider_is_down(self) -> bool:
        latest = self._verdicts[-FAULTS_IN_A_ROW:]
        silent = len(latest) == FAULTS_IN_A_ROW and not any(map(_was_answered, latest))
        return silent or any(verdict.failure in NOT_SERVED for verdict in self._verdicts)

    def _judge(self, digest: Digest, client: Model) -> None:
        offered = dict.fromkeys([*LANES, *self._lanes, digest.category, NOOP])
        categories = [name for name in offered if name and name != UNKNOWN]
        prompt = make_prompt(digest, self._settings.goals, categories)
        fields: dict[str, object] = {}
        failure = None
        try:
            reply = self._pacer.call(lambda: client.ask(prompt))
            fields = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
            fields |= read_reply(reply, categories)
        except JudgeError as error:
            failure = error
            if failure.wait_seconds:
                failure.wait_seconds += self._pacer.elapsed  # The ledger counts from `now`.
        self._verdicts.append(self._ledger.enter(digest.content_key, fields, failure))

    def _problems(self) -> list[str]:
        counts = Counter(verdict.failure for verdict in self._verdicts)
        reasons = {v.failure: v.reason.rstrip(".") for v in self._verdicts if v.failure}
        remedies = PROGRAM_REMEDIES if self._settings.is_program else REMEDIES
        return [
            f"The judge gave no score for {plural(counts[failure], 'session')} ({failure}). "
            f"{reason}. {remedies[failure]}"
            for failure, reason in sorted(reasons.items())
        ]

    def _retry_at(self, left_over: bool) -> datetime | None:
        waits = [v.retry_at for v in self._verdicts if v.retry_at and v.failure in NOT_SERVED]
        if waits:
            return max(waits) if max(waits) > self._now else self._after_a_pause
        times = self._retry_times + [v.retry_at for v in self._verdicts if v.retry_at]
        if left_over:
            times.append(self._after_a_pause)
        if times and len(self._verdicts) >= self._ledger.left_today:
            return self._ledger.tomorrow
        return min(times, default=None)


def _was_answered(verdict: Verdict) -> bool:
    return verdict.failure is None or verdict.failure in UNUSABLE_REPLY
