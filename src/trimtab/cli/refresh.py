"""`trimtab refresh`: the background process that a session's end hook starts to run Trimtab."""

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
    """Run once and print any error, so that requests made during a failed run are still served."""
    try:
        refresh(request)
    except TrimtabError as error:
        click.echo(redact(f"Error: {error}"), err=True)
    except Exception:
        click.echo(redact(traceback.format_exc()), err=True)
    gc.unfreeze()  # Each run calls `gc.freeze`, which would keep its garbage for ever.
    gc.collect()
