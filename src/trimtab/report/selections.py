"""The sets of sessions that the page links to, each named by its link, such as `lane=code`."""

from collections import defaultdict
from collections.abc import Sequence

from trimtab.insights.problem import Problem
from trimtab.recommendation import Alert, Recommendation
from trimtab.report.history import Graded

Selections = dict[str, list[str]]
"""The ids of each, oldest first."""


def cited_sessions(alerts: Sequence[Alert], problems: Sequence[Problem]) -> Selections:
    return {
        **{f"alert={number}": alert.session_ids for number, alert in enumerate(alerts)},
        **{f"problem={number}": problem.session_ids for number, problem in enumerate(problems)},
    }


def lane_sessions(graded: Sequence[Graded], advice: Recommendation, window: int) -> Selections:
    """Those behind each lane's mean, and its idle ones."""
    newest = advice.heartbeat.session_ids[-1:]
    end = next((n + 1 for n, session in enumerate(graded) if session.id in newest), 0)
    found = defaultdict(list)
    for session in graded[:end][-window:]:
        found[f"{'idle' if session.is_idle else 'lane'}={session.category}"].append(session.id)
    # During a hold the lanes are older than the sessions, which may no longer add up to them.
    return {
        name: found[name]
        for category, lane in advice.categories.items()
        for name, size in ((f"lane={category}", lane.n), (f"idle={category}", lane.idle))
        if len(found[name]) == size > 0
    }
