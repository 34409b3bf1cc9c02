"""`trimtab run`."""

from pathlib import Path
from typing import Any

import click

from trimtab.cli.options import common_options
from trimtab.cli.running import input_options, refresh
from trimtab.cli.summary import finish
from trimtab.runs.options import build_request
from trimtab.state import StateDir


@click.command("run")
@input_options
@click.option(
    "--as-of", metavar="TIME", help="Run as if it were this time, ignoring later sessions."
)
@click.option("--force", is_flag=True, help="Read and grade everything again.")
@click.option("-v", "--verbose", is_flag=True, help="Say why each input was chosen.")
@common_options
def command(
    workspace: Path, state: StateDir, as_json: bool, force: bool, verbose: bool, **options: Any
) -> None:
    """Read and grade the new sessions, and publish advice for the next one.

    The other commands show what the last run found, so run this first.
    """
    ran = refresh(build_request(workspace, state, **options)._replace(force=force))
    finish(state, ran, as_json, verbose=verbose)
