"""`trimtab dismiss`."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.running import refresh
from trimtab.cli.terminal import print_table, say
from trimtab.core.errors import UsageError
from trimtab.inputs.names import relative_to
from trimtab.inputs.task_list import task_list
from trimtab.insights.dismissals import Dismissal, read_dismissals, record_dismissals
from trimtab.insights.problem import published_problems
from trimtab.runs.options import repeated_request
from trimtab.state import StateDir


@click.command("dismiss")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--undo", is_flag=True, help="Bring these back.")
@click.option("--list", "as_list", is_flag=True, help="List what has been dismissed.")
@common_options
def command(
    ids: Sequence[str], undo: bool, as_list: bool, workspace: Path, state: StateDir, as_json: bool
) -> None:
    """Dismiss problems or tasks for good, by the ids that `problems` and `tasks` show."""
    if as_list == bool(ids) or (as_list and undo):
        raise click.UsageError("Give one or more IDs, with or without --undo, or give --list.")
    dismissed = read_dismissals(state)
    if as_list:
        return _list(dismissed, as_json)
    known = {it.id: it for it in [*([] if undo else _candidates(workspace, state)), *dismissed]}
    if unknown := [id for id in ids if id not in known]:
        lists = "`trimtab dismiss --list` shows" if undo else "`trimtab problems` and `tasks` show"
        kind = "dismissed problem or task" if undo else "problem or task"
        raise UsageError(f"No {kind} has the id {unknown[0]!r}. {lists} the ids.")
    changes = {"time": datetime.now(UTC), "is_undone": undo}
    chosen = [known[id].model_copy(update=changes) for id in dict.fromkeys(ids)]
    record_dismissals(state, chosen)
    refresh(repeated_request(workspace, state))
    if as_json:
        return print_json({"restored" if undo else "dismissed": _rows(chosen)})
    for each in chosen:
        say(f"{'Restored' if undo else 'Dismissed'} the {each.kind} {each.id}: {each.title}")
    return None


def _candidates(workspace: Path, state: StateDir) -> Iterator[Dismissal]:
    now = datetime.now(UTC)
    for task in task_list(workspace, state).tasks:
        file = relative_to(str(workspace), task["file"])
        yield Dismissal(id=task["id"], kind="task", title=task["title"], time=now, file=file)
    for problem in (*published_problems(state, stopped=True), *published_problems(state)):
        yield Dismissal(id=problem.id, kind="problem", title=problem.title, time=now)


def _list(dismissed: Sequence[Dismissal], as_json: bool) -> None:
    if as_json:
        print_json(_rows(dismissed))
    elif dismissed:
        rows = ((it.id, it.kind, it.title, f"{it.time:%Y-%m-%d}") for it in dismissed)
        print_table(["id", "kind", "title", "dismissed"], rows)
        say("`trimtab dismiss --undo ID` brings one back.", "dim")
    else:
        say("Nothing has been dismissed.")


def _rows(dismissals: Sequence[Dismissal]) -> list[dict[str, object]]:
    return [it.model_dump(include={"id", "kind", "title", "time"}) for it in dismissals]
