"""The answer to "is my agent doing useful work now?", in words."""

from trimtab.core.text import beside, plural
from trimtab.recommendation import Heartbeat, Recommendation

WORTH_TELLING = 2
"""So many poor sessions in a row, which an average of twenty would hide."""


def present_state(advice: Recommendation | None) -> str:
    if not advice:
        return "No run has published its findings yet."
    beat = advice.heartbeat
    if beat.incomplete:
        return beat.incomplete
    if beat.mean is None or beat.status == "insufficient_data":
        return "There are too few recent grades to say how the agents are doing now."
    average = beside(beat.mean, beat.threshold)
    sentences = [
        f"{_verdict(beat, beat.mean)}: the last {plural(beat.n, 'session')} average {average}."
    ]
    if WORTH_TELLING <= beat.low_in_a_row < beat.n and not (beat.stale or beat.idle):
        waiting = plural(len(advice.waiting_on_owner), "request waits", "requests wait")
        cause = f", and {waiting} for you" * bool(advice.waiting_on_owner)
        lead = "But the" if beat.status == "healthy" else "The"
        sentences.append(
            f"{lead} newest {beat.low_in_a_row} in a row did little or nothing{cause}."
        )
    if beat.disputed:
        sentences.append("The grader may be at fault: see `trimtab checks`.")
    sentences.append(f"Grades run from 0 to 1, and {beat.threshold:g} or more counts as useful.")
    return " ".join(sentences)


def _verdict(beat: Heartbeat, mean: float) -> str:
    is_low = mean < beat.threshold
    if beat.stale:
        return "No agent has run lately"
    if beat.idle:
        return "The agents are idle"
    if beat.status == "drift":
        return "Too little of the recent work is useful" if is_low else "The work is recovering"
    return (
        "The agents often find nothing to do"
        if is_low
        else "The recent work is useful on the whole"
    )
