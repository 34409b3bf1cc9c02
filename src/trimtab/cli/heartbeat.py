"""`trimtab heartbeat`."""

from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.summary import heartbeat_text
from trimtab.cli.terminal import print_table, say
from trimtab.core.errors import TrimtabError
from trimtab.state import StateDir, read_document
from trimtab.steering.selector.current_advice import short_time


@click.command("heartbeat")
@common_options
def command(workspace: Path, state: StateDir, as_json: bool) -> None:
    """Show the fleet's mean grade, and the lanes behind it."""
    published = read_document(state.recommendation)
    if published is None:
        raise TrimtabError(f"Nothing is published in {state.root} yet. Run `trimtab run`.")
    heartbeat = published["heartbeat"]
    hold = (read_document(state.status) or {}).get("hold")
    if as_json:
        steering = {key: published[key] for key in ("as_of", "categories", "avoid", "prefer")}
        return print_json({**heartbeat, **steering, "hold": hold})
    if incomplete := heartbeat.get("incomplete"):
        say(incomplete, "red")
    if hold:
        say(f"Held by {hold['check']}: these are the last good figures.", "red")
    say(heartbeat_text(heartbeat), "bold")
    as_of = short_time(published["as_of"])
    say(f"{heartbeat['low']} low, {heartbeat['high']} high, as of {as_of}\n")
    advice = dict.fromkeys(published["avoid"], "avoid") | dict.fromkeys(
        published["prefer"], "prefer"
    )
    return print_table(
        ["category", "n", "mean", "latest few", "low", "idle", "total drag", "state", "advice"],
        (
            [
                name,
                *(lane[key] for key in ("n", "mean", "w7", "low", "idle", "total_drag")),
                lane["state"].replace("subcritical", "a little low")
                + (", recovering" if lane["recovering"] else ""),
                advice.get(name, ""),
            ]
            for name, lane in published["categories"].items()
        ),
    )
