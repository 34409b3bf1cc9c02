"""Parses a tool call into a `ToolRequest`, which is the same whichever harness made the call."""

import re
import shlex
from dataclasses import dataclass

from trimtab.inputs.harnesses import tool_names
from trimtab.inputs.transcripts.fields import Record, as_id, as_text
from trimtab.inputs.transcripts.part import Deed, Purpose
from trimtab.inputs.transcripts.paths import patched_files
from trimtab.inputs.transcripts.shell import AND_THEN, SHELLS, program_name, split_commands

SHELL_TOOLS = tool_names("shell")
EDIT_TOOLS = tool_names("edit")
_CONTROL_TOOLS = tool_names("control")
_POLL_TOOLS = tool_names("poll")
_TYPING_TOOLS = tool_names("typing")
_SCRIPT_TOOLS = tool_names("script")

_TYPED_KEYS = ("chars", "input", "data", "text", "literal")
_COMMAND_KEYS = ("command", "cmd", "keystrokes")
_FOLDER_KEYS = ("workdir", "cwd", "dir_path", "working_directory")
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "absolute_path")
_PROCESS_KEYS = ("session_id", "cell_id", "sessionId", "shellId", "task_id", "bash_id", "pid")
_JOB_CONTROL = re.compile(r"(?:wait|output) (\d{1,5})(?: [\w-]{1,10})?")  # gptme's job commands.
_JOB_LOG = re.compile(r"tasks[/\\]([\w-]+)\.output$")  # A background job's output in Claude Code.
_PATCH_KEYS = ("input", "patch", "patchText")

# Tools of MCP servers for GitHub and the like. Each harness adds its own prefix to these names.
_FORGE_DEEDS: dict[str, Deed] = {
    "create_pull_request": "prs_opened",
    "create_merge_request": "prs_opened",
    "merge_pull_request": "prs_merged",
    "close_issue": "issues_closed",
    "create_release": "published",
    "create_issue": "interactions",
    "add_issue_comment": "interactions",
    "create_pull_request_review": "interactions",
    "pull_request_review_write": "interactions",
    "add_reply_to_pull_request_comment": "interactions",
}
_FORGE_TOOLS = tuple(_FORGE_DEEDS)
_SURVEY_TOOLS = ("list_pull_requests", "list_issues", "list_notifications", "search_issues")

# Codex's `exec` and Pi's `codemode` take JavaScript that calls the other tools.
_SCRIPT_COMMAND = re.compile(
    r"""\b(?:cmd|command)["']?:\s?(["'`])((?:(?!\1)[^\\]|\\.)*+)""", re.DOTALL
)
_SCRIPT_TYPED = re.compile(r"""\bchars["']?:\s?(["'`])((?:(?!\1)[^\\]|\\.)*+)""", re.DOTALL)
_SCRIPT_TOOL = re.compile(r"tools\.(\w++)\(")
_SCRIPT_PROCESS = re.compile(r"""\bsession_id["']?:\s?(\d{1,10})""")
_SCRIPT_ESCAPE = re.compile(r"\\(.)")


@dataclass(slots=True)
class ToolRequest:
    purpose: Purpose = "work"
    command: str = ""
    folder: str = ""
    edits: tuple[str, ...] = ()
    deed: Deed | None = None
    process: str = ""
    """The id of the running process that the call waits for or types into."""
    typed: str = ""
    commands: int = 1
    """How many separate commands a script runs, each with its own exit code."""


