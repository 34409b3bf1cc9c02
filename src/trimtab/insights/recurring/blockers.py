"""The same thing, reported as holding work up by session after session."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trimtab.core.text import one_line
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

ALIKE = 0.5
_ACTION = "This needs a person: clear it, or park the work that waits for it."
_BLOCKED_BY = re.compile(
    r"(?i)\b(?:(?:blocked|stuck|on hold)(?: \w+ly| again)?"
    r"(?: (?:on|by|until|pending|because|due to|waiting (?:on|for))\b|:| \(| [-—–] )"
    r"|blockers?:|(?:cannot|can't|could not|unable to) (?:proceed|continue)"
    r" (?:\w+ )?(?:without|until|because|due to))(?P<cause>.+)"
)
_WAITING_FOR = re.compile(r"(?i)\b(?:awaiting|wait(?:ing|s) (?:on|for))\b(?P<cause>.+)")
_TITLED_BLOCKED = re.compile(r"(?i)(?<![\w-])blocked(?: (?:session|cycle|run)\b| ?[:()—–-]|$)")
_NO_CAUSE = "Read a few of them for the cause, and start no session while it holds."
_OVER = re.compile(
    r"(?i)\b(?:(?:no longer|not|was|were|had been|previously|never|if|when) (?:\w+ )?"
    r"(?:blocked|stuck|waiting|awaiting)|unblock(?:ed|s)|resolved|cleared)\b"
)
_NONE = re.compile(r"(?i)\W*(?:none|nothing|n/?a|no (?:\w+ )?(?:blockers?|issues?)|no\W*$|\W*$)")
_CAUSE_END = re.compile(r"[.;!?](?:\s|$)|[()]|, | [-—–] | so ")
_HOLDING_UP = telling_words(
    "blocked blocker stuck waiting awaiting wait pending need needed pr issue"
)


class _Report(NamedTuple):
    sighting: Sighting
    cause: str
    words: frozenset[str]


def find_blockers(accounts: Sequence[Account]) -> Iterator[Recurrence]:
    reports = [report for account in accounts for report in _reports(account)]
    for group in group_alike(reports, _are_alike):
        if recurs(sightings := [report.sighting for report in group]):
            title = f"Held up by: {one_line(group[-1].cause, 100)}"
            topic = usual_words([report.cause for report in group])
            yield Recurrence("blocker", title, sightings, _ACTION, topic=topic)
    explained = {report.sighting.account.session.id for report in reports}
    unexplained = [
        Sighting(account, account.session.title)
        for account in accounts
        if account.came_to_nothing
        and account.session.id not in explained
        and _TITLED_BLOCKED.search(account.session.title)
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
    # One that got its work done and waits for a review is not held up.
    stalled = account.came_to_nothing or account.session.blocked
    title = account.session.title
    titles = () if _TITLED_BLOCKED.search(title) else (title,)
    # What follows "None" is only a remark.
    listed = () if account.blockers and _NONE.match(account.blockers[0]) else account.blockers
    for text in (*listed, *account.sentences, *titles):
        found = _BLOCKED_BY.search(text) or (_WAITING_FOR.search(text) if stalled else None)
        if not (found or text in listed) or _OVER.search(text):
            continue
        cause = _CAUSE_END.split((found["cause"] if found else text).strip(" :(*"))[0]
        if not _NONE.match(cause) and (words := telling_words(cause) - _HOLDING_UP):
            yield _Report(Sighting(account, text), cause, words)
