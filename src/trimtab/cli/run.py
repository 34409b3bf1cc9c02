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
@click.option("--as-of", metavar="TIME", help="Set the clock, and hide later sessions.")
@click.option("--force", is_flag=True, help="Read and grade everything again.")
@common_options
def command(workspace: Path, state: StateDir, as_json: bool, force: bool, **options: Any) -> None:
    """Read what is new, grade it, and publish the recommendation."""
    ran = refresh(build_request(workspace, state, **options)._replace(force=force))
    finish(state, ran, as_json)
