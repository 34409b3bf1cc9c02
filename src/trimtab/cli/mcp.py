"""`trimtab mcp`."""

from pathlib import Path

import click

from trimtab.cli.hooks.place import locate
from trimtab.cli.options import place_options
from trimtab.state import StateDir


@click.command("mcp")
@place_options
def command(workspace: Path, state: StateDir, as_json: bool) -> None:
    """Let an agent ask Trimtab: serve read-only MCP tools on standard input and output.

    An agent program starts this itself, once `trimtab init --mcp claude-code` has registered it.
    """
    from trimtab.cli.mcp_server import build_server  # The SDK is slow to import.

    build_server(*locate(workspace, state)).run()
