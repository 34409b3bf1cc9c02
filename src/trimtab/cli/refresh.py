"""`trimtab refresh`: the process that an end hook leaves behind, or that `up` keeps warm."""

import gc
import json
import os
import traceback
from functools import partial
from pathlib import Path

import click

from trimtab.cli.launcher import launcher
from trimtab.cli.options import common_options
from trimtab.cli.running import refresh
from trimtab.core.errors import TrimtabError
from trimtab.core.redaction import redact
from trimtab.last_run import Request
from trimtab.pipeline.refresher import answer_requests, await_requests
from trimtab.pipeline.requests import standing_request
from trimtab.state import StateDir


@click.command("refresh", hidden=True)
@common_options
@click.option("--warm-for", type=int, metavar="PID", help="Stay for as long as this parent does.")
@click.option("--inputs", type=json.loads, default="{}", help="What the parent watches.")
def command(
    workspace: Path, state: StateDir, as_json: bool, warm_for: int | None, inputs: dict[str, object]
) -> None:
    """Run whenever an end hook or the sensor has asked."""
    if not warm_for:
        answer_requests(state, lambda: _attempt(standing_request(workspace, state)))
        return
    request = Request(workspace, state, inputs)
    await_requests(
        state,
        prepare=lambda: launcher().warm_up(request),
        refresh=partial(_attempt, request),
        stays=lambda: os.getppid() == warm_for,
    )


def _attempt(request: Request) -> None:
    """A run that fails must not cost the requests that came during it."""
    try:
        refresh(request)
    except TrimtabError as error:
        click.echo(redact(f"Error: {error}"), err=True)
    except Exception:
        click.echo(redact(traceback.format_exc()), err=True)
    gc.unfreeze()  # A run freezes all that it finds, the last run's garbage too.
    gc.collect()
