"""The harnesses (agent programs, such as Claude Code) whose transcripts Trimtab reads.

To add one, write its reader and list it in `HARNESSES`. Even a run with nothing to do imports this
module, so readers are only named here, and are imported when a transcript is parsed.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

ToolKind = Literal[
    "shell",  # Runs a command.
    "edit",  # Writes a file.
    "control",  # Plans, keeps a to-do list or ends the turn.
    "poll",  # Waits for a process or a sub-agent.
    "typing",  # Types into a running process.
    "script",  # Runs JavaScript that calls other tools.
]


class Environment(NamedTuple):
    """Finds the user's folders from environment variables."""

    variables: Mapping[str, str]

    @property
    def home(self) -> Path:
        return Path(self.variables.get("HOME") or self.variables.get("USERPROFILE") or Path.home())

    @property
    def data(self) -> Path:
        return self.folder("XDG_DATA_HOME", ".local/share")

    def folder(self, variable: str, default: str | Path) -> Path:
        """The folder in this variable, or else `default`. A `str` default is relative to home."""
        value = self.variables.get(variable, "")
        if value == "~" or value.startswith("~/"):
            return self.home / value[2:]
        if value:
            return Path(value)
        return self.home / default if isinstance(default, str) else default


class Harness(NamedTuple):
    name: str
    readers: tuple[str, ...]
    """A `Reader` for each of its formats, as `module:Class`."""
    folders: Callable[[Environment], Iterable[Path]] = lambda _: ()
    """The folders and files that `--discover` reads. They need not exist."""
    sidecars: tuple[str, ...] = ()
    """Files among its transcripts that are not transcripts: `NAME` or `FOLDER/NAME`, with `*`."""
    companions: Callable[[str], Iterable[str]] = lambda _: ()
    """The other files or folders that its reader opens, given the path of any transcript."""
    tools: Mapping[ToolKind, str] = {}
    """Its tools besides `COMMON_TOOLS`, by kind, as lower-case names separated by spaces."""
    scratch_folders: tuple[str, ...] = ()
    """Folders for its own use. A file that the agent writes there is not output."""
    workspace_files: tuple[str, ...] = ()
    """Files or folders whose presence in a repository shows that this harness is used there."""
    commit_mark: str = ""
    """A regular expression for its `Name <address>` as a commit's author or co-author."""


def _codex_folders(env: Environment) -> list[Path]:
    home = env.folder("CODEX_HOME", ".codex")
    return [home / "sessions", home / "archived_sessions"]


def _gptme_folders(env: Environment) -> Iterable[Path]:
    defaults = (env.data / "gptme/logs", env.home / "Library/Application Support/gptme/logs")
    return dict.fromkeys(env.folder("GPTME_LOGS_HOME", default) for default in defaults)


def _gptme_companions(path: str) -> list[str]:
    if not path.endswith(f"{os.sep}conversation.jsonl"):
        return []
    folder = os.path.dirname(path)
    names = ["compaction.jsonl"]
    if os.path.basename(folder).startswith("subagent-"):
        names.append("subagent-meta.json")
    return [os.path.join(folder, name) for name in names]


def _gemini_folders(env: Environment) -> list[Path]:
    home = env.folder("GEMINI_CLI_HOME", ".")
    sandboxed = home / ".cache"  # Where it writes under macOS's sandbox.
    return [each for root in (home, sandboxed) for each in sorted(root.glob(".gemini/tmp/*/chats"))]


def _opencode_stores(env: Environment) -> list[Path]:
    folder, name = env.data / "opencode", env.variables.get("OPENCODE_DB") or "opencode.db"
    databases = list(dict.fromkeys([folder / name, *sorted(folder.glob("opencode-*.db"))]))
    if any(map(os.path.exists, databases)):  # An upgrade copied the older folders into a database.
        return databases
    older = [*folder.glob("storage/session"), *folder.glob("project/*/storage/session/info")]
    return databases + sorted(older)


def _opencode_companions(path: str) -> list[str]:
    """The folder of a session's messages, if `path` is a session file.

    The parts need no watching, because OpenCode rewrites a message once its parts are complete.
    """
    if not (path.endswith(".json") and os.path.basename(path).startswith("ses_")):
        return []
    messages, _ = opencode_folders(Path(path), Path(path).stem)
    return [str(messages)]


def opencode_folders(session_file: Path, session_id: str) -> tuple[Path, Path]:
    """The folder of a stored session's messages, and the folder that holds their parts."""
    folder = session_file.absolute().parent
    if folder.name == "info":  # OpenCode's oldest storage layout.
        return folder.parent / "message" / session_id, folder.parent / "part" / session_id
    storage = folder.parent.parent
    return storage / "message" / session_id, storage / "part"


def _pi_folders(env: Environment) -> list[Path]:
    home = env.folder("PI_CODING_AGENT_DIR", ".pi/agent")
    return [env.folder("PI_CODING_AGENT_SESSION_DIR", home / "sessions")]


def _openclaw_stores(env: Environment) -> list[Path]:
    agents = env.folder("OPENCLAW_STATE_DIR", ".openclaw") / "agents"
    patterns = ("*/sessions", "*/agent/openclaw-agent.sqlite")
    return [each for pattern in patterns for each in sorted(agents.glob(pattern))]


