"""The harnesses that can be hooked. To add one, write its installer and list it here."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from trimtab.cli.hooks import gptme
from trimtab.cli.hooks.editing import Edited, HookError, Invocation, refuse_link
from trimtab.cli.hooks.json_hooks import JsonHooks
from trimtab.core.errors import TrimtabError


class Installer(Protocol):
    def install(self, workspace: Path, trimtab: Invocation) -> Edited:
        """Adds the hooks that are missing, and brings the others up to date."""

    def remove(self, workspace: Path) -> Edited: ...

    def is_installed(self, workspace: Path) -> bool: ...


class HookTarget(NamedTuple):
    installer: Installer
    signs: tuple[str, ...]
    """Files or folders whose presence shows that a workspace uses this harness."""

    @property
    def files(self) -> tuple[str, ...]:
        """The files that this harness's installer may edit."""
        return (self.installer.file,) if isinstance(self.installer, JsonHooks) else gptme.FILES


# A forked session is left out: it has its parent's advice, and should not be given other work.
_STARTS = {"matcher": "startup|resume|clear|compact"}
_TRUST = (
    "Start Codex here and trust the project, then trust both hooks under /hooks: "
    "until then, it skips them silently."
)

HARNESSES = {
    "claude-code": HookTarget(
        JsonHooks(".claude/settings.json", '"${CLAUDE_PROJECT_DIR:-.}"', _STARTS),
        (".claude", "CLAUDE.md"),
    ),
    "codex": HookTarget(
        JsonHooks(".codex/hooks.json", None, _STARTS, next_step=_TRUST), (".codex", "AGENTS.md")
    ),
    # Gemini CLI's matchers are exact strings, and it runs hooks in the project's folder.
    "gemini-cli": HookTarget(
        JsonHooks(".gemini/settings.json", ".", timeout_unit=1000), (".gemini", "GEMINI.md")
    ),
    "gptme": HookTarget(gptme, ("gptme.toml",)),
}


def harnesses_in_use(workspace: Path) -> list[str]:
    return [
        name
        for name, harness in HARNESSES.items()
        if any((workspace / sign).exists() for sign in harness.signs)
    ]


def harnesses_hooked(workspace: Path) -> list[str]:
    hooked = []
    for name, harness in HARNESSES.items():
        with suppress(HookError):  # Reported only if that harness is asked for.
            for file in harness.files:
                refuse_link(workspace, file)
            if harness.installer.is_installed(workspace):
                hooked.append(name)
    return hooked


def edit_each(
    workspace: Path, names: Iterable[str], edit: Callable[[Installer], Edited]
) -> tuple[dict[str, Edited], list[str]]:
    """Apply `edit` for each harness, and return the edits and errors. An error stops no others."""
    edits, errors = {}, []
    for name in dict.fromkeys(names):
        try:
            for file in HARNESSES[name].files:
                refuse_link(workspace, file)
            edits[name] = edit(HARNESSES[name].installer)
        except TrimtabError as error:
            errors.append(str(error))
    return edits, errors
