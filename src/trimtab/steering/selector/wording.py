"""Describes the heartbeat and the categories in words, so that all outputs use the same text.

It reads the recommendation as plain JSON, so that `trimtab next` need not import pydantic.
"""

from trimtab.core.taxonomy import mention
from trimtab.core.text import beside, plural, quoted, some_of
from trimtab.steering.selector.current_advice import Document

WORTH_TELLING = 2
"""This many poor sessions in a row are pointed out, since an average of twenty would hide them."""
QUEUE_SIZES = {"yellow": "long", "red": "very long"}
TIERS = {1: "under way", 2: "ready to start", 3: "no particular task"}
_STATES = {"subcritical": "a little low", "drag": "poor", "insufficient_data": "too few sessions"}


def present_state(recommendation: Document | None) -> str:
    """The answer to "is my agent doing useful work now?"."""
    if not recommendation:
        return "No run has published its findings yet."
    beat = recommendation["heartbeat"]
    if not has_a_verdict(beat):
        return str(beat.get("incomplete") or verdict(beat))
    streak = low_streak(recommendation, "But the" if beat["status"] == "healthy" else "The")
    return " ".join(filter(None, [verdict(beat), streak, caveat(recommendation), scale(beat)]))


def low_streak(recommendation: Document, lead: str = "The") -> str:
    """A sentence that says the newest sessions were all poor, or nothing."""
    beat, requests = recommendation["heartbeat"], recommendation.get("waiting_on_owner", [])
    in_a_row = beat.get("low_in_a_row", 0)
    if beat["stale"] or beat.get("idle") or not WORTH_TELLING <= in_a_row < beat["n"]:
        return ""
    waiting = f", and {plural(len(requests), 'request waits', 'requests wait')} for you"
    return f"{lead} newest {in_a_row} sessions were not useful{waiting * bool(requests)}."


def caveat(recommendation: Document) -> str:
    """One more sentence that the verdict needs, or nothing."""
    if not recommendation["heartbeat"]["stale"]:
        return _what_goes_well(recommendation)
    if not (count := sum(recommendation["coverage"].get("recent_commits_left_out", {}).values())):
        return ""
    return (
        f"But the last 7 days have {plural(count, 'commit')} that it did not count as work by an "
        "agent. If an agent made them, list their author in the setting `inputs.git_authors`."
    )


def _what_goes_well(recommendation: Document) -> str:
    """A sentence that contrasts the top avoided and preferred categories, if there are both."""
    if not (recommendation["avoid"] and recommendation["prefer"]):
        return ""
    poor, good = (
        f"{mention(name)} work averages {recommendation['categories'][name]['mean']:.2f}"
        for name in (recommendation["avoid"][0], recommendation["prefer"][0])
    )
    return f"Kinds of work differ: {poor}, while {good}."


def has_a_verdict(heartbeat: Document) -> bool:
    return heartbeat["status"] != "insufficient_data" and not heartbeat.get("incomplete")


def verdict(heartbeat: Document) -> str:
    if heartbeat.get("incomplete"):
        return "Trimtab cannot say how the agents are doing: many recent commits are in no session."
    if not has_a_verdict(heartbeat):
        return "There are too few recent grades to say how the agents are doing now."
    average = beside(heartbeat["mean"], heartbeat["threshold"])
    sessions = plural(heartbeat["n"], "session")
    return f"{_headline(heartbeat)}: the last {sessions} average {average}.{_dispute(heartbeat)}"


def scale(heartbeat: Document) -> str:
    return f"Grades run from 0 to 1, and {heartbeat['threshold']:g} or more counts as useful."


def _headline(heartbeat: Document) -> str:
    is_low = heartbeat["mean"] < heartbeat["threshold"]
    if heartbeat["stale"]:
        return f"Trimtab has found no session since {heartbeat['last_session'][:10]}"
    if heartbeat.get("idle"):
        return f"The agents are idle{' (drift)' if heartbeat['status'] == 'drift' else ''}"
    if heartbeat["status"] != "drift":
        if is_low:
            return "The agents often find nothing to do, but their work is healthy"
        return "The recent work is useful on the whole (healthy)"
    if is_low:
        return "Too little of the recent work is useful (drift)"
    return "The work is just back to useful after a poor stretch (drift)"


def _dispute(heartbeat: Document) -> str:
    if not heartbeat.get("disputed"):
        return ""
    other = heartbeat["mean_without_disputed"]
    if other is not None and round(other, 2) == round(heartbeat["mean"], 2):
        return ""
    rest = "there would be no average" if other is None else f"the average would be {other:.2f}"
    return f" Some of these grades may be wrong (see `trimtab checks`), and without them {rest}."


def blocker_text(blocker: Document) -> str:
    work = [f"{mention(category)} work" for category in blocker["categories"]]
    work += [f"task {quoted(task, 60)}" for task in blocker["tasks"]]
    stopped = plural(len(blocker["session_ids"]), "session")
    return (
        f"The error {quoted(blocker['title'], 140)} stopped {stopped}. "
        f"Until it is fixed, Trimtab does not suggest: {some_of(work)}."
    )


def category_state(name: str, recommendation: Document) -> str:
    """A label for the category's average grade, or else "blocked" or "falling"."""
    category = recommendation["categories"][name]
    if name in blocked_categories(recommendation):
        return "blocked"
    if category.get("falling"):
        return "falling"
    state = _STATES.get(category["state"], category["state"]) if category["n"] else "only idle"
    notes = {
        "recovering": ", recovering",
        "unsure": " (but these sessions' category is a weak guess)",
    }
    return str(state) + "".join(note for flag, note in notes.items() if category.get(flag))


def blocked_categories(recommendation: Document) -> list[str]:
    return [name for each in recommendation.get("blockers", []) for name in each["categories"]]


def neglected_categories(recommendation: Document) -> list[str]:
    """The categories with no recent session, except those that are blocked, falling or poor."""
    unfit = blocked_categories(recommendation) + [
        name
        for name, it in recommendation["categories"].items()
        if it.get("falling") or (it["state"] == "drag" and not it["recovering"])
    ]
    return [name for name in recommendation["diversity"]["missing"] if name not in unfit]
