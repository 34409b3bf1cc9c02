"""The same error, or the same failing command, in session after session."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from trimtab.inputs.transcripts.part import FailedCall
from trimtab.insights.recurring.evidence import SessionEvidence
from trimtab.insights.recurring.recurrence import (
    Occurrence,
    Recurrence,
    common_stems,
    group_similar,
    keywords,
    masked,
    recurs,
    similarity,
)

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
_ONLY_A_VERDICT = keywords(
    "exit exited code status unknown error errors failed fail failure failing command task path "
    "id non-zero test tests passed skipped warnings traceback most recent call last process"
)
_TESTS = re.compile(r"(?i)test|\bspec\b|jest|mocha|\btox\b")
_EDITS = re.compile(r"(?i)edit|write|patch|save|replace|append|create")
_CHANGE_OF_FOLDER = re.compile(r"^cd \S+ *(?:&&|;) *")

_CHECKS = re.compile(r"(?i)test|spec\b|lint|check|build|compil|clippy|mypy|\btsc\b|\bci\b|\bmake\b")
ALIKE = 0.5
BEYOND_CHANCE = 5
_FAILS = "failing"
_WAYS = {
    "timing out": re.compile(r"(?i)\btimed out\b"),
    "hanging": re.compile(r"(?i)\b(?:hangs?|hung)\b"),
    "crashing": re.compile(r"(?i)\bcrashed\b"),
    _FAILS: re.compile(r"(?i)\b(?:failed|(?:still |\()(?:fails|failing))\b"),
}
# Beside a command these are reports. Elsewhere they mostly describe the code being written.
_WAYS_OF_A_COMMAND = {
    "timing out": re.compile(r"(?i)\btimed out\b|(?<=[a-z] )timeout\b"),
    _FAILS: re.compile(r"(?i)\bfail(?:ed|s|ing)\b"),
}
_SIGN = re.compile(r"(?i)fail|time|h[au]ng|crash")
_COMMAND = re.compile(
    r"\b(?:(?:npm|pnpm|yarn|bun|npx|uv|cargo|lake|gradlew?|mvn|dotnet|docker|git|gh|pip|terraform)"
    r"(?: run| exe)? [a-z][\w:-]*|(?:go|make) (?:test|build|check|lint|deploy)|pytest)"
)
_NO_REPORT = re.compile(
    r"(?i)\b(?:fix(?:ed|es)?|resolved|(?:now|then) pass\w*|no longer|previously|initially|until"
    r"|if|when|(?:0|no|none|nothing|not|never) (?:\w+ )?fail\w*|add(?:ed|s)|red)\b"
)
_NO_SUBJECT = keywords(
    "one two three first last both attempt try retry status note issue cycle run step round task"
)
_WORD_BEFORE = re.compile(r"(?i)(?<![\w.-])([a-z][\w.-]*+) (?:(?:is|are|was|has|also|again) )*$")
_NAME = re.compile(r"[a-z]+")
_PLURAL = re.compile(r"(?<=\w\w\w[^aiosu])s$")
_WORD_AFTER = re.compile(r"(?i) ([a-z][\w-]*)")


def find_failures(history: Sequence[SessionEvidence]) -> Iterator[Recurrence]:
    for title, occurrences in _logged_failures(history):
        if recurs(occurrences):
            yield Recurrence("failure", title, occurrences, _advice(occurrences))
    for title, occurrences in _reported_failures(history):
        if recurs(occurrences):
            topic = common_stems([occurrence.text for occurrence in occurrences])
            yield Recurrence("failure", title, occurrences, _advice(occurrences), topic=topic)


def _advice(occurrences: Sequence[Occurrence]) -> str:
    said = occurrences[-1].text
    return next((advice for sign, advice in _ADVICE.items() if sign.search(said)), _OTHERWISE)


def _logged_failures(history: Sequence[SessionEvidence]) -> list[tuple[str, list[Occurrence]]]:
    """By error. What is left over may still be one command, failing in different ways."""
    by_error: dict[str, list[Occurrence]] = defaultdict(list)
    by_command: dict[str, list[Occurrence]] = defaultdict(list)
    calls: list[tuple[str, str, Occurrence]] = []
    for evidence in history:
        if reason := evidence.failure_reason:
            by_error[f"Sessions fail: {masked(reason)}"].append(Occurrence(evidence, reason))
        for failure in evidence.failures:
            if not _was_part_of_the_work(failure, evidence):
                call = _CHANGE_OF_FOLDER.sub("", failure.call) or failure.tool
                occurrence = Occurrence(evidence, f"{call}: {failure.error}")
                if cause := _cause(call, failure.error):
                    by_error[cause].append(occurrence)
                if failure.call and not _EDITS.search(failure.tool):
                    calls.append((cause, call, occurrence))
    explained = {cause for cause, occurrences in by_error.items() if recurs(occurrences)}
    for cause, call, occurrence in calls:
        if cause not in explained:
            by_command[f"`{call}` keeps failing"].append(occurrence)
    return [*by_error.items(), *by_command.items()]


def _was_part_of_the_work(failure: FailedCall, evidence: SessionEvidence) -> bool:
    """A test that fails and then passes is. Having to install a tool each time is not."""
    if _MISSING.search(failure.error):
        return False
    is_test = _TESTS.search(failure.call) and not _UNREACHABLE.search(failure.error)
    return failure.recovered or (evidence.verified and bool(is_test))


def _cause(call: str, error: str) -> str:
    if _NO_SUCH_FILE.search(error):
        # Looking for a file that is not there is how agents explore, unless it is always one file.
        named = _NAMED_FILE.search(error)
        return f"No such file: {masked(named[1] or named[2])}" if named else ""
    if keywords(masked(error)) <= _ONLY_A_VERDICT:
        return f"`{masked(call)}` keeps failing"
    return masked(error)


def _reported_failures(
    history: Sequence[SessionEvidence],
) -> Iterator[tuple[str, list[Occurrence]]]:
    """What sessions with no transcript say has failed, each with a title.

    A report that could be about two things counts towards the commoner one.
    """
    reports = [
        (Occurrence(evidence, text), subjects)
        for evidence in history
        if not (evidence.session.tool_calls and evidence.session.transcript_path)
        for text in (*evidence.sentences, *[evidence.session.title] * evidence.produced_nothing)
        if text != evidence.failure_reason and (subjects := _subjects(text))
    ]
    counts = Counter(subject for _, subjects in reports for subject in subjects)
    seen: dict[tuple[str, str], list[Occurrence]] = defaultdict(list)
    for occurrence, subjects in reports:
        way, text = subjects[0][1], occurrence.text
        # Few things hang or crash, so a passing mention of one is enough.
        words = () if way == _FAILS or _COMMAND.search(text) else _NAME.findall(text.lower())
        seen[max([*subjects, *((word, way) for word in words)], key=counts.__getitem__)].append(
            occurrence
        )
    for (what, way), occurrences in seen.items():
        # Tests and builds fail for many reasons, and a few reports may share a word by chance.
        is_vague = way == _FAILS and (
            _CHECKS.search(what) or not recurs(occurrences, BEYOND_CHANCE)
        )
        for group in group_similar(occurrences, _say_the_same) if is_vague else [occurrences]:
            yield f"“{what}” keeps {way}", group


def _subjects(text: str) -> list[tuple[str, str]]:
    """What may have gone wrong, and in which way."""
    if not _SIGN.search(text) or _NO_REPORT.search(text):
        return []
    if command := _COMMAND.search(text):
        ways = (_WAYS | _WAYS_OF_A_COMMAND).items()
        return [(command[0], way) for way, sign in ways if sign.search(text)][:1]
    for way, sign in _WAYS.items():
        if found := sign.search(text):
            near = (
                _WORD_BEFORE.search(text[: found.start()]),
                _WORD_AFTER.match(text, found.end()),
            )
            words = (_PLURAL.sub("", word[1].lower()) for word in near if word)
            nouns = (word for word in words if not word.endswith(("ed", "ly", "ing")))
            return [(word, way) for word in nouns if keywords(word) - _NO_SUBJECT]
    return []


def _say_the_same(one: Occurrence, other: Occurrence) -> bool:
    return similarity(keywords(one.text), keywords(other.text)) >= ALIKE
