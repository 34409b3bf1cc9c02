"""How often triage and cleanup are due. Their own grades cannot show what they do for the rest."""

from collections.abc import Sequence

import numpy as np

from trimtab.core.session import Session
from trimtab.settings.selector import SelectorSettings

_HISTORY = 1000
_WINDOW, _SHORTEST_WINDOW = 40, 10
_DOUBT = 0.1
"""A ridge: while the share of upkeep has hardly varied, no benefit is believed."""
_BREAK_EVEN = 0.15
"""About what an upkeep session gives up in its own grade."""
_HASTE = 7.0
_SHORTEST_INTERVAL = 7


def upkeep_interval(sessions: Sequence[Session], settings: SelectorSettings) -> int:
    """Sessions between visits to each upkeep lane."""
    benefit = _benefit(sessions[-_HISTORY:], settings.upkeep_lanes)
    interval = round(settings.upkeep_every / (1 + _HASTE * max(benefit - _BREAK_EVEN, 0)))
    return max(interval, min(_SHORTEST_INTERVAL, settings.upkeep_every))


def _benefit(sessions: Sequence[Session], upkeep_lanes: Sequence[str]) -> float:
    """The slope of grade on recent upkeep, within lanes, so the blend of work has no part."""
    is_upkeep = [session.category in upkeep_lanes for session in sessions]
    at = np.array(
        [
            n
            for n, s in enumerate(sessions[_SHORTEST_WINDOW:], _SHORTEST_WINDOW)
            if s.grade is not None and s.kind != "restraint" and not is_upkeep[n]
        ]
    )
    if not len(at):
        return 0.0
    done, start = np.cumsum([0, *is_upkeep]), np.maximum(at - _WINDOW, 0)
    share = (done[at] - done[start]) / (at - start)
    _, lane = np.unique([sessions[n].category for n in at], return_inverse=True)
    share -= (np.bincount(lane, share) / np.bincount(lane))[lane]
    grades = np.array([sessions[n].grade for n in at])
    return float(share @ grades / (share @ share + _DOUBT))
