"""The part of `trimtab init` that is about hooks."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from trimtab.cli.hooks.editing import Edited, Invocation
from trimtab.cli.hooks.installers import HARNESSES, edit_each, harnesses_hooked, harnesses_in_use
from trimtab.cli.terminal import say
from trimtab.state import StateDir

HARNESS_CHOICE = click.Choice([*HARNESSES, "all"])


def install_hooks(
    workspace: Path, state: StateDir, asked: Sequence[str], quiet: bool
) -> dict[str, Any]:
    """Install hooks for the harnesses in `asked`.

    If it is empty, upgrade the installed hooks and, in a terminal, offer to install others.
    """
    names = _chosen(asked) or harnesses_hooked(workspace)
    if not asked and not quiet and sys.stdin.isatty() and sys.stdout.isatty():
        offered = [name for name in harnesses_in_use(workspace) if name not in names]
        names += [name for name in offered if click.confirm(f"Install the {name} hooks?")]
    trimtab = Invocation.of(None if state.root == StateDir.of(workspace).root else state.root)
    edits, errors = edit_each(
        workspace, names, lambda installer: installer.install(workspace, trimtab)
    )
    if not quiet:
        _tell(edits, "Wrote the {} hooks to {}.", "The {} hooks are already in {}.")
        if not names:
            say(f"To give each session its pick: trimtab init --hook {'|'.join(HARNESSES)}")
    return _document(edits, errors)


def remove_hooks(workspace: Path, asked: Sequence[str], quiet: bool) -> dict[str, Any]:
    edits, errors = edit_each(
        workspace, _chosen(asked), lambda installer: installer.remove(workspace)
    )
    if not quiet:
        _tell(edits, "Removed the {} hooks from {}.", "No {} hook was removed from {}.")
    return _document(edits, errors)


def _chosen(asked: Sequence[str]) -> list[str]:
    return list(HARNESSES if "all" in asked else asked)


def _tell(edits: dict[str, Edited], changed: str, unchanged: str) -> None:
    for name, edit in edits.items():
        if edit.changed:
            say(f"{changed.format(name, edit.path)} {edit.next_step}".rstrip())
        else:
            say(unchanged.format(name, edit.path))


def _document(edits: dict[str, Edited], errors: list[str]) -> dict[str, Any]:
    hooks = {name: {"path": edit.path, "changed": edit.changed} for name, edit in edits.items()}
    return {"hooks": hooks, "errors": errors}
