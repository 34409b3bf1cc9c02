"""When an agent was at work. A terminal left open overnight is not work."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo

from trimtab.core.timeline import Stretch
from trimtab.core.times import parse_time

Span = tuple[datetime, datetime]

PAUSE = timedelta(minutes=10)
"""A longer silence between two turns is left out of the duration."""

_FIRST_YEAR = 2000


class Clock:
    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        self.now: datetime | None = None
        self.start: datetime | None = None
        self.end: datetime | None = None
        self._last_timestamp: object = None
        self._silence: Span | None = None
        self._pauses: dict[Span, None] = {}

    def set(self, timestamp: object) -> bool:
        """Move the clock to `timestamp`, and return whether that ends a gap longer than `PAUSE`.

        Timestamps may go backwards. Invalid ones are ignored.
        """
        if not timestamp or timestamp == self._last_timestamp:
            return False
        self._last_timestamp = timestamp
        try:
            if isinstance(timestamp, str) and timestamp[-1] == "Z" and "T24" not in timestamp:
                now = datetime.fromisoformat(timestamp)
            else:
                now = parse_time(timestamp, self._zone)
        except (ValueError, OSError):
            return False
        if now.year < _FIRST_YEAR or now.tzinfo is not UTC:
            return False
        self.now, before = now, self.end
        if before is None or self.start is None:
            self.start = self.end = now
        elif now > before:
            self.end = now
            if now - before > PAUSE:
                self._silence = before, now
                return True
        elif now < self.start:
            self.start = now
        return False

    def was_waiting(self) -> None:
        """If a long gap has just ended, count it as a pause and not as working time."""
        if self._silence and self.now and self.now - self._silence[1] < timedelta(minutes=1):
            self._pauses[self._silence] = None

    def spans(self) -> tuple[Span, ...]:
        if self.start is None or self.end is None:
            return ()
        edges = [self.start, *(edge for pause in self._pauses for edge in pause), self.end]
        return tuple(zip(edges[::2], edges[1::2], strict=True))


def stretches_of(spans: Iterable[Span], since: datetime) -> list[Stretch]:
    """The time after `since` that the spans cover, in order and without overlaps. Never empty."""
    found, reached = [], since
    for start, end in sorted(spans):
        if end > reached:
            found.append((max(start, reached).timestamp(), end.timestamp()))
            reached = end
    return found or [(since.timestamp(), since.timestamp())]
