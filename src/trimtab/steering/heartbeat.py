"""The fleet's rolling mean grade, and whether it is in drift."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from trimtab.core.session import Session
from trimtab.recommendation import Heartbeat, Status
from trimtab.settings.steering import SteeringSettings
from trimtab.steering.means import DIGITS, mean


def measure_heartbeat(
    sessions: Sequence[Session], settings: SteeringSettings, now: datetime
) -> Heartbeat:
    graded = [session for session in sessions if session.grade is not None]
    grades = [session.grade for session in graded if session.grade is not None]
    window = grades[-settings.window :]
    status: Status = "insufficient_data"
    if len(window) >= settings.min_sessions:
        restraint = np.array([session.kind == "restraint" for session in graded])
        status = "drift" if replay_drift(np.array(grades), restraint, settings)[-1] else "healthy"
    last_session = graded[-1].time if graded else None
    return Heartbeat(
        status=status,
        mean=mean(window) if window else None,
        n=len(window),
        w7=mean(grades[-settings.trend_window :]) if grades else None,
        low=sum(grade < settings.threshold for grade in window),
        high=sum(grade >= settings.high for grade in window),
        threshold=settings.threshold,
        stale=last_session is not None and now - last_session > timedelta(settings.stale_days),
        last_session=last_session,
        session_ids=[session.id for session in graded[-settings.window :]],
    )


def withhold(sessions: Sequence[Session], ids: Collection[str]) -> list[Session]:
    """Every session, those in `ids` without their grade. What they did still counts."""
    return [replace(session, grade=None) if session.id in ids else session for session in sessions]


def checked_heartbeat(
    sessions: Sequence[Session],
    set_aside: Collection[str],
    disputed: Collection[str],
    settings: SteeringSettings,
    now: datetime,
) -> Heartbeat:
    """The heartbeat without the grades that are set aside, and its other reading in a dispute."""
    sound = withhold(sessions, set_aside)
    heartbeat = measure_heartbeat(sound, settings, now)
    changes: dict[str, object] = {}
    if too_few_are_sound(sessions, [s for s in sessions if s.id not in set_aside], settings):
        changes["status"] = "insufficient_data"
    if any(member in disputed for member in heartbeat.session_ids):
        undisputed = measure_heartbeat(withhold(sound, disputed), settings, now)
        changes |= {"disputed": True, "mean_without_disputed": undisputed.mean}
    return heartbeat.model_copy(update=changes)


def too_few_are_sound(
    sessions: Sequence[Session], sound: Sequence[Session], settings: SteeringSettings
) -> bool:
    """Whether alerts set so much recent work aside that the heartbeat would describe the past."""
    trusted = {session.id for session in sound}
    recent = [
        session.id in trusted
        for session in sessions
        # Suspect scans and launches that never ran say nothing against the work between them.
        if (session.grade is not None if session.id in trusted else _stands_for_work(session))
    ]
    return sum(recent[-2 * settings.window :]) < settings.min_sessions


def _stands_for_work(session: Session) -> bool:
    return session.kind != "restraint" and session.ungraded_reason not in ("refused", "outage")


def replay_drift(
    grades: NDArray[np.float64], restraint: NDArray[np.bool_], settings: SteeringSettings
) -> NDArray[np.bool_]:
    """Whether the fleet was in drift after each session.

    Restraint counts in the mean, but can neither start drift nor prolong it on its own: the
    sessions that did work must be under the threshold too.
    """
    everyone = rolling_mean(grades, settings.window)
    working = rolling_mean(grades, settings.window, counted=~restraint)
    level = np.where(np.isnan(working), np.inf, np.maximum(everyone, working))
    position = np.arange(len(grades))
    starts = (level < settings.threshold) & (position + 1 >= settings.min_sessions)
    ends = level >= round(settings.threshold + settings.recovery_margin, DIGITS)
    last_start = np.maximum.accumulate(np.where(starts, position, -1))
    return last_start > np.maximum.accumulate(np.where(ends, position, -1))


def rolling_mean(
    grades: NDArray[np.float64], window: int, counted: NDArray[np.bool_] | None = None
) -> NDArray[np.float64]:
    """The mean of the counted grades in the window that ends at each session, or NaN."""
    weights = np.ones(len(grades)) if counted is None else counted.astype(float)
    totals = np.convolve(grades * weights, np.ones(window))[: len(grades)]
    counts = np.convolve(weights, np.ones(window))[: len(grades)]
    means = np.divide(totals, counts, out=np.full(len(grades), np.nan), where=counts > 0)
    return np.asarray(means.round(DIGITS), dtype=np.float64)
