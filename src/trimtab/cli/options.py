"""Options that every command takes."""

import functools
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from trimtab.runs.cloned_state import open_state
from trimtab.state import StateDir


def common_options(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command `workspace: Path`, `state: StateDir` and `as_json: bool`."""

    @place_options
    @functools.wraps(function)
    def opening_state(state: StateDir, **options: Any) -> None:
        open_state(state)
        function(state=state, **options)

    return opening_state


def place_options(function: Callable[..., None]) -> Callable[..., None]:
    """Like `common_options`, for a command that calls `open_state` itself."""

    @click.option(
        "-w",
        "--workspace",
        type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
        default=".",
        envvar="TRIMTAB_WORKSPACE",
        help="The agent's workspace.  [default: here]",
    )
    @click.option(
        "--state-dir",
        type=click.Path(file_okay=False, path_type=Path),
        envvar="TRIMTAB_STATE_DIR",
        help="Where Trimtab keeps its files.  [default: WORKSPACE/.trimtab]",
    )
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
    @functools.wraps(function)
    def with_state(workspace: Path, state_dir: Path | None, **options: Any) -> None:
        function(workspace=workspace, state=StateDir.of(workspace, state_dir), **options)

    return with_state


def trimtab_command(workspace: Path, state: StateDir, *words: str) -> list[str]:
    """The command line that runs this installation of Trimtab in a subprocess.

    `-P` stops Python from importing modules from the working folder.
    """
    place = ["-w", str(workspace), "--state-dir", str(state.root)]
    return [sys.executable, "-P", "-m", "trimtab", *words, *place]


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2, default=_as_text))


def _as_text(value: object) -> str:
    to_iso = getattr(value, "isoformat", None)
    return str(to_iso()).replace("+00:00", "Z") if to_iso else str(value)
