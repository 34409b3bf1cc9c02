"""The same thing, reported as holding work up by session after session."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trimtab.core.text import one_line
from trimtab.inputs.journals.blockers import cause_of, is_titled_blocked, says_stopped
from trimtab.inputs.tasks.task import Task
from trimtab.insights.recurring.account import Account
from trimtab.insights.recurring.recurrence import (
    SHARED_WORDS,
    Recurrence,
    Sighting,
    group_alike,
    likeness,
    recurs,
    telling_words,
    usual_words,
)
from trimtab.steering.selector.blocked_tasks import TaskNames

ALIKE = 0.5
_ACTION = "This needs a person: clear it, or park the work that waits for it."
_NO_CAUSE = "Read a few of them for the cause, and start no session while it holds."
_HOLDING_UP = telling_words(
    "blocked blocker stuck waiting awaiting wait pending need needed require pr issue"
)


class _Report(NamedTuple):
    sighting: Sighting
    cause: str
    words: frozenset[str]


def find_blockers(accounts: Sequence[Account], tasks: Sequence[Task]) -> Iterator[Recurrence]:
    ready = TaskNames([task for task in tasks if task.ready])
    reports = [report for account in accounts for report in _reports(account)]
    for group in group_alike(reports, _are_alike):
        if recurs(sightings := [report.sighting for report in group]):
            title = f"Held up by: {one_line(group[-1].cause, 100)}"
            topic = usual_words([report.cause for report in group])
            # A task that is called blocked this often is held, unless it has been freed since.
            freed = recurs(each for each in sightings if ready.called_blocked([each.text]))
            yield Recurrence("blocker", title, sightings, _ACTION, mended=freed, topic=topic)
    explained = {report.sighting.account.session.id for report in reports}
    unexplained = [
        Sighting(account, account.session.title)
        for account in accounts
        if account.came_to_nothing
        and account.session.id not in explained
        and is_titled_blocked(account.session.title)
    ]
    if recurs(unexplained):
        yield Recurrence(
            "blocker", "Sessions start only to find themselves blocked", unexplained, _NO_CAUSE
        )


def _are_alike(one: _Report, other: _Report) -> bool:
    """Two pull requests that fail in the same words are two blockers."""
    ours, theirs = ({word for word in each.words if word[0] == "#"} for each in (one, other))
    if ours and theirs:
        return bool(ours & theirs)
    shares_enough = len(one.words & other.words) >= SHARED_WORDS or one.words == other.words
    return shares_enough and likeness(one.words, other.words) >= ALIKE


def _reports(account: Account) -> Iterator[_Report]:
    title = account.session.title
    titles = () if is_titled_blocked(title) else filter(says_stopped, [title])
    for text in (*account.session.blockers, *titles):
        cause = cause_of(text)
        if words := telling_words(cause) - _HOLDING_UP:
            yield _Report(Sighting(account, text), cause, words)
