"""How a session ended, and how sure that is. The first rule that fits decides."""

from trimtab.inputs.transcripts.health.signals import Signals
from trimtab.inputs.transcripts.health.tools import FAILURE_STREAK

FEWEST_MESSAGES = 3
LONG_SESSION_MESSAGES = 10


def classify_outcome(
    signals: Signals, *, settled: bool, finished: bool, automated: bool
) -> tuple[str, str]:
    """The outcome and its confidence."""
    if automated or not settled:
        return "unknown", "low"
    if signals.ending in ("outage", "error"):
        return "errored", "high"
    if signals.ending != "reply" and not finished and signals.messages < FEWEST_MESSAGES:
        return "unknown", "low"
    if signals.ending in ("prompt", "interrupt"):
        return "abandoned", "high" if signals.messages >= LONG_SESSION_MESSAGES else "medium"
    if signals.final_failure_streak >= FAILURE_STREAK:
        return "errored", "medium"
    if signals.ending == "nothing":
        return "unknown", "low"
    if signals.gave_up or signals.ending != "reply":
        return "completed", "low"
    return "completed", "high" if finished else "medium"
