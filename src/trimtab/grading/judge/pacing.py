"""Retries the judge's requests within a run. If the provider asks one to wait, all of them wait."""

import threading
import time
from collections.abc import Callable

from trimtab.grading.judge.faults import PASSING, JudgeError
from trimtab.grading.judge.replies import Reply
from trimtab.settings.judge import JudgeSettings

FIRST_BACKOFF_SECONDS = 0.5


class Pacer:
    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = settings
        self._started = time.monotonic()
        self._resume_at = self._started
        self._lock = threading.Lock()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        return self._settings.run_seconds - self.elapsed

    def call(self, request: Callable[[], Reply]) -> Reply:
        for retry in range(self._settings.retries):
            try:
                return self._in_turn(request)
            except JudgeError as error:
                wait = max(error.wait_seconds or 0, FIRST_BACKOFF_SECONDS * 2**retry)
                # Leave a long wait to a later run, so that this run can publish its advice.
                affordable = min(self._settings.timeout_seconds, self.seconds_left)
                if error.failure not in PASSING or wait > affordable:
                    raise
                with self._lock:
                    self._resume_at = max(self._resume_at, time.monotonic() + wait)
        return self._in_turn(request)

    def _in_turn(self, request: Callable[[], Reply]) -> Reply:
        while (wait := self._resume_at - time.monotonic()) > 0:
            time.sleep(wait)
        return request()
