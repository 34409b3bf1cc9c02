"""The `trimtab` command. Each subcommand is a module, imported only when it is called."""

import importlib
import io
import sys
from typing import Any

import click

from trimtab import __version__
from trimtab.core.errors import TrimtabError
from trimtab.core.text import printable

COMMANDS = (
    "demo", "init", "run", "up", "next", "end", "tasks", "heartbeat", "sessions", "explain",
    "stats", "health", "report", "classify", "label", "rate", "checks", "regrade", "worker",
    "refresh", "problems", "changes", "trust", "review", "dismiss", "digest", "search", "mcp",
)  # fmt: skip


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TrimtabError as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            ctx.exit(error.exit_code)
        except BrokenPipeError:
            raise  # Click ends quietly, as `| head` expects.
        except OSError as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="trimtab")
def main() -> None:
    """Grade agent sessions, check the grader, and steer the next session."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A title must not crash an ASCII terminal.
            stream.reconfigure(errors="replace")
