"""Changes that the operator has accepted as the new baseline."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from trimtab.core.times import parse_time
from trimtab.recommendation import Alert
from trimtab.state import StateDir, append_log, read_log


@dataclass(frozen=True, slots=True)
class Acceptance:
    """Covers the episode that was under way. One that starts later raises a new alert."""

    check: str
    subject: dict[str, str]
    since: datetime
    """The alert's first session."""
    until: datetime
    """Its last session, when it was accepted."""
    moves_grades: bool = False
    """Grades from before `since` are no baseline for later ones."""

    def concerns(self, check: str, subject: Mapping[str, str]) -> bool:
        """A slice is named more or less narrowly as evidence grows, so only a conflict counts."""
        return check == self.check and all(
            subject.get(key, value) == value for key, value in self.subject.items()
        )


def accept(state: StateDir, alerts: Iterable[Alert], now: datetime) -> None:
    append_log(
        state.acceptances,
        (
            {
                "accepts": "alert",
                "time": now.isoformat(),
                "check": alert.check,
                "subject": alert.subject,
                "since": (alert.first_seen or now).isoformat(),
                "until": (alert.last_seen or now).isoformat(),
                "moves_grades": alert.set_aside or alert.kind in ("quality", "mix"),
            }
            for alert in alerts
        ),
    )


def read_acceptances(state: StateDir) -> list[Acceptance]:
    accepted = []
    for row in read_log(state.acceptances):
        if row.get("accepts") != "alert":
            continue
        try:
            since, until = parse_time(row["since"]), parse_time(row["until"])
            subject = {key: str(value) for key, value in row["subject"].items()}
            moves_grades = bool(row.get("moves_grades"))
            accepted.append(Acceptance(row["check"], subject, since, until, moves_grades))
        except (KeyError, ValueError, AttributeError):
            continue  # A damaged row accepts nothing, so its alert comes back and says so.
    return accepted
