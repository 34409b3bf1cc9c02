"""`trimtab changes`."""

from itertools import groupby
from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import say
from trimtab.core.errors import TrimtabError
from trimtab.core.text import one_line
from trimtab.insights.change import published_changes
from trimtab.state import StateDir

SHOWN_IN_A_GROUP = 4
_STYLES = {"better": "bold green", "worse": "bold red", "unclear": "bold"}


@click.command("changes")
@common_options
def command(workspace: Path, state: StateDir, as_json: bool) -> None:
    """Show what followed each change to the agent's instructions or model."""
    if state.recommendation.exists() and not state.changes.exists():
        say("The last run did not look for changes. The next `trimtab run` will.", stderr=True)
        return print_json([]) if as_json else None
    if not state.changes.exists():
        raise TrimtabError(f"No run has looked for changes in {state.root} yet. Run `trimtab run`.")
    changes = published_changes(state)
    if as_json:
        return print_json([change.model_dump(mode="json") for change in changes])
    if not changes:
        return say(
            "No change of instructions or model was found. `changes.instructions` adds files."
        )
    for _, members in groupby(changes, lambda change: change.group):
        group = list(members)[:SHOWN_IN_A_GROUP]
        say(f"{group[0].verdict.capitalize()}. {group[0].observation}", _STYLES[group[0].verdict])
        for change in group:
            commit = f"  {change.commit[:7]}" if change.commit else ""
            say(f"  {change.time:%Y-%m-%d %H:%M}{commit}  {one_line(change.title, 100)}")
        if more := group[0].group_size - len(group):
            say(f"  and {more:,} more")
        say()
    return say("These are observations: something else may have changed at the same time.", "dim")
