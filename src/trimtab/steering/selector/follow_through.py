"""Measures whether sessions followed the advice, and how they graded. No pick depends on it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import timedelta

from trimtab.core.session import Session
from trimtab.core.taxonomy import UNKNOWN
from trimtab.recommendation import FollowThrough
from trimtab.steering.means import mean
from trimtab.steering.selector.advice_log import Advice

# A session's own timestamp may be a little earlier than the claim that its start-up hook made.
_CLOCK_SLACK = timedelta(minutes=1)
_MOST_CONCURRENT = 50


def measure_follow_through(sessions: Sequence[Session], log: Sequence[Advice]) -> FollowThrough:
    history = _History(log)
    grades: dict[bool, list[float | None]] = {True: [], False: []}
    for session in sessions:
        if session.category != UNKNOWN and (advised := history.advised_to(session)):
            grades[session.category in advised].append(session.grade)
    followed, total = len(grades[True]), len(grades[True]) + len(grades[False])
    return FollowThrough(
        advised=total,
        followed=followed,
        follow_rate=round(followed / total, 4) if total else None,
        mean_grade_followed=_mean_grade(grades[True]),
        mean_grade_not_followed=_mean_grade(grades[False]),
    )


class _History:
    def __init__(self, log: Sequence[Advice]) -> None:
        rows = sorted(log, key=lambda advice: advice.time)
        self.published = [row for row in rows if row.claim is None]
        self.published_at = [row.time for row in self.published]
        self.claims = [row for row in rows if row.claim is not None]
        self.claimed_at = [row.time for row in self.claims]
        self.by_session = {row.claim: row for row in self.claims}
        self.by_transcript = {row.transcript: row for row in self.claims if row.transcript}

    def advised_to(self, session: Session) -> set[str | None]:
        """The categories that this session was advised to work in.

        The first of these that exists decides: its record, its own claim, all claims held when it
        started, the published first pick.
        """
        if session.recommended_category:
            return {session.recommended_category}
        if own := self.by_session.get(session.id) or self.by_transcript.get(
            session.transcript_path or ""
        ):
            return {own.category}
        end = bisect_right(self.claimed_at, session.time + _CLOCK_SLACK)
        held: set[str | None] = set()
        for claim in reversed(self.claims[max(end - _MOST_CONCURRENT, 0) : end]):
            if claim.until <= session.time:
                break
            held.add(claim.category)
        if held:
            return held
        at = bisect_left(self.published_at, session.time)
        standing = self.published[at - 1] if at else None
        if standing and standing.category and session.time < standing.until:
            return {standing.category}
        return set()


def _mean_grade(grades: Sequence[float | None]) -> float | None:
    known = [grade for grade in grades if grade is not None]
    return mean(known) if known else None
