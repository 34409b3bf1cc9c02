"""`trimtab up`."""

import socket
from pathlib import Path
from typing import Any

import click

from trimtab.cli.launcher import launcher
from trimtab.cli.options import common_options, print_json
from trimtab.cli.running import input_options
from trimtab.core.errors import TrimtabError
from trimtab.runs.options import build_request
from trimtab.state import StateDir

FIRST_PORT = 3000


@click.command("up")
@input_options
@click.option(
    "-p", "--port", type=click.IntRange(1, 65535), help="[default: the first free from 3000]"
)
@common_options
def command(
    workspace: Path, state: StateDir, as_json: bool, port: int | None, **options: Any
) -> None:
    """Run again whenever the inputs change, and serve Dagster's web UI for the pipeline."""
    from trimtab.inputs.permissions import trusted_settings

    request = build_request(workspace, state, **options)
    trusted_settings(request)
    candidates = [port] if port else range(FIRST_PORT, FIRST_PORT + 100)
    free = next(filter(_is_free, candidates), None)
    if free is None:
        raise TrimtabError(f"Port {port or FIRST_PORT} is in use. Choose another with --port.")

    url = f"http://127.0.0.1:{free}"
    if as_json:
        print_json({"url": url, "workspace": workspace, "state_dir": state.root})
    else:
        click.echo(f"Watching {workspace}\nThe Dagster UI is starting at {url} (Ctrl-C stops it)")
    launcher().serve(request, free)


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True
