"""Stores the owner's answers to alerts and to changes of the grader.

To accept a change makes it the new normal. To set grades aside says that they are wrong, so they
stop counting towards the advice. A dispute is an alert whose grades may or may not be wrong.
"""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import ValidationError

from trimtab.core.errors import TrimtabError, UsageError
from trimtab.core.times import parse_time
from trimtab.recommendation import Alert
from trimtab.state import StateDir, append_log, last_status, read_document, read_log

LOST_SESSIONS = "lost_sessions"
"""The only blocking check that `trimtab checks --accept` can accept."""


@dataclass(frozen=True, slots=True)
class Acceptance:
    """The owner's answer to one alert. If the trouble starts again later, a new alert is raised."""

    check: str
    subject: dict[str, str]
    since: datetime
    """The time of the alert's first session."""
    until: datetime
    """The time of the alert's last session when the owner answered."""
    moves_grades: bool = False
    """Whether grades changed level, so that those before `since` are no longer a baseline."""
    sets_aside: bool = False
    """True if the owner said that the grades are wrong, and false if the owner accepted them."""

    def concerns(self, check: str, subject: Mapping[str, str]) -> bool:
        """Whether this answer applies to an alert from `check` about the group named by `subject`.

        An alert's subject can gain or lose keys as evidence grows, so only shared keys must match.
        """
        return check == self.check and all(
            subject.get(key, value) == value for key, value in self.subject.items()
        )


def published_alerts(state: StateDir) -> list[Alert]:
    published = read_document(state.recommendation) or {}
    try:
        return [Alert.model_validate(alert) for alert in published.get("alerts") or []]
    except (ValidationError, TypeError) as error:
        raise TrimtabError(f"{state.recommendation} is damaged. Run `trimtab run`.") from error


def set_check_aside(state: StateDir, check: str, now: datetime) -> list[Alert]:
    """Record that the grades which `check` disputes are wrong, and return those alerts."""
    disputes = [alert for alert in published_alerts(state) if alert.disputed]
    chosen = _raised_by(check, disputes, "dispute")
    accept(state, chosen, now, sets_aside=True)
    return chosen


def accept_check(state: StateDir, check: str, now: datetime) -> list[Alert]:
    """Accept the alerts that a check raised in the last run, and return them."""
    status = last_status(state)
    if (hold := status.get("hold")) and hold["check"] == check == LOST_SESSIONS:
        loss = [Alert(kind="operational", check=check, message="No session is left.")]
        accept(state, loss, now)
        return loss
    if any(c["name"] == check and c["blocking"] for c in status.get("checks", [])):
        raise UsageError(f"`{check}` is a blocking check. `trimtab checks` says what ends a hold.")
    chosen = _raised_by(check, published_alerts(state), "alert")
    accept(state, chosen, now)
    return chosen


def _raised_by(check: str, alerts: list[Alert], noun: str) -> list[Alert]:
    if chosen := [alert for alert in alerts if alert.check == check]:
        return chosen
    raised = sorted({alert.check for alert in alerts})
    names = difflib.get_close_matches(check, raised, n=1) or raised
    hint = f"Did you mean {' or '.join(names)}?" if names else f"There are no {noun}s."
    raise UsageError(f"`{check}` has no {noun} to answer. {hint}")


def awaits_acceptance(status: Mapping[str, Any]) -> bool:
    """Whether the run was held for a change to the grader."""
    return bool(status["hold"]) and status["hold"]["check"] == "regrade_shift"


def accept_grader_change(state: StateDir, status: Mapping[str, Any]) -> None:
    row = {"accepts": "grader", "time": status["as_of"], **status["grader_change"]}
    append_log(state.acceptances, [row])


def accept(
    state: StateDir, alerts: Iterable[Alert], now: datetime, sets_aside: bool = False
) -> None:
    append_log(
        state.acceptances,
        (
            {
                "accepts": "set_aside" if sets_aside else "alert",
                "time": now.isoformat(),
                "check": alert.check,
                "subject": alert.subject,
                "since": (alert.first_seen or now).isoformat(),
                "until": (alert.last_seen or now).isoformat(),
                "moves_grades": alert.set_aside
                or alert.disputed
                or alert.kind in ("quality", "mix"),
            }
            for alert in alerts
        ),
    )


def read_acceptances(state: StateDir) -> list[Acceptance]:
    accepted = []
    for row in read_log(state.acceptances):
        if row.get("accepts") not in ("alert", "set_aside"):
            continue
        try:
            since, until = parse_time(row["since"]), parse_time(row["until"])
            subject = {key: str(value) for key, value in row["subject"].items()}
            aside = row["accepts"] == "set_aside"
            moves_grades = bool(row.get("moves_grades")) and not aside
            accepted.append(Acceptance(row["check"], subject, since, until, moves_grades, aside))
        except (KeyError, ValueError, AttributeError):
            continue  # Ignore a damaged row. The alert that it answered will then reappear.
    return accepted