_READERS = "trimtab.inputs.transcripts.readers"

COMMON_TOOLS: Mapping[ToolKind, str] = {
    "shell": "bash powershell shell",
    "edit": "apply_patch edit edit_file patch write",
    "control": "exit_plan_mode todoread todowrite",
    "poll": "sleep",
}

HARNESSES = [
    Harness(
        "claude-code",
        readers=(f"{_READERS}.claude_code:ClaudeCodeReader",),
        folders=lambda env: [env.folder("CLAUDE_CONFIG_DIR", ".claude") / "projects"],
        sidecars=("sessions-index.json", "*.meta.json", "tool-results/*"),
        tools={
            "edit": "multiedit notebookedit",
            "control": "enterplanmode exitplanmode structuredoutput subagenthandback taskcreate "
            "taskget tasklist taskupdate toolsearch",
            "poll": "agentoutputtool bashoutput monitor schedulewakeup taskoutput",
        },
        scratch_folders=(".claude/plans", ".claude/projects", ".claude/todos"),
        workspace_files=("CLAUDE.md", ".claude"),
        commit_mark=r"<noreply@anthropic\.com>|[<+]claude\[bot\]@",
    ),
    Harness(
        "codex",
        readers=(f"{_READERS}.codex:CodexReader", f"{_READERS}.codex_exec:CodexExecReader"),
        folders=_codex_folders,
        tools={
            "shell": "container.exec exec exec_command local_shell shell_command",
            "control": "update_goal update_plan",
            "poll": "wait wait_agent",
            "typing": "write_stdin",
            "script": "exec",
        },
        workspace_files=(".codex",),
        commit_mark=r"<(?:noreply|codex)@openai\.com>|chatgpt-codex-connector\[bot\]",
    ),
    Harness(
        "gptme",
        readers=(f"{_READERS}.gptme:GptmeReader",),
        folders=_gptme_folders,
        sidecars=(
            "compaction.jsonl", "session-records.jsonl", "subagent-meta.json", "branches/*",
            "views/*",
        ),
        companions=_gptme_companions,
        tools={
            "shell": "gh",
            "edit": "append hashline_edit morph patch_many save",
            "control": "complete progress todo",
        },
        workspace_files=("gptme.toml",),
    ),
    Harness(
        "copilot-cli",
        readers=(f"{_READERS}.copilot_cli:CopilotReader",),
        folders=lambda env: [env.folder("COPILOT_HOME", ".copilot") / "session-state"],
        tools={
            "edit": "create insert str_replace str_replace_editor",
            "control": "report_intent task_complete update_todo",
            "poll": "read_agent read_bash read_powershell",
            "typing": "write_bash write_powershell",
        },
        scratch_folders=(".copilot/session-state",),
        commit_mark=r"<223556219\+copilot@",
    ),
    Harness(
        "gemini-cli",
        readers=(
            f"{_READERS}.gemini_cli:GeminiReader", f"{_READERS}.gemini_stream:GeminiStreamReader"
        ),
        folders=_gemini_folders,
        sidecars=("logs.json", "checkpoint-*.json", "tool-outputs/*"),
        tools={
            "shell": "run_shell_command",
            "edit": "replace write_file",
            "control": "update_topic write_todos",
            "poll": "read_background_output",
        },
        scratch_folders=(".gemini/tmp",),
        workspace_files=("GEMINI.md", ".gemini"),
    ),
    Harness(
        "opencode",
        readers=(f"{_READERS}.opencode:OpenCodeReader",),
        folders=_opencode_stores,
        sidecars=("msg_*.json", "prt_*.json"),
        companions=_opencode_companions,
        tools={"script": "execute"},
        workspace_files=(".opencode",),
        commit_mark=r"<noreply@opencode\.ai>",
    ),
    Harness(
        "pi",
        readers=(f"{_READERS}.pi:PiReader",),
        folders=_pi_folders,
        tools={"script": "codemode"},
    ),
    Harness(
        "openclaw",
        readers=(),  # It writes Pi's format.
        folders=_openclaw_stores,
        sidecars=("sessions.json", "*.trajectory.jsonl"),
        tools={"shell": "exec", "poll": "process"},
        workspace_files=("SOUL.md", ".openclaw"),
    ),
    Harness(
        "harbor-atif",
        readers=(f"{_READERS}.atif:AtifReader",),
        # The tools of agents that Trimtab reads only in this format, such as OpenHands.
        tools={
            "shell": "bash_command execute_bash terminal",
            "edit": "file_editor str_replace_based_edit_tool",
            "control": "finish mark_task_complete think",
        },
    ),
]  # fmt: skip
"""The order matters: a file is read by the first reader that recognises a record in it."""


def tool_names(kind: ToolKind) -> frozenset[str]:
    """Every harness's tool names of this kind, since a converted log keeps its original names."""
    tables = (COMMON_TOOLS, *(harness.tools for harness in HARNESSES))
    return frozenset(name for tools in tables for name in tools.get(kind, "").split())


AGENT_FILES = frozenset({"AGENTS.md", ".agents", ".cursor", ".cursorrules"}).union(
    *(harness.workspace_files for harness in HARNESSES)
)
"""At the top of a workspace, any of these shows that an agent works there."""
