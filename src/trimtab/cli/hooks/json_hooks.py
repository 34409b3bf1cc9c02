"""Installs and removes hooks for Claude Code, Codex and Gemini CLI, which share a JSON format."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trimtab.cli.hooks.editing import (
    Edited,
    HookError,
    Invocation,
    calls_trimtab,
    is_generated,
    read_config,
    read_json,
    write_json,
)

_START_SECONDS = 10
_END_SECONDS = 3  # Codex warns about a longer timeout.


@dataclass(frozen=True)
class JsonHooks:
    file: str
    project_word: str | None
    """A shell expression for the project's folder. None if a hook may start in a sub-folder."""
    start_group: dict[str, str] = field(default_factory=dict)
    timeout_unit: int = 1
    """The number of the harness's timeout units in a second, such as 1000 for milliseconds."""
    next_step: str = ""

    def install(self, workspace: Path, trimtab: Invocation) -> Edited:
        path, where = workspace / self.file, self.project_word or _root_word(workspace)
        text, document = read_json(path)
        starts, ends = (_groups(document, event, path) for event in ("SessionStart", "SessionEnd"))
        trimtab = trimtab.keeping_state_of(handler["command"] for handler in _ours(starts))
        self._set(
            starts, self.start_group, trimtab.hook("next", f"--hook -w {where}"), _START_SECONDS
        )
        self._set(ends, {}, trimtab.hook("end", f"-w {where}"), _END_SECONDS)
        return Edited(path, write_json(path, text, document), self.next_step)

    def remove(self, workspace: Path) -> Edited:
        path = workspace / self.file
        if not self.is_installed(workspace):
            return Edited(path, changed=False)
        text, document = read_json(path)
        for event in ("SessionStart", "SessionEnd"):
            groups = _groups(document, event, path)
            for group in [group for group in groups if any(_ours([group]))]:
                ours = list(_ours([group]))
                group["hooks"] = [handler for handler in group["hooks"] if handler not in ours]
                if not group["hooks"]:
                    groups.remove(group)
            if not groups:
                del document["hooks"][event]
        if not document["hooks"]:
            del document["hooks"]
        if not document and not path.is_symlink():  # The file held nothing but these hooks.
            path.unlink()
            with suppress(OSError):  # The folder goes too, unless it holds something else.
                path.parent.rmdir()
            return Edited(path, changed=True)
        return Edited(path, write_json(path, text, document))

    def is_installed(self, workspace: Path) -> bool:
        return calls_trimtab(read_config(workspace / self.file))

    def _set(self, groups: list[Any], group: dict[str, str], command: str, seconds: int) -> None:
        """Add Trimtab's hook to `groups`, or update its command unless the user has edited it."""
        if not (handlers := list(_ours(groups))):
            timeout = seconds * self.timeout_unit
            groups.append(
                group | {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
            )
        for handler in handlers:
            if is_generated(handler["command"]):
                handler["command"] = command


def _root_word(workspace: Path) -> str:
    root = '"$(git rev-parse --show-toplevel 2>/dev/null || pwd)"'
    return root if (workspace / ".git").exists() else shlex.quote(str(workspace))


def _groups(document: Any, event: str, path: Path) -> list[Any]:
    hooks = document.setdefault("hooks", {}) if isinstance(document, dict) else None
    groups = hooks.setdefault(event, []) if isinstance(hooks, dict) else None
    if not isinstance(groups, list):
        raise HookError(path, f"expected an object in which `hooks.{event}` is a list")
    return groups


def _ours(groups: list[Any]) -> Iterator[dict[str, Any]]:
    for group in groups:
        match group:
            case {"hooks": list(handlers)}:
                for handler in handlers:
                    match handler:
                        case {"command": str(command)} if calls_trimtab(command):
                            yield handler
