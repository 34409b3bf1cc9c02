"""What a shell line was for, and what its result proves that it did."""

import re

from trimtab.evidence import MAX_FILES
from trimtab.transcripts import commits
from trimtab.transcripts.part import Deed, Effects, MadeCommit, Purpose
from trimtab.transcripts.paths import patched_files, project_path, within
from trimtab.transcripts.results import Result, edges, shows_trouble
from trimtab.transcripts.shell import Command, split_commands

MAX_COMMIT_OUTPUT_CHARS = 200_000

_DEEDS: dict[str, Deed] = {
    "gh pr create": "prs_opened", "glab mr create": "prs_opened",
    "gh pr merge": "prs_merged", "glab mr merge": "prs_merged",
    "gh issue close": "issues_closed", "glab issue close": "issues_closed",
    "gh pr review": "interactions", "gh pr comment": "interactions",
    "gh issue comment": "interactions", "gh issue create": "interactions",
    "glab mr note": "interactions", "glab mr approve": "interactions",
    "glab issue note": "interactions", "glab issue create": "interactions",
    "gh release create": "published", "glab release create": "published",
    "npm publish": "published", "pnpm publish": "published", "cargo publish": "published",
    "uv publish": "published", "poetry publish": "published", "twine upload": "published",
    "fly deploy": "published", "wrangler deploy": "published", "netlify deploy": "published",
}  # fmt: skip
_NOT_YET = ("--dry-run", "--help", "-h", "--web", "--auto", "--disable-auto")
# What the program prints on success, which holds even if a later command fails.
_RECEIPTS: dict[Deed, re.Pattern[str]] = {
    "prs_opened": re.compile(r"^`?https://\S{1,300}/(?:pull|merge_requests)/\d+`?$"),
    "prs_merged": re.compile(r"(?i)✓ (?:\w+ and )?merged pull request"),
    "issues_closed": re.compile(r"✓ Closed issue"),
}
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
_TELLING_FIRST: tuple[Purpose, ...] = (
    "ci_log", "ci_wait", "survey", "ci_check", "ci_list", "poll", "status",
)  # fmt: skip
_AUTHORS = frozenset({"", "awk", "cat", "echo", "envsubst", "jq", "printf", "sed"})
_LEFTOVERS = (".log", ".tmp", ".out", ".bak", ".pid", ".orig")
# Most lines hold none of these, and are spared the parse.
_WORTH_PARSING = re.compile(
    r"gh |glab |git |gptodo|leep |commit|publish|upload|deploy|tee |sed -[a-zA-Z ]{0,6}i|perl "
    r"|apply_?patch|-Content |Out-File|cp |mv |>(?!&| ?/dev/null)"
)


def examine(line: str, result: Result, folder: str, cwd: str) -> tuple[Purpose, Effects | None]:
    if not _WORTH_PARSING.search(line):
        return "work", None
    commands = split_commands(line)
    if result.refused or result.running:
        return _purpose(commands), None
    written: list[str] = []
    staged: list[str] = []
    deeds: list[Deed] = []
    committers: list[tuple[Command, bool]] = []
    last_loose = max(
        (index for index, each in enumerate(commands[:-1]) if each.then != "&&"), default=-1
    )
    has_failed = result.failed or bool(result.exit_code)
    is_troubled: bool | None = None
    for index, command in enumerate(commands):
        if command.program == "cd" and command.arguments:
            folder = within(folder, command.arguments[-1])
            continue
        files, deed = _files_written(command), _deed(command)
        is_commit = commits.makes_commits(command)
        if command.verb(1) == "git add":
            staged += commits.named_paths(command)
        if not (files or deed or is_commit):
            continue
        if is_troubled is None:
            is_troubled = shows_trouble(result.output)
        # The exit code speaks only for the final `&&` chain; for the rest, the output must.
        succeeded = not has_failed and (index > last_loose or not is_troubled)
        if is_commit:
            committers.append((command, succeeded and not is_troubled))
        if deed:
            deeds += _proven(deed, succeeded, result.output, deeds)
        # A file is written even if the test that follows it in the same line fails.
        if succeeded or (index <= last_loose and not _names_any(result.output, files)):
            paths = (within(folder, file) for file in files)
            written += filter(None, (project_path(path, cwd) for path in paths if "$" not in path))
    made = _commits(committers, result.output)
    if not (written or staged or deeds or made):
        return _purpose(commands), None
    return "work", Effects((), tuple(written[:MAX_FILES]), tuple(staged), made, tuple(deeds))


