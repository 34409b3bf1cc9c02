"""`trimtab heartbeat`."""

from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.summary import owners_tasks
from trimtab.cli.terminal import print_table, say
from trimtab.core.errors import TrimtabError
from trimtab.state import StateDir, read_document
from trimtab.steering.selector.current_advice import Document, short_time
from trimtab.steering.selector.wording import (
    blocker_text,
    category_state,
    has_a_verdict,
    present_state,
)

_COLUMNS = {"n": "sessions", "mean": "average", "w7": "newest few", "idle": "idle"}
_MORE_COLUMNS = {"low": "low grades", "no_output": "no output", "total_drag": "shortfall"}
_NOTE = (
    "A category is a kind of work. An idle session found nothing to do, and is left out of its "
    "category's count and average."
)
_MORE_NOTE = (
    "The shortfall adds up how far each grade is under the mark for useful, so below zero is good."
)


@click.command("heartbeat")
@click.option("-v", "--verbose", is_flag=True, help="Show more figures for each category.")
@common_options
def command(workspace: Path, state: StateDir, as_json: bool, verbose: bool) -> None:
    """Show whether the agents are doing useful work now, overall and for each kind of work.

    The heartbeat is the average grade of the last 20 sessions. Under 0.55 it is called drift.
    """
    published = read_document(state.recommendation)
    if published is None:
        raise TrimtabError(f"Nothing is published in {state.root} yet. Run `trimtab run`.")
    heartbeat = published["heartbeat"]
    hold = (read_document(state.status) or {}).get("hold")
    blockers = published.get("blockers", [])
    if as_json:
        steering = {key: published[key] for key in ("as_of", "categories", "avoid", "prefer")}
        news = {"friction": published["friction"], "blockers": blockers, "hold": hold}
        return print_json({**heartbeat, **steering, **news})
    say(present_state(published), "red" if heartbeat.get("incomplete") else "bold")
    if hold:
        say(f"The check `{hold['check']}` failed, so these are the last good figures.", "red")
    as_of = f"As of {short_time(published['as_of'])}"
    if has_a_verdict(heartbeat):
        say(f"{as_of}, {heartbeat['low']} of those {heartbeat['n']} sessions are under that mark.")
    for warning in published["friction"].get("warnings", []):
        say(f"{warning}.", "yellow")
    for blocker in blockers:
        say(f"Blocked: {blocker_text(blocker)} {blocker['action']}", "yellow")
    for task in owners_tasks(published):
        say(f"For you: {task}", "yellow")
    return _print_categories(published, verbose) if published["categories"] else None


def _print_categories(published: Document, verbose: bool) -> None:
    columns = _COLUMNS | _MORE_COLUMNS if verbose else _COLUMNS
    advice = {name: word for word in ("avoid", "prefer") for name in published[word]}
    rows = (
        [name, *map(figures.get, columns), category_state(name, published), advice.get(name, "")]
        for name, figures in published["categories"].items()
    )
    say()
    print_table(["category", *columns.values(), "state", "advice"], rows)
    say(f"{_NOTE} {_MORE_NOTE}" if verbose else _NOTE, "dim")
