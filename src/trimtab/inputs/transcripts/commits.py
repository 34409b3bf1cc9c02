"""Finds the commits that a shell line made, ignoring those that it only mentions or shows."""

import posixpath
import re

from trimtab.core.evidence import MAX_COMMITS, MAX_FILES
from trimtab.core.redaction import excerpt
from trimtab.inputs.transcripts.part import MadeCommit
from trimtab.inputs.transcripts.paths import MAX_PATH_CHARS
from trimtab.inputs.transcripts.shell import SHELLS, Command

MAX_SUBJECT_CHARS = 200
EVERYTHING = "."

_REPORT = re.compile(r"\[[^\[\]\n]{1,200} ([0-9a-f]{7,40})\] ([^\r\n]*)")
_LOG_LINE = re.compile(r"(?m)^([0-9a-f]{7,40}) (?:\(HEAD[^()\n]*\) )?([^\r\n]+)")
_FILES_CHANGED = re.compile(r"(\d{1,6}) files? changed")
_ONLY_DELETES = re.compile(r"changed, (?:0 insertions\(\+\), )?[1-9]\d* deletion")
_NAMED_FILE = re.compile(r" (?:create|delete) mode \d{6} ([^\r\n]+)")
_MESSAGE_OPTION = re.compile(r"-[a-z]{0,3}m|--message")
_ALL_OPTION = re.compile(r"-[qsnv]{0,3}[aAu][a-z]{0,3}|--all|--update")
_QUIET_OPTION = re.compile(r"-[a-z]{0,3}q[a-z]{0,3}|--quiet")
_INTERPRETERS = ("python", "node", "ruby")
_OPTIONS_WITH_A_VALUE = frozenset({"-F", "--file", "-C", "-c", "--author", "--date", "--trailer"})


def makes_commits(command: Command) -> bool:
    if command.program == "git":
        verbs = (["commit"], ["cherry-pick"], ["revert"])
        return command.arguments[:1] in verbs and not command.has("--dry-run", "--help", "-h")
    # A wrapper or script may commit too. That counts only if git's own report is in the output.
    program, first = command.program, next(iter(command.arguments), "")
    script = first if program in SHELLS else program
    if "commit" in program or (script.endswith(".sh") and "test" not in script):
        return True
    code = command.heredoc or (command.arguments[-1] if first in ("-c", "-e") else "")
    return program.startswith(_INTERPRETERS) and "commit" in code


def is_quiet(command: Command) -> bool:
    return any(map(_QUIET_OPTION.fullmatch, command.arguments))


def reported_commits(commands: list[Command], output: str) -> list[MadeCommit]:
    """Commits that git announced, as `[main 1a2b3c4] Subject`."""
    reports = [
        found
        for found in _REPORT.finditer(output)
        if found.start() == 0 or output[found.start() - 1] in "\r\n`"
    ][:MAX_COMMITS]
    ends = [found.start() for found in reports[1:]] + [len(output)]
    commits = []
    for index, (report, end) in enumerate(zip(reports, ends, strict=False)):
        command = commands[min(index, len(commands) - 1)]
        summary = output[report.end() : end]
        changed = _FILES_CHANGED.search(summary, 0, 400)
        paths = [excerpt(path, MAX_PATH_CHARS) for path in _NAMED_FILE.findall(summary)[:MAX_FILES]]
        commits.append(
            MadeCommit(
                excerpt(report[2], MAX_SUBJECT_CHARS),
                tuple(dict.fromkeys([*paths, *named_paths(command)])),
                int(changed[1]) if changed else None,
                command.has("--amend"),
                report[1],
                _ONLY_DELETES.search(summary, 0, 400) is not None,
            )
        )
    return commits


def quiet_commit(command: Command, output: str) -> MadeCommit:
    """A commit for which git printed no report. It has an id if `git log --oneline` shows it."""
    subject = subject_of(command)
    shown = (found[1] for found in _LOG_LINE.finditer(output) if found[2] == subject)
    return MadeCommit(
        excerpt(subject, MAX_SUBJECT_CHARS),
        tuple(named_paths(command)),
        amends=command.has("--amend"),
        id=next(shown, ""),
    )


def subject_of(command: Command) -> str:
    message = command.heredoc
    for argument, following in zip(command.arguments, [*command.arguments[1:], ""], strict=False):
        if not message and argument.startswith("--message="):
            message = argument.partition("=")[2]
        elif not message and _MESSAGE_OPTION.fullmatch(argument):
            message = following
    return message.strip().partition("\n")[0]


def named_paths(command: Command) -> list[str]:
    """The paths given to `git add` or `git commit`, or `EVERYTHING` for an option such as `-a`."""
    if command.verb(1) not in ("git add", "git commit"):
        return []
    paths, is_value = [], False
    for argument in command.arguments[1 : MAX_FILES + 1]:
        if is_value:
            is_value = False
        elif argument.startswith("-"):
            is_value = argument in _OPTIONS_WITH_A_VALUE or bool(
                _MESSAGE_OPTION.fullmatch(argument)
            )
        elif not argument.startswith("<<"):
            paths.append(_as_pathspec(argument))
    takes_all = any(_ALL_OPTION.fullmatch(argument) for argument in command.arguments)
    return paths or ([EVERYTHING] if takes_all else [])


def _as_pathspec(argument: str) -> str:
    path = posixpath.normpath(argument.replace("\\", "/"))
    if path in (".", "..", "*", ":") or path.startswith("$"):
        return EVERYTHING
    return excerpt(path + "/" if argument.endswith("/") else path, MAX_PATH_CHARS)
