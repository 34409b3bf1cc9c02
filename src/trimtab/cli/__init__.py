"""The `trimtab` command. Each subcommand is a module, imported only when it is called."""

import importlib
import io
import sys
from typing import Any

import click

from trimtab import __version__
from trimtab.cli.overview import ENTRIES, GROUPS
from trimtab.core.errors import TrimtabError
from trimtab.core.text import printable

COMMANDS = (*ENTRIES, "refresh")  # Only the end hook runs `refresh`, so the help leaves it out.


class LazyCommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        if entry := ENTRIES.get(cmd_name):
            command.epilog = f"Example: trimtab {entry.example}"
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, entries in GROUPS.items():
            with formatter.section(heading):
                for name, (summary, example) in entries.items():
                    formatter.write(f"  {name:<11}{summary:<36}trimtab {example}\n")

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
    """Find out whether your autonomous agents do useful work, and what they should do next.

    Start with `trimtab run` in a repository where an agent works. A session is one run of an
    agent. `trimtab COMMAND --help` says more about a command.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A title must not crash an ASCII terminal.
            stream.reconfigure(errors="replace")
