"""`trimtab refresh`: the process that an end hook leaves behind."""

import gc
import traceback
from pathlib import Path

import click

from trimtab.cli.options import common_options
from trimtab.cli.running import refresh
from trimtab.core.errors import TrimtabError
from trimtab.core.redaction import redact
from trimtab.request import Request
from trimtab.runs.locks import answer_requests
from trimtab.runs.options import standing_request
from trimtab.state import StateDir


@click.command("refresh", hidden=True)
@common_options
def command(workspace: Path, state: StateDir, as_json: bool) -> None:
    """Run for as long as end hooks have asked."""
    answer_requests(state, lambda: _attempt(standing_request(workspace, state)))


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
