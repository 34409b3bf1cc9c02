"""Finds errors and failing commands that recur across sessions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from trimtab.inputs.transcripts.part import FailedCall
from trimtab.insights.recurring.evidence import History, SessionEvidence
from trimtab.insights.recurring.grouping import Wording, masked, wording
from trimtab.insights.recurring.recurrence import Occurrence, Recurrence, recurs

_MISSING = re.compile(
    r"(?i)command not found|: not found|not recognized|no module named|cannot find module"
    r"|not installed|missing script"
)
_REFUSED = re.compile(
    r"(?i)\b(?:permissions?|denied|unauthori[sz]ed|forbidden|authentication|credentials?|expired)\b"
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
_OTHERWISE = "Reproduce it once and fix the cause, or put a workaround in the instructions."

_NO_SUCH_FILE = re.compile(r"(?i)no such file|(?:file|path|it) does not exist|file not found")
_NAMED_FILE = re.compile(r"(?i)([\w.@-]+)/?['\"]?: no such file|['\"/\\]([\w.@-]+)/?['\"]")
# These say that something failed, but not what.
_ONLY_A_VERDICT = wording(
    "exit exited code status unknown error errors failed fail failure failing command task path "
    "id n non-zero test tests passed skipped warnings traceback most recent call last process"
)
_TESTS = re.compile(r"(?i)test|\bspec\b|jest|mocha|\btox\b")
_EDITS = re.compile(r"(?i)edit|write|patch|save|replace|append|create")
_CHANGE_OF_FOLDER = re.compile(r"^cd \S+ *(?:&&|;) *")


def find_errors(history: History) -> Iterator[Recurrence]:
    for title, occurrences in _logged_failures(history.sessions):
        if recurs(occurrences):
            yield failure(title, occurrences)


def failure(
    title: str, occurrences: Sequence[Occurrence], topic: Wording = frozenset()
) -> Recurrence:
    """A recurring failure, with advice chosen by the text of its newest occurrence."""
    sign = next((sign for sign in _ADVICE if sign.search(occurrences[-1].text)), None)
    advice = _ADVICE[sign] if sign else _OTHERWISE
    needs_owner = sign in (_MISSING, _REFUSED, _UNREACHABLE)
    return Recurrence("failure", title, occurrences, advice, needs_owner=needs_owner, topic=topic)


def _logged_failures(history: Sequence[SessionEvidence]) -> list[tuple[str, list[Occurrence]]]:
    """The failures as (title, occurrences) pairs, grouped by error.

    Those whose error does not recur are also grouped by command, which may fail in different ways.
    """
    by_error: dict[str, list[Occurrence]] = defaultdict(list)
    by_command: dict[str, list[Occurrence]] = defaultdict(list)
    calls: list[tuple[str, str, Occurrence]] = []
    for evidence in history:
        if reason := evidence.failure_reason:
            by_error[f"Sessions fail: {masked(reason)}"].append(
                Occurrence.in_session(evidence, reason)
            )
        for failed in evidence.failures:
            if not _was_part_of_the_work(failed, evidence):
                call = _CHANGE_OF_FOLDER.sub("", failed.call) or failed.tool
                occurrence = Occurrence.in_session(evidence, f"{call}: {failed.error}")
                if cause := _cause(call, failed.error):
                    by_error[cause].append(occurrence)
                if failed.call and not _EDITS.search(failed.tool):
                    calls.append((cause, call, occurrence))
    explained = {cause for cause, occurrences in by_error.items() if recurs(occurrences)}
    for cause, call, occurrence in calls:
        if cause not in explained:
            by_command[f"`{call}` keeps failing"].append(occurrence)
    return [*by_error.items(), *by_command.items()]


def _was_part_of_the_work(failure: FailedCall, evidence: SessionEvidence) -> bool:
    """Whether the failure was a normal step, such as a test that failed and later passed.

    A missing tool never is, even if the session then installed it.
    """
    if _MISSING.search(failure.error):
        return False
    is_test = _TESTS.search(failure.call) and not _UNREACHABLE.search(failure.error)
    return failure.recovered or (evidence.verified and bool(is_test))


def _cause(call: str, error: str) -> str:
    if _NO_SUCH_FILE.search(error):
        # Looking for a file that is not there is how agents explore, unless it is always one file.
        named = _NAMED_FILE.search(error)
        return f"No such file: {masked(named[1] or named[2])}" if named else ""
    if wording(masked(error)) <= _ONLY_A_VERDICT:
        return f"`{masked(call)}` keeps failing"
    return masked(error)