def _purpose(commands: list[Command]) -> Purpose:
    found = {_purpose_of(command) for command in commands}
    if "poll" in found and found & {"ci_check", "ci_list"}:
        found.add("ci_wait")
    return next((purpose for purpose in _TELLING_FIRST if purpose in found), "work")


def _purpose_of(command: Command) -> Purpose:
    purpose = (
        _PURPOSES.get(command.verb(2))
        or _PURPOSES.get(command.verb(1))
        or _PURPOSES.get(command.program, "work")
    )
    if command.program != "gh":
        return purpose
    words = " ".join(command.arguments)
    if purpose == "ci_check" and command.has("--log", "--log-failed"):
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


def _deed(command: Command) -> Deed | None:
    if command.verb(1) == "gh api":
        return _api_deed(command)
    deed = _DEEDS.get(command.verb(2)) or _DEEDS.get(command.verb(1))
    return deed if deed and not command.has(*_NOT_YET) else None


def _api_deed(command: Command) -> Deed | None:
    words = f" {' '.join(command.arguments)} "
    sends = command.has("-f", "-F", "--field", "--raw-field", "--input") or "PUT " in words
    if not sends or "GET " in words:
        return None
    if "/merge " in words:
        return "prs_merged"
    if "/issues/" in words and "state=closed" in words:
        return "issues_closed"
    if "/pulls " in words:
        return "prs_opened"
    ends = ("/comments ", "/replies ", "/reviews ", "/issues ", "addComment", "addPullRequestRev")
    return "interactions" if any(end in words for end in ends) else None


def _proven(deed: Deed, succeeded: bool, output: str, so_far: list[Deed]) -> list[Deed]:
    text = edges(output)
    if "already exists" in text or "is already closed" in text or "was already merged" in text:
        return []
    # A loop runs one command many times, and prints a receipt for each.
    if deed in _RECEIPTS and (receipts := _count_receipts(deed, text)):
        return [deed] * (receipts - so_far.count(deed))
    return [deed] if succeeded else []


def _count_receipts(deed: Deed, text: str) -> int:
    return len({line for line in text.splitlines() if _RECEIPTS[deed].search(line)})


def _commits(committers: list[tuple[Command, bool]], output: str) -> tuple[MadeCommit, ...]:
    if not committers:
        return ()
    output = output[-MAX_COMMIT_OUTPUT_CHARS:]
    if reported := commits.reported_commits([command for command, _ in committers], output):
        return tuple(reported)
    return tuple(
        commits.quiet_commit(command)
        for command, succeeded in committers
        if command.verb(1) == "git commit"
        and succeeded
        and (command.then != "|" or "changed" in output or command.has("-q", "--quiet"))
    )


def _files_written(command: Command) -> list[str]:
    program, arguments = command.program, command.arguments
    files = list(command.targets) if program in _AUTHORS else []
    if program in ("apply_patch", "applypatch"):
        return patched_files(command.heredoc or "".join(arguments))
    if program in ("tee", "cp", "mv", "sed", "perl", "set-content", "add-content", "out-file"):
        operands = [word for word in arguments if word and not word.startswith(("-", "<<"))]
        if program == "tee":
            files += operands
        elif program in ("cp", "mv"):
            files += operands[1:][-1:]
        elif program not in ("sed", "perl"):
            files += operands[:1]
        elif any(re.match(r"-[a-zA-Z0]{0,2}i|--in-place", word) for word in arguments):
            files += operands[max(arguments.count("-e"), 1) :]
    return [file for file in files if file not in ("", ".") and not file.endswith(_LEFTOVERS)]


def _names_any(output: str, files: list[str]) -> bool:
    """Whether the shell complained about one of these files."""
    return any(
        shows_trouble(line) and any(file in line for file in files[:MAX_FILES])
        for line in edges(output).splitlines()
    )
