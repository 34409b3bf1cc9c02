"""Tool health: failures, retries and rework, in one agent's steps."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from trimtab.inputs.transcripts.part import Step

FAILURE_STREAK = 3
RETRY_RUN = 3
CHURN_EDITS = 3
CHURN_WINDOW = 10

_POLLING = frozenset({"poll", "ci_list", "ci_check", "ci_wait"})


def count_retries(calls: Sequence[Step]) -> int:
    """Count the repeats in each run of three or more identical calls, except for polling."""
    runs = groupby(calls, key=lambda call: (call.tool, call.signature, call.purpose in _POLLING))
    lengths = (len(list(run)) for (_, _, is_polling), run in runs if not is_polling)
    return sum(length - 1 for length in lengths if length >= RETRY_RUN)


def churned_files(steps: Sequence[Step]) -> set[str]:
    """The files that an edit tool tried to change three times within ten steps."""
    positions = defaultdict(list)
    for position, step in enumerate(steps):
        if step.effects and step.status != "refused":
            for path in step.effects.edited:
                positions[path].append(position)
    return {
        path
        for path, at in positions.items()
        if any(
            last - first < CHURN_WINDOW
            for first, last in zip(at, at[CHURN_EDITS - 1 :], strict=False)
        )
    }


def failure_streaks(calls: Sequence[Step]) -> tuple[int, int]:
    """The lengths of the longest run of failed calls and of the run at the end.

    A control call, such as `complete`, or a call with no result does not end a run.
    """
    longest = current = 0
    for call in calls:
        if call.status == "failed":
            current += 1
            longest = max(longest, current)
        elif call.purpose != "control" and call.status != "unanswered":
            current = 0
    return longest, current
