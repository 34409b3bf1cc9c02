"""Works out what a shell line did, counting only what its exit code or output proves.

A *deed* is an action on a code host or a registry, such as opening a pull request. A *receipt* is
output that confirms a deed, such as the new pull request's URL.
"""

import re

from trimtab.core.evidence import MAX_FILES
from trimtab.core.text import contains_any
from trimtab.inputs.transcripts import commits
from trimtab.inputs.transcripts.part import Deed, Effects, MadeCommit, Purpose
from trimtab.inputs.transcripts.paths import patched_files, project_path, within
from trimtab.inputs.transcripts.purposes import outcome_of_tests, purpose_of
from trimtab.inputs.transcripts.receipts import count_proven, kept_silent, shows_receipt
from trimtab.inputs.transcripts.results import Result, edges, shows_trouble
from trimtab.inputs.transcripts.shell import Command, split_commands

MAX_COMMIT_OUTPUT_CHARS = 200_000

_NOTHING = Effects()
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
_TEXT_WRITERS = frozenset({"", "awk", "cat", "echo", "envsubst", "jq", "printf", "sed"})
_SILENT = frozenset({"cd", "export", "set", "sleep", "true"})
_LEFTOVERS = (".log", ".tmp", ".out", ".bak", ".pid", ".orig")
# Most lines contain none of these keywords, and need not be parsed.
_KEYWORDS = (
    "gh ", "glab ", "commit", " add ", "cherry-pick", "revert", "gptodo", "leep ", "publish",
    "upload", "deploy", "tee ", "cp ", "mv ", "perl ", "sed -i", " -i ", " -i.", " -Ei",
    "--in-place", "_patch", "applypatch", "Set-Content", "Add-Content", "Out-File", ".sh",
    "rm ",
)  # fmt: skip
_TO_A_FILE = re.compile(r">(?<![=2>-]>)>?+(?!&| ?/dev/null)")


def shell_effects(
    line: str, result: Result, folder: str, cwd: str
) -> tuple[Purpose, Effects | None]:
    tested = outcome_of_tests(line, result)
    if not _is_worth_parsing(line):
        return tested or ("status" if line.startswith(("git status", "git log")) else "work"), None
    commands = split_commands(line)
    if commands and not result.refused:
        effects = _effects(commands, result, folder, cwd)
        if effects != _NOTHING:
            return tested or "work", effects
    return tested or purpose_of(commands, result), None


def _effects(commands: list[Command], result: Result, folder: str, cwd: str) -> Effects:
    written: list[str] = []
    staged: list[str] = []
    deleted: list[str] = []
    deeds: list[Deed] = []
    committers: list[tuple[Command, bool]] = []
    has_ended = result.exit_code is not None and not result.running
    exited_well = has_ended and not (result.failed or result.exit_code)
    # The exit code covers only the final `&&` chain. Earlier commands are judged by the output.
    joints = [each.then for each in commands[:-1]] + ["&" if commands[-1].then == "&" else "&&"]
    last_loose = max((i for i, joint in enumerate(joints) if joint != "&&"), default=-1)
    pipelines = sum(each.then != "|" and each.program not in _SILENT for each in commands)
    for index, command in enumerate(commands):
        if command.program == "cd" and command.arguments:
            folder = within(folder, command.arguments[-1])
        elif command.verb(1) == "git add":
            staged += commits.named_paths(command)
        # A command after `||` or inside an `if` may never have run, so only a receipt proves it.
        surely_ran = not (command.is_conditional or (index and commands[index - 1].then == "||"))
        ran_well = exited_well and surely_ran and command.then != "&"
        is_vouched_for = index > last_loose
        if commits.makes_commits(command):
            is_heard = is_vouched_for or _would_complain(command, result.output)
            committers.append((command, ran_well and is_heard))
        elif deed := _deed(command):
            succeeded = (ran_well and is_vouched_for) or (
                surely_ran
                and not (result.failed or result.exit_code)
                and shows_receipt(deed, result.output, is_api=command.verb(1) == "gh api")
            )
            succeeded = succeeded or (
                ran_well and kept_silent(command, result.output, shares_output=pipelines > 1)
            )
            deeds += [deed] * count_proven(deed, succeeded, result.output, deeds.count(deed))
        elif ran_well and (command.program == "rm" or command.verb(1) == "git rm"):
            operands = command.arguments[command.program == "git" :]
            names = (within(folder, word) for word in operands if word[:1] != "-")
            deleted += filter(None, (project_path(name, cwd) for name in names))
        elif files := _files_written(command):
            # A file is written even if a later command in the same line fails.
            succeeded = (
                ran_well
                if is_vouched_for
                else has_ended and surely_ran and not _complains_of(files, result.output)
            )
            paths = (within(folder, file) for file in files if succeeded)
            written += filter(None, (project_path(path, cwd) for path in paths if "$" not in path))
    made = _commits(committers, result)
    gone = tuple(deleted[:MAX_FILES])
    return Effects(
        (), tuple(written[:MAX_FILES]), tuple(staged[:MAX_FILES]), made, tuple(deeds), gone
    )


def _is_worth_parsing(line: str) -> bool:
    return contains_any(line, _KEYWORDS) or (">" in line and _TO_A_FILE.search(line) is not None)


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


def _commits(committers: list[tuple[Command, bool]], result: Result) -> tuple[MadeCommit, ...]:
    if not committers:
        return ()
    output, is_clean = (
        result.output[-MAX_COMMIT_OUTPUT_CHARS:],
        not (result.failed or result.exit_code),
    )
    if reported := commits.reported_commits([command for command, _ in committers], output):
        return tuple(reported)
    if shows_trouble(output):
        return ()
    quiet = (
        (commits.quiet_commit(command, output), succeeded)
        for command, succeeded in committers
        if command.verb(1) == "git commit"
    )
    return tuple(commit for commit, succeeded in quiet if succeeded or (commit.id and is_clean))


def _would_complain(command: Command, output: str) -> bool:
    """Whether the output would show a failure of this commit, whose own exit code is unknown."""
    return not command.hides_errors and ("changed" in output or commits.is_quiet(command))


def _files_written(command: Command) -> list[str]:
    program, arguments = command.program, command.arguments
    files = list(command.targets) if program in _TEXT_WRITERS else []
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


def _complains_of(files: list[str], output: str) -> bool:
    lines = edges(output).splitlines()
    return any(shows_trouble(line) for file in files[:MAX_FILES] for line in lines if file in line)
