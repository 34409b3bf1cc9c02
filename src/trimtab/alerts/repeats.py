"""Commits that count as output, though they are another session's or a script's."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import WORK, Fleet
from trimtab.alerts.shares import excesses
from trimtab.core.text import one_line

_COMMIT = re.compile(r"(?P<subject>.*)\((?P<short>[0-9a-f]{7,40})\)|(?P<bare>[0-9a-f]{7,40})")
_NUMBERS = re.compile(r"\d+")


@check
def repeated_commits(fleet: Fleet) -> Iterator[Finding]:
    """Sessions have begun to list the same commits, or to make one commit over and over."""
    # A session that is known only by its record is titled with its first deliverable.
    commits = [_COMMIT.fullmatch(session.title) for session in fleet.sessions]
    among = np.array([bool(commit) for commit in commits]) & (fleet.deliverables > 0)
    if not among.any():
        return
    hashes = [(commit["short"] or commit["bare"])[:7] if commit else "" for commit in commits]
    listings = Counter(hashes)
    shared = among & np.array([listings[name] > 1 for name in hashes])
    for cluster, usual in excesses(fleet, shared, among, WORK, ceiling=0.3):
        yield Finding(
            "measurement",
            cluster.subject,
            cluster.flagged,
            f"{cluster.tally} with commits list one that another session also claims, against "
            f"{usual}. Some may be graded for work that is not theirs.",
            "Attribute commits by session, and not by the time at which they were made.",
        )

    subjects = [_NUMBERS.sub("N", commit["subject"] or "") if commit else "" for commit in commits]
    counts = Counter(filter(None, subjects))
    for subject, count in counts.most_common(1):
        if len(counts) < (counts.total() - count) / 2:
            return  # All of this fleet's subjects come from templates.
        alone = np.array([name == subject for name in subjects]) & (fleet.deliverables == 1)
        for cluster, usual in excesses(fleet, alone, fleet.deliverables > 0, WORK, ceiling=0.3):
            yield Finding(
                "waste",
                cluster.subject,
                cluster.flagged,
                f"{cluster.tally} with output made only a commit like “{one_line(subject, 80)}”, "
                f"against {usual}. It may be automatic, yet it counts as work.",
                "If it is bookkeeping, keep it out of the records' deliverables and grades.",
            )
