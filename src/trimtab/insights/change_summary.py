"""Summarises a list of changes, for both `trimtab changes` and the report."""

from collections.abc import Sequence
from itertools import groupby

from trimtab.insights.change import CLOSE, FEW_CHANGES, Change


def entries_of(changes: Sequence[Change], most: int | None = None) -> list[list[Change]]:
    """Group the changes into entries to show, newest first.

    Changes that were assessed together share an entry. `most` limits the entries: the latest is
    kept first, then those with a finding, then the next newest.
    """
    entries: list[list[Change]] = []
    for _, members in groupby(changes, lambda change: change.group):
        group = list(members)
        entries += [group] if was_compared(group[0]) else [[change] for change in group]
    ranked = sorted(range(len(entries)), key=lambda n: n > 0 and not has_finding(entries[n]))
    return [entries[n] for n in sorted(ranked[:most])]


def was_compared(change: Change) -> bool:
    return change.interval is not None and change.group_size <= FEW_CHANGES


def has_finding(entry: Sequence[Change]) -> bool:
    has_verdict = was_compared(entry[0]) and entry[0].verdict != "unclear"
    return has_verdict or any(change.problems for change in entry)


def why_not_compared(changes: Sequence[Change]) -> list[str]:
    """A sentence for each reason that changes have no result, with how many it applies to."""

    def some(count: int) -> str:
        if len(changes) == 1:
            return "This change has"
        share = "All" if count == len(changes) else f"{count:,} of the"
        return f"{share} {len(changes):,} changes {'has' if count == 1 else 'have'}"

    crowded = sum(change.group_size > FEW_CHANGES for change in changes)
    thin = sum(not was_compared(change) for change in changes) - crowded
    reasons = []
    if crowded:
        reasons.append(
            f"{some(crowded)} no measured effect on grades, because they came too close together "
            "to tell apart. "
            f"To test an edit, make no other for {CLOSE} sessions before it and {CLOSE} after."
        )
    if thin:
        reasons.append(
            f"{some(thin)} no measured effect on grades, because too few similar sessions ran "
            "before or after."
        )
    return reasons
