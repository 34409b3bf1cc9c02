"""What the published files advise at the moment they are read.

`trimtab next` runs at every agent's start, so this works on plain JSON and imports no models.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from trimtab.steering.selector.draw import PickDocument

Document = Mapping[str, Any]


class CurrentAdvice(NamedTuple):
    recommendation: Document = {}
    """Empty if none is published."""
    hold: Document | None = None
    """Why the last run published nothing, with a `state` of `held` or `failed`."""
    picks: list[PickDocument] = []
    stale: str | None = None
    """Why the advice is out of date, if it is. The picks then do not use grades."""
    wait: Document | None = None
    claim: Document | None = None
    """The `id` of the session that holds the first pick, and `until` when."""
    all_claimed: bool = False
    problem: str | None = None
    """What went wrong in reading or claiming."""
    recurring_problem: Document | None = None
    """The recurring problem that is most relevant to the first pick."""

    @property
    def should_run(self) -> bool:
        """Whether to start a session. True with no advice, so a broken pipeline stops no agent."""
        return self.wait is None and not self.all_claimed

    @property
    def avoid(self) -> list[str]:
        return [] if self.stale else list(self.recommendation.get("avoid", []))

    @property
    def prefer(self) -> list[str]:
        return [] if self.stale else list(self.recommendation.get("prefer", []))


def read_published(
    recommendation: Document | None, status: Document | None, now: datetime
) -> CurrentAdvice:
    hold = None
    if status and isinstance(status.get("hold"), dict):
        hold = {"state": status.get("state"), **status["hold"]}
    if not recommendation:
        return CurrentAdvice(hold=hold)
    stale = _why_stale(recommendation, now)
    wait = recommendation.get("wait")
    return CurrentAdvice(
        recommendation=recommendation,
        hold=hold,
        picks=list(recommendation.get("fallback_picks", []) if stale else recommendation["picks"]),
        stale=stale,
        wait=wait if wait and now < datetime.fromisoformat(wait["until"]) else None,
    )


def short_time(iso: str) -> str:
    """Format a published timestamp to the minute. It must already be in UTC."""
    return f"{datetime.fromisoformat(iso):%Y-%m-%d %H:%M} UTC"


def _why_stale(recommendation: Document, now: datetime) -> str | None:
    if now > datetime.fromisoformat(recommendation["valid_until"]):
        return f"this advice expired at {short_time(recommendation['valid_until'])}"
    if (heartbeat := recommendation["heartbeat"]).get("stale"):
        return f"the last graded session was at {short_time(heartbeat['last_session'])}"
    return None
