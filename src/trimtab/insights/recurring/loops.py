"""Sessions that say and do the same thing over again."""

from collections.abc import Iterator, Sequence

from trimtab.core.text import one_line
from trimtab.insights.recurring.account import Account
from trimtab.insights.recurring.recurrence import (
    Recurrence,
    Sighting,
    group_alike,
    likeness,
    masked,
)

FEWEST_IN_A_LOOP = 4
ALIKE = 0.7
ALIKE_IN_VAIN = 0.4
"""Enough for two full accounts with one title that both came to nothing."""
ALIKE_WITHOUT_FILES = 0.9
FULL_ACCOUNT = 30
"""In phrases."""
FEWEST_PHRASES = 3
_IDLE = "Give the agent new work, or start it less often: `trimtab next --should-run` says when."
_BUSY = "Find what sends each session back to the same place: its prompt, or a task never closed."


def find_loops(accounts: Sequence[Account]) -> Iterator[Recurrence]:
    for group in group_alike(list(filter(_may_be_a_repeat, accounts)), _are_alike):
        if len(group) >= FEWEST_IN_A_LOOP:
            last = group[-1]
            title = f"Near-identical sessions: {one_line(masked(last.session.title), 80)}"
            action = _IDLE if last.session.kind == "restraint" else _BUSY
            sightings = [Sighting(each, _gist(each)) for each in group]
            yield Recurrence("loop", title.removesuffix(": "), sightings, action)


def _may_be_a_repeat(account: Account) -> bool:
    session = account.session
    # A watch that finds nothing is meant to be the same each time.
    is_a_watch = session.category == "monitoring" and session.kind == "restraint"
    return len(account.phrases) >= FEWEST_PHRASES and not is_a_watch


def _are_alike(one: Account, other: Account) -> bool:
    alike = likeness(one.phrases, other.phrases)
    if one.came_to_nothing and other.came_to_nothing:
        is_full = min(len(one.phrases), len(other.phrases)) >= FULL_ACCOUNT
        if is_full and ALIKE_IN_VAIN <= alike < ALIKE:
            return masked(one.session.title) == masked(other.session.title)
        return alike >= ALIKE
    # A formula may well report different work, so output must be in the same files too.
    return one.files == other.files and alike >= (ALIKE if one.files else ALIKE_WITHOUT_FILES)


def _gist(account: Account) -> str:
    return " ".join(account.sentences[:2]) or account.session.title
