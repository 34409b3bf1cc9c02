"""The owner's ratings of sessions, kept in an append-only file.

A rating's *target* is the id or path by which the owner named the session.
"""

from collections.abc import Mapping
from datetime import datetime

from trimtab.core.errors import InputError
from trimtab.core.session import WorkKind
from trimtab.core.text import one_line
from trimtab.settings.grading import GradingSettings
from trimtab.state import StateDir, append_log, last_for_each_target, read_log

RATINGS = ("high", "medium", "restraint", "churn", "failed")
WITHDRAWN = "none"


def as_rating(word: str) -> str:
    if (rating := word.strip().lower()) not in (*RATINGS, WITHDRAWN):
        raise InputError("bad_label", f"`{one_line(word)}` is not one of {', '.join(RATINGS)}")
    return rating


def rated_grade(rating: str, settings: GradingSettings) -> float:
    rungs = (0.85, 0.65, settings.restraint, settings.bookkeeping, settings.dead)
    return rungs[RATINGS.index(rating)]


def rated_kind(rating: str, shown: WorkKind | None) -> WorkKind | None:
    """The session's kind of work after a rating, given the kind that its evidence shows.

    Restraint is left out of a category's average, so a rating also decides what is restraint.
    """
    if rating == "restraint":
        return "restraint"
    if rating in ("high", "medium"):
        return "output"
    return "fruitless" if shown == "restraint" else shown


def read_ratings(state: StateDir) -> dict[str, str]:
    """Each target's last rating, in the order that those were given."""
    known = (row for row in read_log(state.ratings) if row.get("value") in (*RATINGS, WITHDRAWN))
    return last_for_each_target(known, "value")


def asked_about(state: StateDir) -> set[str]:
    """The rated sessions that `rate --review` chose, as opposed to those that the owner chose."""
    return {str(row.get("target")) for row in read_log(state.ratings) if row.get("asked")}


def write_ratings(
    state: StateDir, ratings: Mapping[str, str], now: datetime, asked: bool = False
) -> None:
    """Append the ratings, even repeats: a session may since have been rated under another name."""
    how = {"time": now.isoformat(), "asked": asked}
    append_log(state.ratings, ({"target": t, "value": v, **how} for t, v in ratings.items()))
