"""Treats each change as an experiment, comparing the sessions before it with those after."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import pandas as pd

from trimtab.core.session import Session
from trimtab.core.text import one_line, plural, some_of
from trimtab.insights.change import CLOSE, FEW_CHANGES, Change
from trimtab.insights.comparison import Difference, compare
from trimtab.recommendation import Alert

LONGEST_SIDE = 400
SMALLEST_EFFECT = 0.03
ONSET_SLACK = 10
"""How many sessions before the real start of a fall in grades an alert may say that it began."""


def assess_changes(changes: Sequence[Change], sessions: Sequence[Session]) -> list[Change]:
    """The changes with their verdicts filled in, newest first. `sessions` are oldest first."""
    graded = [s for s in sessions if s.grade is not None and s.kind != "restraint"]
    times = [session.time for session in graded]
    groups = _groups(changes, times)
    spans = [(bisect_left(times, g[0].time), bisect_left(times, g[-1].time)) for g in groups]
    assessed = []
    for number, (group, (start, end)) in enumerate(zip(groups, spans, strict=True)):
        since = spans[number - 1][1] if number else 0
        until = spans[number + 1][0] if number + 1 < len(groups) else len(graded)
        found = _assess(group, graded[since:start], graded[end:until])
        found |= {"group": number, "group_size": len(group)}
        assessed += [change.model_copy(update=found) for change in group]
    return assessed[::-1]


def name_what_changed(
    alert: Alert, changes: Sequence[Change], sessions: Sequence[Session]
) -> Alert:
    """Add to an alert about falling grades the changes that came just before the fall.

    Other alerts are returned unchanged. `changes` are newest first.
    """
    if (
        not (alert.kind in ("quality", "mix") or alert.disputed)
        or not alert.first_seen
        or not sessions
    ):
        return alert
    onset = bisect_left(sessions, alert.first_seen, key=lambda session: session.time)
    since = sessions[max(onset - CLOSE, 0)].time
    until = sessions[min(onset + ONSET_SLACK, len(sessions) - 1)].time
    near = [
        change
        for change in changes
        if since <= change.time <= until
        and all(alert.subject.get(key, name) == name for key, name in change.subject.items())
    ]
    if not near:
        return alert
    named = ", ".join(map(_name, near[:2]))
    more = f", and {len(near) - 2} more" * (len(near) > 2)
    return alert.model_copy(
        update={"message": f"{alert.message} Changed just before: {named}{more}."}
    )


def _name(change: Change) -> str:
    details = filter(None, (one_line(some_of(change.paths, 1), 80), f"{change.time:%Y-%m-%d}"))
    return f"“{one_line(change.title, 80)}” ({', '.join(details)})"


def _groups(changes: Sequence[Change], times: list[datetime]) -> list[list[Change]]:
    groups: list[list[Change]] = []
    for change in sorted(changes, key=lambda change: (change.time, change.title)):
        last = bisect_left(times, groups[-1][-1].time) if groups else -CLOSE
        if bisect_left(times, change.time) - last >= CLOSE:
            groups.append([])
        groups[-1].append(change)
    return groups


def _assess(group: list[Change], before: list[Session], after: list[Session]) -> dict[str, Any]:
    if all(change.subject == group[0].subject for change in group):
        before, after = (list(filter(group[0].applies_to, side)) for side in (before, after))
    before, after = before[-LONGEST_SIDE:], after[:LONGEST_SIDE]
    same_model = all(change.kind != "model" for change in group)

    def difference(field: str) -> Difference | None:
        rows = [
            (getattr(s, field), (s.category, same_model and (s.harness, s.model)), s.time.date(), n)
            for n, side in enumerate((before, after))
            for s in side
        ]
        return compare(pd.DataFrame(rows, columns=["value", "kind", "day", "is_after"]))

    found: dict[str, Any] = {"sessions_before": len(before), "sessions_after": len(after)}
    if len(group) > FEW_CHANGES:
        crowd = f"It is one of {len(group):,} changes that came too close together to tell apart."
        return found | {"observation": crowd}
    if (grade := difference("grade")) is None:
        counts = f"{plural(len(before), 'session')} before, {len(after):,} after"
        return found | {"observation": f"There are too few similar sessions to compare: {counts}."}
    cost = difference("cost_usd")
    is_clear = grade.low * grade.high > 0 and abs(grade.effect) >= SMALLEST_EFFECT
    return {
        "verdict": "unclear" if not is_clear else "better" if grade.effect > 0 else "worse",
        "effect": round(grade.effect, 4),
        "interval": (round(grade.low, 4), round(grade.high, 4)),
        "cost_effect": cost and round(cost.effect, 4),
        "cost_interval": cost and (round(cost.low, 4), round(cost.high, 4)),
        "sessions_before": grade.counts[0],
        "sessions_after": grade.counts[1],
        "observation": _observation(grade, is_clear, cost, len(group)),
    }


def _observation(grade: Difference, is_clear: bool, cost: Difference | None, changes: int) -> str:
    span = f"probably between {grade.low:+z.2f} and {grade.high:+z.2f}"
    after = "after this change" if changes == 1 else f"after these {changes} changes"
    text = f"Similar sessions showed no clear difference {after} ({span})."
    if is_clear:
        way = "higher" if grade.effect > 0 else "lower"
        text = f"Similar sessions scored {abs(grade.effect):.2f} {way} {after} ({span})."
    if cost and cost.low * cost.high > 0 and abs(cost.effect) >= 0.01:
        text += f" A session cost ${abs(cost.effect):,.2f} {'more' if cost.effect > 0 else 'less'}."
    return text
