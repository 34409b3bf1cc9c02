"""Why a session has no grade, in words."""

from collections.abc import Mapping

UNGRADED = {
    "unreadable": "could not be read",
    "unsettled": "may still be running",
    "outage": "never reached the model",
    "refused": "refused to start",
    "answered": "only answered a question",
    "bad_grade": "had an invalid recorded grade",
    "no_evidence": "left no sign of what happened",
}
"""The phrase for each `ungraded_reason`, worded to follow "it" or "3 sessions"."""


def why_ungraded(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {UNGRADED.get(key, key)}" for key, count in counts.items())
