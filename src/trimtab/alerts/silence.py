"""A harness that has stopped reporting while the others go on."""

import math
from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import Fleet

_ESTABLISHED_FROM = 15
_LONGEST_PAUSES = 3
_HOUR = 3600


@check
def silent_harness(fleet: Fleet) -> Iterator[Finding]:
    """A harness that ran regularly has recorded nothing, while the rest of the fleet has."""
    settings = fleet.settings
    for harness in fleet.slices([("harness",)], np.ones(fleet.size, dtype=bool)):
        rows = harness.rows
        if len(rows) < _ESTABLISHED_FROM:
            continue
        others_since = fleet.size - 1 - int(rows[-1])
        share = len(rows) / (rows[-1] + 2)
        hours = (fleet.latest - fleet.time[rows[-1]]) / _HOUR
        longest = np.diff(fleet.time[rows]).max() / _HOUR
        shortest_silence = max(settings.alerts.silence_hours, _LONGEST_PAUSES * longest)
        if (
            shortest_silence <= hours <= settings.steering.stale_days * 24
            and -others_since * math.log1p(-share) >= settings.alerts.evidence
        ):
            yield Finding(
                "operational",
                harness.subject,
                rows[-1:],
                f"Harness {harness.subject['harness']} has recorded nothing for {hours:,.0f} "
                f"hours, while others ran {others_since:,} sessions. It used to run {share:.0%} "
                f"of them, and never paused for more than {longest:,.1f} hours.",
                "Check its scheduler, its credentials and whatever writes its records.",
                standing=True,
            )
