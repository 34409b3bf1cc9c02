"""`trimtab report`."""

import os
import sys
import webbrowser
from datetime import UTC, datetime
from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import say
from trimtab.core.errors import TrimtabError, UsageError
from trimtab.report.render import write_report
from trimtab.settings import Settings, load_settings
from trimtab.state import StateDir


@click.command("report")
@common_options
@click.option("--no-open", is_flag=True, help="Print the path, and open no browser.")
def command(workspace: Path, state: StateDir, as_json: bool, no_open: bool) -> None:
    """Open the report of the last run in a browser."""
    if not any(path.exists() for path in (state.status, state.recommendation, state.snapshot)):
        raise TrimtabError(f"No run has published in {state.root} yet. Run `trimtab run`.")
    try:
        path = write_report(state, _settings_or_defaults(workspace), datetime.now(UTC))
    except OSError as error:
        raise TrimtabError(f"{state.report} cannot be written: {error.strerror}") from error
    if as_json:
        print_json({"path": path})
        return
    say(str(path))
    if not no_open and _has_display():
        webbrowser.open(path.as_uri())


def _settings_or_defaults(workspace: Path) -> Settings:
    """The settings, or the defaults if they are invalid, so the report can still show the error."""
    try:
        return load_settings(workspace)
    except UsageError as error:
        say(str(error), "yellow", stderr=True)
        return Settings.model_construct()


def _has_display() -> bool:
    """Whether there is a graphical display. Without one, `webbrowser` starts a text browser."""
    desktop = sys.platform in ("darwin", "win32") and "SSH_CONNECTION" not in os.environ
    return desktop or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
