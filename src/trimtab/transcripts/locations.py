"""Where harnesses keep transcripts. A run with nothing to do imports this, so it stays light."""

import os
from collections.abc import Mapping
from pathlib import Path

_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_SUFFIXES = (".jsonl", ".json", ".ndjson", ".zst", ".gz", ".log", ".txt", *_DATABASE_SUFFIXES)
# OpenClaw renames a transcript when its session is reset or deleted.
_RETIRED = (".jsonl.reset.", ".jsonl.deleted.")

_SIDECAR_NAMES = frozenset(
    {"compaction.jsonl", "logs.json", "session-records.jsonl", "sessions-index.json"}
)
_SIDECAR_STARTS = ("checkpoint-", "msg_", "prt_")
_SIDECAR_ENDS = (".meta.json", ".trajectory.jsonl", ".tar.gz")
_SIDECAR_FOLDERS = frozenset({"branches", "tool-outputs", "tool-results", "views"})


def harness_folders(environ: Mapping[str, str]) -> list[Path]:
    """Each harness's own folder or file, whether or not it exists."""
    home = Path(environ.get("HOME") or environ.get("USERPROFILE") or Path.home())

    def moved(variable: str, default: Path) -> Path:
        value = environ.get(variable, "")
        if value == "~" or value.startswith("~/"):
            return home / value[2:]
        return Path(value) if value else default

    data = moved("XDG_DATA_HOME", home / ".local" / "share")
    codex = moved("CODEX_HOME", home / ".codex")
    return [
        moved("CLAUDE_CONFIG_DIR", home / ".claude") / "projects",
        codex / "sessions",
        codex / "archived_sessions",
        moved("GPTME_LOGS_HOME", data / "gptme" / "logs"),
        moved("COPILOT_HOME", home / ".copilot") / "session-state",
        *sorted((moved("GEMINI_CLI_HOME", home) / ".gemini" / "tmp").glob("*/chats")),
        data / "opencode" / "opencode.db",
        moved("PI_CODING_AGENT_DIR", home / ".pi" / "agent") / "sessions",
        *sorted((moved("OPENCLAW_STATE_DIR", home / ".openclaw") / "agents").glob("*/sessions")),
    ]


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
        return (path.removesuffix("conversation.jsonl") + "compaction.jsonl",)
    return ()
