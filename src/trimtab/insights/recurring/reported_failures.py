"""What sessions with no transcript say has failed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from trimtab.insights.recurring.account import Account
from trimtab.insights.recurring.recurrence import (
    Sighting,
    group_alike,
    likeness,
    recurs,
    telling_words,
)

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
_NO_SUBJECT = telling_words(
    "one two three first last both attempt try retry status note issue cycle run step round task"
)
_WORD_BEFORE = re.compile(r"(?i)(?<![\w.-])([a-z][\w.-]*+) (?:(?:is|are|was|has|also|again) )*$")
_NAME = re.compile(r"[a-z]+")
_PLURAL = re.compile(r"(?<=\w\w\w[^aiosu])s$")
_WORD_AFTER = re.compile(r"(?i) ([a-z][\w-]*)")


def reported_failures(accounts: Sequence[Account]) -> Iterator[tuple[str, list[Sighting]]]:
    """Each with a title. A report that could be about two things goes with the commoner."""
    reports = [
        (Sighting(account, text), subjects)
        for account in accounts
        if not (account.session.tool_calls and account.session.transcript_path)
        for text in (*account.sentences, *[account.session.title] * account.came_to_nothing)
        if text != account.failure_reason and (subjects := _subjects(text))
    ]
    counts = Counter(subject for _, subjects in reports for subject in subjects)
    seen: dict[tuple[str, str], list[Sighting]] = defaultdict(list)
    for sighting, subjects in reports:
        way, text = subjects[0][1], sighting.text
        # Few things hang or crash, so a passing mention of one is enough.
        words = () if way == _FAILS or _COMMAND.search(text) else _NAME.findall(text.lower())
        seen[max([*subjects, *((word, way) for word in words)], key=counts.__getitem__)].append(
            sighting
        )
    for (what, way), sightings in seen.items():
        # Tests and builds fail for many reasons, and a few reports may share a word by chance.
        is_vague = way == _FAILS and (_CHECKS.search(what) or not recurs(sightings, BEYOND_CHANCE))
        for group in group_alike(sightings, _say_the_same) if is_vague else [sightings]:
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
            return [(word, way) for word in nouns if telling_words(word) - _NO_SUBJECT]
    return []


def _say_the_same(one: Sighting, other: Sighting) -> bool:
    return likeness(telling_words(one.text), telling_words(other.text)) >= ALIKE
