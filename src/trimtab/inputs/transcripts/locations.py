"""Where harnesses keep transcripts. A run with nothing to do imports this, so it stays light."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_SUFFIXES = (".jsonl", ".json", ".ndjson", ".zst", ".gz", ".log", ".txt", *_DATABASE_SUFFIXES)
# OpenClaw renames a transcript when its session is reset or deleted.
_RETIRED = (".jsonl.reset.", ".jsonl.deleted.")

_SIDECAR_NAMES = frozenset(
    {"compaction.jsonl", "logs.json", "session-records.jsonl", "sessions-index.json",
     "sessions.json", "subagent-meta.json"}
)  # fmt: skip
_SIDECAR_STARTS = ("checkpoint-", "msg_", "prt_")
_SIDECAR_ENDS = (".meta.json", ".trajectory.jsonl", ".tar.gz")
_SIDECAR_FOLDERS = frozenset({"branches", "tool-outputs", "tool-results", "views"})


def _home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or environ.get("USERPROFILE") or Path.home())


def _moved(environ: Mapping[str, str], variable: str, default: Path) -> Path:
    value = environ.get(variable, "")
    if value == "~" or value.startswith("~/"):
        return _home(environ) / value[2:]
    return Path(value) if value else default


def records_store(environ: Mapping[str, str]) -> Path:
    """Where gptme-sessions keeps its records when it is given no workspace."""
    default = _home(environ) / ".local/share/gptme-sessions"
    return _moved(environ, "GPTME_SESSIONS_DIR", default) / "session-records.jsonl"


def harness_folders(environ: Mapping[str, str]) -> list[Path]:
    """Each harness's own folder or file, whether or not it exists."""
    home, moved = _home(environ), partial(_moved, environ)
    data = moved("XDG_DATA_HOME", home / ".local" / "share")
    codex = moved("CODEX_HOME", home / ".codex")
    pi = moved("PI_CODING_AGENT_DIR", home / ".pi" / "agent")
    agents = moved("OPENCLAW_STATE_DIR", home / ".openclaw") / "agents"
    gemini = moved("GEMINI_CLI_HOME", home)
    gptme_data = (data, home / "Library" / "Application Support")
    return [
        moved("CLAUDE_CONFIG_DIR", home / ".claude") / "projects",
        codex / "sessions",
        codex / "archived_sessions",
        *dict.fromkeys(moved("GPTME_LOGS_HOME", each / "gptme" / "logs") for each in gptme_data),
        moved("COPILOT_HOME", home / ".copilot") / "session-state",
        *sorted(gemini.glob(".gemini/tmp/*/chats")),
        *sorted(gemini.glob(".cache/.gemini/tmp/*/chats")),  # Under macOS's sandbox.
        *_opencode_stores(data / "opencode", environ.get("OPENCODE_DB") or "opencode.db"),
        moved("PI_CODING_AGENT_SESSION_DIR", pi / "sessions"),
        *sorted(agents.glob("*/sessions")),
        *sorted(agents.glob("*/agent/openclaw-agent.sqlite")),
    ]


def _opencode_stores(folder: Path, name: str) -> list[Path]:
    databases = list(dict.fromkeys([folder / name, *sorted(folder.glob("opencode-*.db"))]))
    if any(map(os.path.exists, databases)):  # An upgrade copied the older folders into it.
        return databases
    older = [*folder.glob("storage/session"), *folder.glob("project/*/storage/session/info")]
    return databases + sorted(older)


def is_candidate(path: str) -> bool:
    """Whether a file is worth opening. Its content decides what it is."""
    folder, _, name = path.lower().rpartition(os.sep)
    return (name.endswith(_SUFFIXES) or any(mark in name for mark in _RETIRED)) and not (
        name in _SIDECAR_NAMES
        or name.endswith(_SIDECAR_ENDS)
        or (name.startswith(_SIDECAR_STARTS) and name.endswith(".json"))
        or folder.rpartition(os.sep)[2] in _SIDECAR_FOLDERS
    )


def companions(path: str) -> tuple[str, ...]:
    """Files whose change means that this one must be read again. They need not exist."""
    if path.endswith(_DATABASE_SUFFIXES):
        return (f"{path}-wal",)
    if path.endswith(f"{os.sep}conversation.jsonl"):
        folder = path.removesuffix("conversation.jsonl")
        is_subagent = os.path.basename(folder[:-1]).startswith("subagent-")
        return (f"{folder}compaction.jsonl", *([f"{folder}subagent-meta.json"] * is_subagent))
    if path.endswith(".json") and (name := os.path.basename(path)).startswith("ses_"):
        # OpenCode rewrites a message's file once its parts are whole.
        return (str(opencode_folders(Path(path), name.removesuffix(".json"))[0]),)
    return ()


def opencode_folders(session_file: Path, session_id: str) -> tuple[Path, Path]:
    """Where a stored session's messages are, and the folders of their parts."""
    folder = session_file.absolute().parent
    if folder.name == "info":  # The first layout.
        return folder.parent / "message" / session_id, folder.parent / "part" / session_id
    storage = folder.parent.parent
    return storage / "message" / session_id, storage / "part"
