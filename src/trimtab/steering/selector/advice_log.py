"""The append-only log of advice: each run's first pick, and the picks that sessions claimed."""

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from trimtab.state import StateDir, append_log, read_log

if TYPE_CHECKING:
    from trimtab.recommendation import Recommendation

_READ_BYTES = 1024 * 1024  # About 5,000 rows, the default of `steering.history`.
_LAST_ROWS_BYTES = 64 * 1024


class Advice(NamedTuple):
    time: datetime
    until: datetime
    category: str | None
    """None where the advice was to wait, or there was nothing to pick."""
    task: str | None = None
    claim: str | None = None
    """The session that claimed this pick. None for advice that was published to all."""
    transcript: str | None = None
    """The claiming session's transcript, which identifies it if a record gives it another id."""


def read_advice(state: StateDir) -> list[Advice]:
    """The newest rows, oldest first."""
    return sorted(_tail(state, _READ_BYTES), key=lambda advice: advice.time)


def log_advice(state: StateDir, recommendation: "Recommendation") -> None:
    """Log the first pick, unless it repeats the last published advice and that is still valid."""
    first = recommendation.picks[0] if recommendation.picks and not recommendation.wait else None
    category, task = (first.category, first.task) if first else (None, None)
    published = [row for row in _tail(state, _LAST_ROWS_BYTES) if row.claim is None]
    last = published[-1] if published else None
    stands = last is not None and recommendation.as_of < last.until
    if (category, task) != ((last.category, last.task) if last and stands else (None, None)):
        append_advice(
            state, Advice(recommendation.as_of, recommendation.valid_until, category, task)
        )


def append_advice(state: StateDir, advice: Advice) -> None:
    times = {"time": advice.time.isoformat(), "until": advice.until.isoformat()}
    what = {"category": advice.category, "task": advice.task, "claim": advice.claim}
    append_log(state.advice_log, [times | what | {"transcript": advice.transcript}])


def _tail(state: StateDir, size: int) -> list[Advice]:
    rows = []
    for row in read_log(state.advice_log, size):
        with suppress(ValueError, KeyError, TypeError):  # Skip a malformed row.
            rows.append(_advice(row))
    return rows


def _advice(row: dict[str, Any]) -> Advice:
    time, until = datetime.fromisoformat(row["time"]), datetime.fromisoformat(row["until"])
    names = [row.get(key) for key in ("category", "task", "claim", "transcript")]
    if not (time.tzinfo and until.tzinfo and all(isinstance(n, str | None) for n in names)):
        raise ValueError("not a row of advice")
    return Advice(time, until, *names)
