"""Computes the heartbeat (the average of the newest grades), and whether it is low (drift)."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import takewhile

from trimtab.core.session import Session
from trimtab.grading.drift import replay_heartbeat
from trimtab.recommendation import Heartbeat, Status
from trimtab.settings.steering import SteeringSettings
from trimtab.steering.means import mean


def measure_heartbeat(
    sessions: Sequence[Session], settings: SteeringSettings, now: datetime
) -> Heartbeat:
    graded = [session for session in sessions if session.grade is not None]
    grades = [session.grade for session in graded if session.grade is not None]
    window = grades[-settings.window :]
    status: Status = "insufficient_data"
    if len(window) >= settings.min_sessions:
        restraint = [session.kind == "restraint" for session in graded]
        in_drift = replay_heartbeat(grades, restraint, settings)["drift"].iloc[-1]
        status = "drift" if in_drift else "healthy"
    last_session = graded[-1].time if graded else None
    return Heartbeat(
        status=status,
        mean=mean(window) if window else None,
        n=len(window),
        w7=mean(grades[-settings.trend_window :]) if grades else None,
        low=sum(grade < settings.threshold for grade in window),
        high=sum(grade >= settings.high for grade in window),
        threshold=settings.threshold,
        low_in_a_row=len(list(takewhile(lambda grade: grade < settings.threshold, window[::-1]))),
        stale=last_session is not None and now - last_session > timedelta(settings.stale_days),
        last_session=last_session,
        session_ids=[session.id for session in graded[-settings.window :]],
    )


def withhold(sessions: Sequence[Session], ids: Collection[str]) -> list[Session]:
    """Remove the grade from each session in `ids`. The rest of the session still counts."""
    return [replace(session, grade=None) if session.id in ids else session for session in sessions]


def checked_heartbeat(
    sessions: Sequence[Session],
    set_aside: Collection[str],
    disputed: Collection[str],
    settings: SteeringSettings,
    now: datetime,
) -> Heartbeat:
    """The heartbeat without the grades in `set_aside`.

    If it includes any `disputed` grades, it also gives the average without those.
    """
    trusted = withhold(sessions, set_aside)
    heartbeat = measure_heartbeat(trusted, settings, now)
    changes: dict[str, object] = {}
    if too_few_are_trusted(sessions, [s for s in sessions if s.id not in set_aside], settings):
        changes["status"] = "insufficient_data"
    if any(member in disputed for member in heartbeat.session_ids):
        undisputed = measure_heartbeat(withhold(trusted, disputed), settings, now)
        changes |= {"disputed": True, "mean_without_disputed": undisputed.mean}
    return heartbeat.model_copy(update=changes)


def without_a_verdict(heartbeat: Heartbeat, why: str) -> Heartbeat:
    return heartbeat.model_copy(update={"status": "insufficient_data", "incomplete": why})


def too_few_are_trusted(
    sessions: Sequence[Session], trusted: Sequence[Session], settings: SteeringSettings
) -> bool:
    """Whether alerts set so much recent work aside that the heartbeat would describe the past."""
    ids = {session.id for session in trusted}
    recent = [
        session.id in ids
        for session in sessions
        # Skip set-aside idle sessions and failed launches: they do not make real work stale.
        if (session.grade is not None if session.id in ids else _stands_for_work(session))
    ]
    return sum(recent[-2 * settings.window :]) < settings.min_sessions


def _stands_for_work(session: Session) -> bool:
    return session.kind != "restraint" and session.ungraded_reason not in ("refused", "outage")
