"""Tracks the judge's attempts: which sessions are due, the budget left, and how long to wait."""

from collections import Counter
from datetime import UTC, datetime, time, timedelta
from urllib.parse import urlsplit

from trimtab.grading.judge.faults import NOT_SERVED, UNUSABLE_REPLY, JudgeError
from trimtab.grading.judge.verdicts import (
    Verdict,
    judge_id,
    read_attempts,
    record_verdict,
    standing,
)
from trimtab.settings.judge import JudgeSettings
from trimtab.state import StateDir

MOST_DOUBLINGS = 9


class Ledger:
    def __init__(self, state: StateDir, settings: JudgeSettings, now: datetime) -> None:
        self._state, self._settings, self._now = state, settings, now
        self._judge = judge_id(settings)
        self._endpoint = urlsplit(settings.base_url).netloc
        attempts = read_attempts(state)
        self._verdicts = standing(attempts, self._judge)
        served = [a for a in attempts if a.failure not in NOT_SERVED and not a.carried_from]
        self._tries = Counter(a.content_key for a in served if a.judge == self._judge)

        today = datetime.combine(now.astimezone(UTC).date(), time(), UTC)
        self.tomorrow = today + timedelta(days=1)
        # Count attempts under every judge id. Editing the goals changes the id, and must not refill
        # the budget.
        spent = sum(today <= attempt.time < self.tomorrow for attempt in served)
        self.left_today = max(settings.max_per_day - spent, 0)
        waits = [
            verdict.retry_at
            for verdict in self._verdicts.values()
            if verdict.failure in NOT_SERVED and verdict.endpoint == self._endpoint
            if verdict.retry_at and verdict.retry_at > now
        ]
        self.paused_until = max(waits, default=None)
        """The end of a wait that the provider asked for in an earlier run."""

    def due_at(self, content_key: str) -> datetime | None:
        """When the session may be sent, or None if its verdict is final."""
        verdict = self._verdicts.get(content_key)
        if verdict is None or verdict.failure in NOT_SERVED:
            return self._now
        if verdict.failure == "truncated" and verdict.reply_limit < self._settings.max_reply_tokens:
            return self._now
        return verdict.retry_at

    def enter(
        self, content_key: str, fields: dict[str, object], error: JudgeError | None
    ) -> Verdict:
        """Save the outcome of one attempt, and return it as a verdict."""
        if error:
            retry_at = self._retry_at(content_key, error)
            fields = fields | {"failure": error.failure, "reason": str(error), "retry_at": retry_at}
        verdict = Verdict.model_validate(
            fields
            | {"content_key": content_key, "judge": self._judge, "time": self._now}
            | {"endpoint": self._endpoint, "reply_limit": self._settings.max_reply_tokens}
        )
        earlier = self._verdicts.get(content_key)
        # Record a continuing outage once, and not again on every run.
        same_outage = (
            earlier and verdict.failure in NOT_SERVED and earlier.failure == verdict.failure
        )
        if not same_outage or verdict.retry_at != self._now:
            record_verdict(self._state, verdict)
        return verdict

    def _retry_at(self, content_key: str, error: JudgeError) -> datetime | None:
        asked = error.wait_seconds or 0
        if error.failure in NOT_SERVED:
            return self._now + timedelta(seconds=asked)
        tries = self._tries[content_key] + 1
        # Never give up on an unrecognised program error: it may only be an expired login.
        gives_up = tries >= self._settings.max_attempts and error.failure != "program_failed"
        if error.failure in UNUSABLE_REPLY or gives_up:
            return None
        backoff = self._settings.pause_seconds * 2 ** min(tries - 1, MOST_DOUBLINGS)
        return self._now + timedelta(seconds=max(asked, backoff))
