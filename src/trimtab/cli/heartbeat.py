"""`trimtab heartbeat`."""

from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.summary import heartbeat_text, owners_tasks
from trimtab.cli.terminal import print_table, say
from trimtab.core.errors import TrimtabError
from trimtab.report.present import present_state
from trimtab.report.published import Published
from trimtab.state import StateDir, read_document
from trimtab.steering.selector.briefing import blocker_text, lane_state_text
from trimtab.steering.selector.current_advice import short_time

_COLUMNS = {
    "n": "n", "mean": "mean", "w7": "latest few", "low": "low", "no_output": "no output",
    "idle": "idle", "total_drag": "total drag",
}  # fmt: skip


@click.command("heartbeat")
@common_options
def command(workspace: Path, state: StateDir, as_json: bool) -> None:
    """Show the fleet's mean grade, and the lanes behind it."""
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
    in_words = present_state(Published.read(state).advice)
    say(in_words, "red" if heartbeat.get("incomplete") else "bold")
    if hold:
        say(f"Held by {hold['check']}: these are the last good figures.", "red")
    say(heartbeat_text(heartbeat))
    as_of = short_time(published["as_of"])
    say(f"{heartbeat['low']} low, {heartbeat['high']} high, as of {as_of}")
    for warning in published["friction"].get("warnings", []):
        say(warning, "yellow")
    for blocker in blockers:
        say(f"Blocked: {blocker_text(blocker)} {blocker['action']}", "yellow")
    for task in owners_tasks(published):
        say(f"For you: {task}", "yellow")
    say("")
    advice = dict.fromkeys(published["avoid"], "avoid") | dict.fromkeys(
        published["prefer"], "prefer"
    )
    return print_table(
        ["category", *_COLUMNS.values(), "state", "advice"],
        (
            [
                name,
                *map(lane.get, _COLUMNS),
                lane_state_text(name, published),
                advice.get(name, ""),
            ]
            for name, lane in published["categories"].items()
        ),
    )
