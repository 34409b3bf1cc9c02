"""What a shell line was for: a scan, a wait, a run of the tests, or other work."""

import re

from trimtab.core.text import contains_any
from trimtab.inputs.transcripts.part import Purpose
from trimtab.inputs.transcripts.results import Result, edges
from trimtab.inputs.transcripts.shell import Command

_PURPOSES: dict[str, Purpose] = {
    "gh pr list": "survey", "gh issue list": "survey", "gh pr status": "survey",
    "gh issue status": "survey", "gh status": "survey", "gh search": "survey",
    "glab mr list": "survey", "glab issue list": "survey",
    "gh run list": "ci_list", "glab ci list": "ci_list",
    "gh pr checks": "ci_check", "gh run view": "ci_check", "glab ci status": "ci_check",
    "gh run watch": "ci_wait",
    "gh pr view": "status", "git status": "status", "git log": "status", "gptodo": "status",
    "sleep": "poll", "start-sleep": "poll",
}  # fmt: skip
_BY_PRECEDENCE: tuple[Purpose, ...] = (
    "ci_log", "ci_wait", "survey", "ci_check", "ci_list", "poll", "status",
)  # fmt: skip

_RUNS_TESTS = re.compile(
    r"(?:^|[;&|(\n]) *(?:\w+=\S* |(?:uv|poetry|pdm|hatch) run |bundle exec |npx |timeout \w+ )*+"
    r"(?:\S*/)?(?:(?:python[\d.]* -m )?(?:pytest|unittest|tox|nox)|jest|vitest|mocha|rspec|phpunit"
    r"|ctest|bats|(?:npm|pnpm|yarn|bun|deno|cargo|go|make|just|mix|mvn|gradlew?|dotnet|swift|lake"
    r"|zig build|node)(?: run| -\w)? (?:--)?(?:test|nextest|check))\b"
)
_TEST_WORDS = ("test", "check", "tox", "nox", "jest", "mocha", "rspec", "phpunit", "bats")
# A pipe into `tail` hides the exit status, so the tests' output is read as well.
_FAILURE = re.compile(r"\b[1-9]\d* (?:failed|failing|failures?|errors?)\b")
_PASS = re.compile(r"\b[1-9]\d* pass(?:ed|ing)\b|^(?:ok|OK|PASS)\b", re.MULTILINE)


def purpose_of(commands: list[Command], result: Result) -> Purpose:
    found = {_purpose(command, result.output) for command in commands}
    if "poll" in found and found & {"ci_check", "ci_list"}:
        found.add("ci_wait")
    return next((purpose for purpose in _BY_PRECEDENCE if purpose in found), "work")


def _purpose(command: Command, output: str) -> Purpose:
    purpose = (
        _PURPOSES.get(command.verb(2))
        or _PURPOSES.get(command.verb(1))
        or _PURPOSES.get(command.program, "work")
    )
    if command.program != "gh":
        return purpose
    words = " ".join(command.arguments)
    if purpose == "ci_check" and _shows_a_failed_run(command, output):
        return "ci_log"
    if purpose == "ci_check" and command.has("--watch"):
        return "ci_wait"
    if "statusCheckRollup" in words and purpose == "status":
        return "ci_check"
    if words.startswith("api "):
        if "check-runs" in words or "actions/runs" in words:
            return "ci_check"
        return "survey" if "notifications" in words else "work"
    return purpose


def _shows_a_failed_run(command: Command, output: str) -> bool:
    if command.has("--log-failed"):  # It prints nothing for a run that passed.
        return bool(output.strip())
    return command.has("--log") and ("##[error]" in output or _shows_a_failure(edges(output)))


def _shows_a_failure(text: str) -> bool:
    counts = (" fail" in text or " error" in text) and _FAILURE.search(text)
    return bool(counts) or "FAIL" in text or "no tests ran" in text


def outcome_of_tests(line: str, result: Result) -> Purpose | None:
    line = line[:1000]
    may_test = contains_any(line, _TEST_WORDS)  # Far quicker than the pattern.
    if not may_test or result.refused or result.running or not _RUNS_TESTS.search(line):
        return None
    if result.failed or result.exit_code or _shows_a_failure(edges(result.output)):
        return "tests_failed"
    return "tests_passed" if result.exit_code == 0 or _PASS.search(edges(result.output)) else None
