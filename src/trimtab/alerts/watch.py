"""Runs every warning check, and decides which findings are alerts now."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import get_args

import numpy as np

from trimtab.alerts.acceptance import Acceptance
from trimtab.alerts.finding import Finding
from trimtab.alerts.fleet import Fleet
from trimtab.alerts.registry import CHECKS
from trimtab.core.session import Session
from trimtab.core.text import plural
from trimtab.recommendation import Alert, AlertKind
from trimtab.settings import Settings

MAX_SESSION_IDS = 1000
_DISPUTED = {
    "grades_stepped",
    "judge_stepped",
    "harness_at_floor",
    "undergraded_output",
    "output_at_floor",
    "flat_grades",
    "recurring_reason",
    "false_noops",
    "unearned_grades",
}
_MOST_LEFTOVERS = 0.3
"""Where more of a slice than this is empty or failed, that must steer whatever the grader does."""


@dataclass(frozen=True, slots=True)
class Findings:
    alerts: list[Alert]
    """Those that set sessions aside come first."""
    set_aside: frozenset[str]
    """Sessions that leave the heartbeat and the lanes. An alert accounts for each."""
    disputed: frozenset[str] = frozenset()


def watch(
    sessions: Sequence[Session],
    settings: Settings,
    now: datetime,
    accepted: Sequence[Acceptance] = (),
) -> Findings:
    """Check `sessions`, oldest first. One stamped later than `now` steers, so it is checked too."""
    if not sessions:
        return Findings([], frozenset())
    fleet = Fleet(sessions, settings, now, accepted)
    found = _run_checks(fleet)
    reach = _steering_reach(fleet)
    current = [(name, finding) for name, finding in found if _is_current(finding, fleet, reach)]
    alerts = [_as_alert(name, finding, fleet) for name, finding in current]
    alerts.sort(key=lambda alert: (not alert.set_aside, get_args(AlertKind).index(alert.kind)))
    suspects = (row for _, finding in current if finding.set_aside for row in finding.rows.tolist())
    doubted = (row for _, finding in current if finding.disputed for row in finding.rows.tolist())
    return Findings(
        alerts, *(frozenset(sessions[r].id for r in rows) for rows in (suspects, doubted))
    )


def _run_checks(fleet: Fleet) -> list[tuple[str, Finding]]:
    found = []
    for check in CHECKS:
        for bare in list(check.find(fleet)):
            finding = _with_leftovers(bare, fleet)
            if finding.set_aside:
                fleet.unexplained[finding.rows] = False
            if finding.voids_scores:
                fleet.score[finding.rows] = np.nan
            if finding.set_aside and check.name in _DISPUTED:
                finding = replace(finding, set_aside=False, disputed=True)
            if not _is_accepted(check.name, finding, fleet):
                fleet.sound[finding.rows] &= not finding.set_aside
                found.append((check.name, finding))
    return found


def _with_leftovers(finding: Finding, fleet: Fleet) -> Finding:
    """With most of a slice set aside, its few failures would be left to speak for all of it."""
    if not (finding.set_aside and finding.kind == "measurement"):
        return finding
    # The first and last of the slice's failures may lie just outside the stretch.
    stretch = fleet.during(finding.rows, margin=fleet.settings.steering.trend_window)
    whole = fleet.matching(finding.subject) & fleet.graded & stretch
    left = whole & fleet.unexplained & ~fleet.mask(finding.rows)
    leftovers = np.flatnonzero(left & (fleet.empty | fleet.failed))
    is_skewed = left.sum() <= whole.sum() / 2 and len(leftovers) > left.sum() / 8
    if not is_skewed or len(leftovers) > _MOST_LEFTOVERS * whole.sum():
        return finding
    return replace(
        finding,
        rows=np.union1d(finding.rows, leftovers),
        message=f"{finding.message} Also set aside, so as not to speak for the rest: "
        f"{plural(len(leftovers), 'empty or failed session')}.",
    )


def _is_accepted(check: str, finding: Finding, fleet: Fleet) -> bool:
    first = finding.rows[0]
    # History is a sliding window: an episode at its very start began before it.
    began_earlier = fleet.size >= fleet.settings.steering.history and first < fleet.size // 10
    return any(
        acceptance.concerns(check, finding.subject)
        and (began_earlier or fleet.sessions[first].time <= acceptance.until)
        for acceptance in fleet.accepted
    )


def _steering_reach(fleet: Fleet) -> int:
    """The oldest row that steering would see. Setting sessions aside moves it back."""
    steering = fleet.settings.steering
    window = max(steering.window, steering.lane_window)
    steering_rows = np.flatnonzero(fleet.graded & fleet.sound)
    return int(steering_rows[-window]) if len(steering_rows) >= window else 0


def _is_current(finding: Finding, fleet: Fleet, reach: int) -> bool:
    rows = finding.rows
    if finding.standing or (finding.set_aside and fleet.graded[rows[rows >= reach]].any()):
        return True
    # A slice that seldom runs gets longer to show that its fault has stopped.
    window = fleet.settings.steering.lane_window
    spacing = float(np.median(np.diff(rows))) if len(rows) >= 10 else 0.0
    return bool(fleet.size - rows[-1] <= np.clip(8 * spacing, window, 5 * window))


def _as_alert(check: str, finding: Finding, fleet: Fleet) -> Alert:
    return Alert(
        kind=finding.kind,
        check=check,
        subject=finding.subject,
        message=finding.message,
        action=f"{finding.action} If this is as intended: `trimtab checks --accept {check}`.",
        session_ids=[fleet.sessions[row].id for row in finding.rows[-MAX_SESSION_IDS:].tolist()],
        session_count=len(finding.rows),
        first_seen=fleet.sessions[finding.rows[0]].time,
        last_seen=fleet.sessions[finding.rows[-1]].time,
        set_aside=finding.set_aside,
        disputed=finding.disputed,
    )
