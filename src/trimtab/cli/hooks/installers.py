"""The harnesses that can be hooked. To add one, write its installer and list it here."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from trimtab.cli.hooks.editing import Installed
from trimtab.cli.hooks.gptme import install_gptme
from trimtab.cli.hooks.session_start import install_claude_code, install_codex


class Installer(NamedTuple):
    install: Callable[[Path, str], Installed]
    """Takes the workspace and the shell words of `trimtab next`."""
    signs: tuple[str, ...]
    """Files that show a workspace to use this harness."""


INSTALLERS = {
    "claude-code": Installer(install_claude_code, (".claude", "CLAUDE.md")),
    "codex": Installer(install_codex, (".codex", "AGENTS.md")),
    "gptme": Installer(install_gptme, ("gptme.toml",)),
}


def harnesses_in_use(workspace: Path) -> list[str]:
    return [
        name
        for name, installer in INSTALLERS.items()
        if any((workspace / sign).exists() for sign in installer.signs)
    ]
