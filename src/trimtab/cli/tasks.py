"""`trimtab tasks`."""

from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import print_table, say
from trimtab.core.text import one_line, plural
from trimtab.inputs.task_list import task_list
from trimtab.state import StateDir


@click.command("tasks")
@common_options
@click.option(
    "--all", "with_closed", is_flag=True, help="Show the closed ones too, as --json does."
)
def command(workspace: Path, state: StateDir, as_json: bool, with_closed: bool) -> None:
    """List the tasks, with why each is ready or not."""
    tasks, notes = task_list(workspace, state)
    if as_json:
        return print_json(tasks)
    if shown := [task for task in tasks if with_closed or not task["closed"]]:
        rows = (
            (it["id"], one_line(it["title"], 60), "yes" if it["ready"] else "no", it["reason"])
            for it in shown
        )
        print_table(["id", "title", "ready", "reason"], rows)
    ready = sum(task["ready"] for task in tasks)
    more = f" `--all` lists the {len(tasks) - len(shown):,} closed." * (len(shown) < len(tasks))
    return say(f"{ready:,} of {plural(len(tasks), 'task')} ready.{more}", "dim")
