"""Whether a shell line ran the project's tests, and how they fared."""

import re

from trimtab.inputs.transcripts.part import Purpose
from trimtab.inputs.transcripts.results import Result, edges

_RUNS_TESTS = re.compile(
    r"(?:^|[;&|(\n]) *(?:\w+=\S* |(?:uv|poetry|pdm|hatch) run |bundle exec |npx |timeout \w+ )*+"
    r"(?:\S*/)?(?:(?:python[\d.]* -m )?(?:pytest|unittest|tox|nox)|jest|vitest|mocha|rspec|phpunit"
    r"|ctest|bats|(?:npm|pnpm|yarn|bun|deno|cargo|go|make|just|mix|mvn|gradlew?|dotnet|swift|lake"
    r"|zig build|node)(?: run| -\w)? (?:--)?(?:test|nextest|check))\b"
)
_SIGNS = ("test", "check", "tox", "nox", "jest", "mocha", "rspec", "phpunit", "bats")
# A pipe into `tail` hides the exit status, so the output is read as well.
_FAILURE = re.compile(r"\b[1-9]\d* (?:failed|failing|failures?|errors?)\b")
_PASS = re.compile(r"\b[1-9]\d* pass(?:ed|ing)\b|^(?:ok|OK|PASS)\b", re.MULTILINE)


def _shows_a_failure(text: str) -> bool:
    counts = (" fail" in text or " error" in text) and _FAILURE.search(text)
    return bool(counts) or "FAIL" in text or "no tests ran" in text


def outcome_of_tests(line: str, result: Result) -> Purpose | None:
    line = line[:1000]
    may_test = any(map(line.__contains__, _SIGNS))  # Far quicker than the pattern.
    if not may_test or result.refused or result.running or not _RUNS_TESTS.search(line):
        return None
    if result.failed or result.exit_code or _shows_a_failure(edges(result.output)):
        return "tests_failed"
    return "tests_passed" if result.exit_code == 0 or _PASS.search(edges(result.output)) else None
