"""The ways in which the judge can fail to score a session, and the remedy for each."""

REMEDIES = {
    "unparseable": "Use a model that can follow a JSON schema.",
    "out_of_range": "Use a model that keeps to scores from 0 to 1.",
    "truncated": "Raise `judge.max_reply_tokens`, and these sessions are sent again.",
    "declined": "These sessions keep the grade that their evidence earns.",
    "timeout": "If the model is slow, raise `judge.timeout_seconds` or lower `judge.concurrency`.",
    "rejected": "Check `judge.model`, and that its context holds 6,000 tokens and the reply.",
    "interrupted": "Judging goes on in a later run.",
    "server_error": "Judging goes on in a later run.",
    "unreachable": "Check that the server is up, and `judge.base_url` if you set one.",
    "rate_limited": "Judging goes on when the provider allows it.",
    "quota": "Add credit with the provider.",
    "unauthorized": "Check the key, and that `judge.api_key_env` names its variable.",
    "not_found": "Check `judge.model` and `judge.base_url`, which for `openai` often ends in /v1.",
    "program_failed": "Run the program by hand to see why.",
}
PROGRAM_REMEDIES = REMEDIES | {
    "unreachable": "Judging goes on in a later run.",
    "quota": "Judging goes on when the account's limit allows it.",
    "unauthorized": "Run the program by hand, as the same user, and log in.",
    "not_found": "Check `judge.model` and `judge.command`, and that the program is up to date.",
}
UNUSABLE_REPLY = frozenset({"unparseable", "out_of_range", "truncated", "declined"})
"""Failures whose reply was paid for, so the same request is not sent again."""
NOT_SERVED = frozenset({"unreachable", "rate_limited", "quota", "unauthorized", "not_found"})
"""Failures that cost nothing and are not the session's fault.

They end this run's judging, and count against neither the budget nor the session's attempts.
"""
PASSING = frozenset({"unreachable", "rate_limited", "server_error"})
"""Transient failures, retried within a run. Not timeouts: that reply may still be billed."""


class JudgeError(Exception):
    def __init__(self, failure: str, detail: str, wait_seconds: float | None = None) -> None:
        super().__init__(detail)
        self.failure = failure
        self.wait_seconds = wait_seconds
        """How long the provider asked Trimtab to wait before the next request."""


class SetupError(Exception):
    """The judge cannot be asked at all. The message says what to install or set."""
