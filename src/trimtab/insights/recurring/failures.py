"""The same error, or the same failing command, in session after session."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from trimtab.inputs.transcripts.part import FailedCall
from trimtab.insights.recurring.account import Account
from trimtab.insights.recurring.recurrence import (
    Recurrence,
    Sighting,
    masked,
    recurs,
    telling_words,
    usual_words,
)
from trimtab.insights.recurring.reported_failures import reported_failures

_MISSING = re.compile(
    r"(?i)command not found|: not found|not recognized|no module named|cannot find module"
    r"|not installed|missing script"
)
_REFUSED = re.compile(
    r"(?i)\b(?:permissions?|denied|unauthori[sz]ed|forbidden|authentication|credentials?)\b"
)
_UNREACHABLE = re.compile(
    r"(?i)connection ?(?:refused|reset|error|timed)|econn|\b(?:to|not) (?:connect|resolve host)"
    r"|rate.?limit|\bquota\b|overloaded"
)
_TOO_SLOW = re.compile(r"(?i)\b(?:timed? ?out|h[au]ngs?)\b")
_ADVICE = {
    _MISSING: "Install it where sessions run, or name the right one in the agent's instructions.",
    _REFUSED: "Grant the access or renew the credential, or tell the agent not to try this.",
    _UNREACHABLE: "Check that the service can be reached from where sessions run, and its limits.",
    _TOO_SLOW: "Give it a longer time limit, or have the agent run something smaller.",
}
_OTHERWISE = "Reproduce it once and mend the cause, or put the way round it in the instructions."

_NO_SUCH_FILE = re.compile(r"(?i)no such file|(?:file|path|it) does not exist|file not found")
_NAMED_FILE = re.compile(r"(?i)([\w.@-]+)/?['\"]?: no such file|['\"/\\]([\w.@-]+)/?['\"]")
# These say that something failed, but not what.
_ONLY_A_VERDICT = telling_words(
    "exit exited code status unknown error errors failed fail failure failing command task path "
    "id non-zero test tests passed skipped warnings traceback most recent call last process"
)
_TESTS = re.compile(r"(?i)test|\bspec\b|jest|mocha|\btox\b")
_EDITS = re.compile(r"(?i)edit|write|patch|save|replace|append|create")
_CHANGE_OF_FOLDER = re.compile(r"^cd \S+ *(?:&&|;) *")


def find_failures(accounts: Sequence[Account]) -> Iterator[Recurrence]:
    for title, sightings in _logged_failures(accounts):
        if recurs(sightings):
            yield Recurrence("failure", title, sightings, _advice(sightings))
    for title, sightings in reported_failures(accounts):
        if recurs(sightings):
            topic = usual_words([sighting.text for sighting in sightings])
            yield Recurrence("failure", title, sightings, _advice(sightings), topic=topic)


def _advice(sightings: Sequence[Sighting]) -> str:
    said = sightings[-1].text
    return next((advice for sign, advice in _ADVICE.items() if sign.search(said)), _OTHERWISE)


def _logged_failures(accounts: Sequence[Account]) -> list[tuple[str, list[Sighting]]]:
    """By error. What is left over may still be one command, failing in different ways."""
    by_error: dict[str, list[Sighting]] = defaultdict(list)
    by_command: dict[str, list[Sighting]] = defaultdict(list)
    calls: list[tuple[str, str, Sighting]] = []
    for account in accounts:
        if reason := account.failure_reason:
            by_error[f"Sessions fail: {masked(reason)}"].append(Sighting(account, reason))
        for failure in account.failures:
            if not _was_part_of_the_work(failure, account):
                call = _CHANGE_OF_FOLDER.sub("", failure.call) or failure.tool
                sighting = Sighting(account, f"{call}: {failure.error}")
                if cause := _cause(call, failure.error):
                    by_error[cause].append(sighting)
                if failure.call and not _EDITS.search(failure.tool):
                    calls.append((cause, call, sighting))
    explained = {cause for cause, sightings in by_error.items() if recurs(sightings)}
    for cause, call, sighting in calls:
        if cause not in explained:
            by_command[f"`{call}` keeps failing"].append(sighting)
    return [*by_error.items(), *by_command.items()]


def _was_part_of_the_work(failure: FailedCall, account: Account) -> bool:
    """A test that fails and then passes is. Having to install a tool each time is not."""
    if _MISSING.search(failure.error):
        return False
    is_test = _TESTS.search(failure.call) and not _UNREACHABLE.search(failure.error)
    return failure.recovered or (account.verified and bool(is_test))


def _cause(call: str, error: str) -> str:
    if _NO_SUCH_FILE.search(error):
        # Looking for a file that is not there is how agents explore, unless it is always one file.
        named = _NAMED_FILE.search(error)
        return f"No such file: {masked(named[1] or named[2])}" if named else ""
    if telling_words(masked(error)) <= _ONLY_A_VERDICT:
        return f"`{masked(call)}` keeps failing"
    return masked(error)
