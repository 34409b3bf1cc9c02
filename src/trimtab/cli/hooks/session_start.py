"""Claude Code and Codex, whose `SessionStart` hooks are declared in the same JSON."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from trimtab.cli.hooks.editing import HookError, Installed, read_config, save

_OURS = re.compile(r"trimtab(?:\.exe)?['\"]? next\b")
_INDENT = re.compile(r"\n([ \t]+)\"")
_TIMEOUT_SECONDS = 10


def install_claude_code(workspace: Path, next_command: str) -> Installed:
    path = workspace / ".claude" / "settings.json"
    return Installed(path, _add_hook(path, next_command, '"${CLAUDE_PROJECT_DIR:-.}"'))


def install_codex(workspace: Path, next_command: str) -> Installed:
    path = workspace / ".codex" / "hooks.json"
    # Codex runs a hook wherever the session starts, which may be below the workspace.
    root = '"$(git rev-parse --show-toplevel 2>/dev/null || pwd)"'
    where = root if (workspace / ".git").exists() else shlex.quote(str(workspace))
    changed = _add_hook(path, next_command, where)
    return Installed(path, changed, "Codex runs it once you trust it, under /hooks.")


def _add_hook(path: Path, next_command: str, workspace_word: str) -> bool:
    text = read_config(path)
    try:
        document = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise HookError(path, f"not valid JSON ({error})") from error
    groups = _session_start_groups(document, path)
    if any(_OURS.search(command) for command in _commands(groups)):
        return False
    # `|| true`: a session must start even after Trimtab is uninstalled.
    command = f"{next_command} --hook -w {workspace_word} || true"
    handler = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}
    groups.append({"matcher": "startup|resume|clear|compact", "hooks": [handler]})
    indent = found[1] if (found := _INDENT.search(text)) else "  "
    written = json.dumps(document, indent=indent, ensure_ascii=False)
    save(path, written.encode(errors="backslashreplace").decode() + "\n")
    return True


def _session_start_groups(document: Any, path: Path) -> list[Any]:
    hooks = document.setdefault("hooks", {}) if isinstance(document, dict) else None
    groups = hooks.setdefault("SessionStart", []) if isinstance(hooks, dict) else None
    if not isinstance(groups, list):
        raise HookError(path, "expected an object in which `hooks.SessionStart` is a list")
    return groups


def _commands(groups: list[Any]) -> list[str]:
    lists = (group.get("hooks") for group in groups if isinstance(group, dict))
    handlers = (h for handlers in lists if isinstance(handlers, list) for h in handlers)
    return [str(handler.get("command")) for handler in handlers if isinstance(handler, dict)]