def parse_call(tool: str, arguments: object) -> ToolRequest:
    name = tool.lower()
    if name in _CONTROL_TOOLS:
        return ToolRequest("control")
    given: Record = arguments if isinstance(arguments, dict) else {}
    if name in _POLL_TOOLS or name in _TYPING_TOOLS:
        can_type = name in _TYPING_TOOLS or name == "process"
        typed = as_text(_first(given, _TYPED_KEYS)) if can_type else ""
        return _into_process(as_id(_first(given, _PROCESS_KEYS)), typed)
    if name == "read" and (log := _JOB_LOG.search(as_text(given.get("file_path")))):
        return ToolRequest("poll", process=log[1])
    if name == "tmux":
        return _into_pane(as_text(_first(given, ("command", "content"))))
    if isinstance(arguments, str):
        return _from_text(name, arguments)
    if name in _SCRIPT_TOOLS and "tools." in (script := as_text(given.get("code"))):
        return _from_script(script)
    if name in SHELL_TOOLS:
        command = _command_line(_first(given, _COMMAND_KEYS))
        if not command:
            return _from_text(name, as_text(given.get("input") or given.get("code")))
        if job := _JOB_CONTROL.fullmatch(command) if name == "shell" else None:
            return ToolRequest("poll", process=job[1])
        return ToolRequest(command=command, folder=as_text(_first(given, _FOLDER_KEYS)))
    if name in EDIT_TOOLS and given.get("command") != "view":
        if path := as_text(_first(given, _PATH_KEYS)):
            return ToolRequest(edits=(path,))
        if isinstance(paths := given.get("paths"), list):
            return ToolRequest(edits=tuple(filter(None, map(as_text, paths))))
        return ToolRequest(edits=tuple(patched_files(as_text(_first(given, _PATCH_KEYS)))))
    if deed := _forge_deed(name):
        return ToolRequest(deed=deed)
    if name.endswith(("update_issue", "issue_write")):
        if given.get("state") == "closed":
            return ToolRequest(deed="issues_closed")
        return ToolRequest(deed="interactions" if given.get("method") == "create" else None)
    return ToolRequest("survey" if name.endswith(_SURVEY_TOOLS) else "work")


def _into_process(process: str, typed: str) -> ToolRequest:
    return ToolRequest(
        "work" if typed else "poll", process=process, typed=typed.replace("{enter}", "\n")
    )


def _into_pane(line: str) -> ToolRequest:
    """The request made by a call to gptme's `tmux` tool, treated as typing into one process."""
    words = [word for command in split_commands(line) for word in command.arguments]
    return ToolRequest(process="tmux", typed="\n".join(word for word in words if " " in word))


def _forge_deed(name: str) -> Deed | None:
    if not name.endswith(_FORGE_TOOLS):
        return None
    return next(_FORGE_DEEDS[end] for end in _FORGE_TOOLS if name.endswith(end))


def _first(arguments: Record, keys: tuple[str, ...]) -> object:
    for key in keys:
        if value := arguments.get(key):
            return value
    return None


def _command_line(command: object) -> str:
    if not isinstance(command, list):
        return as_text(command)
    words = [str(word) for word in command]
    if len(words) >= 3 and program_name(words[0]) in SHELLS and words[-2].startswith("-"):
        return words[-1]
    return words[0] if len(words) == 1 else shlex.join(words)


def _from_text(name: str, text: str) -> ToolRequest:
    if name in _SCRIPT_TOOLS and "tools." in text:
        return _from_script(text)
    if name in SHELL_TOOLS:
        return ToolRequest(command=text)
    return ToolRequest(edits=tuple(patched_files(text)) if name in EDIT_TOOLS else ())


def _from_script(script: str) -> ToolRequest:
    commands = [_unescaped(found[2]) for found in _SCRIPT_COMMAND.finditer(script)]
    edits = patched_files(_unescaped(script)) if "*** Begin Patch" in script else []
    tools = _SCRIPT_TOOL.findall(script)
    if "write_stdin" in tools and not commands and not edits:
        found, typed = _SCRIPT_PROCESS.search(script), _SCRIPT_TYPED.search(script)
        return _into_process(found[1] if found else "", _unescaped(typed[2]) if typed else "")
    deed = next(filter(None, map(_forge_deed, tools)), None)
    return ToolRequest(
        command=AND_THEN.join(commands), edits=tuple(edits), deed=deed, commands=len(commands)
    )


def _unescaped(text: str) -> str:
    return _SCRIPT_ESCAPE.sub(lambda found: "\n" if found[1] == "n" else found[1], text)
