"""`trimtab tasks`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import print_table, say
from trimtab.core.text import one_line, plural
from trimtab.inputs.names import relative_to
from trimtab.inputs.task_list import task_list
from trimtab.insights.problem import published_problems
from trimtab.state import StateDir

NOTES_SHOWN = 5


@click.command("tasks")
@common_options
@click.option(
    "--all", "with_closed", is_flag=True, help="Show the closed ones too, as --json does."
)
def command(workspace: Path, state: StateDir, as_json: bool, with_closed: bool) -> None:
    """List what waits on you, and then the agents' tasks, the best first."""
    tasks, notes = task_list(workspace, state)
    if as_json:
        return print_json(tasks)
    shown = [task for task in tasks if with_closed or not task["closed"]]
    if owners := [task for task in shown if task.get("needs") == "owner"]:
        say("Waiting on you", "bold")
        print_table(["id", "title", "where"], (_row(task, workspace) for task in owners))
        say("")
    if agents := [task for task in shown if task.get("needs") != "owner"]:
        rows = (
            (*_row(it, workspace), "yes" if it["ready"] else "no", it["reason"]) for it in agents
        )
        print_table(["id", "title", "where", "ready", "reason"], rows)
    say(_summary(tasks, len(owners), len(tasks) - len(shown)), "dim")
    if not any(task["ready"] for task in tasks):
        for problem in [it for it in published_problems(state) if it.needs == "agent"][:1]:
            say(f"With no task ready, an agent could fix this problem: {problem.title}")
    for note in notes if with_closed else notes[:NOTES_SHOWN]:
        say(note, "dim")
    if not with_closed and len(notes) > NOTES_SHOWN:
        say(f"`--all` names {plural(len(notes) - NOTES_SHOWN, 'more file')}.", "dim")
    return None


def _row(task: dict[str, Any], workspace: Path) -> tuple[str, str, str]:
    file, line = relative_to(str(workspace), task["file"]), task.get("line")
    where = f"{file}:{line}" if line else file or task["system"]
    by_model = " (found by a model)" * (task.get("found_by") == "model")
    return task["id"], one_line(task["title"], 100) + by_model, where


def _summary(tasks: Sequence[dict[str, Any]], for_owner: int, hidden: int) -> str:
    if not tasks:
        return "No open work was found. To name its file, use `trimtab run --tasks FILE`."
    ready = sum(task["ready"] for task in tasks)
    waiting = f", {for_owner:,} waiting on you" * (for_owner > 0)
    more = f" `--all` lists the {hidden:,} closed." * (hidden > 0)
    return f"{ready:,} of {plural(len(tasks) - hidden, 'task')} ready{waiting}.{more}"
