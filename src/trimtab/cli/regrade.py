"""`trimtab regrade`."""

from pathlib import Path
from typing import Any

import click

from trimtab.acceptance import accept_grader_change, awaits_acceptance
from trimtab.cli.options import common_options, print_json
from trimtab.cli.running import refresh
from trimtab.cli.summary import print_summary, run_document
from trimtab.cli.terminal import print_table, say
from trimtab.runs.options import last_request
from trimtab.state import StateDir, last_status


@click.command("regrade")
@click.option("--accept", is_flag=True, help="Take the new grades, and publish.")
@common_options
def command(workspace: Path, state: StateDir, as_json: bool, accept: bool) -> None:
    """Show how your change to the grading settings or code moves past grades."""
    request = last_request(workspace, state)
    refresh(request)
    status = last_status(state)
    shifts, is_awaited = status["regrade"], awaits_acceptance(status)
    if accept and is_awaited:
        accept_grader_change(state, status)
        refresh(request)

    outcome = run_document(state, ran=True)
    if as_json:
        print_json({"slices": shifts, "accepted": accept and is_awaited, "hold": outcome["hold"]})
    else:
        _print_shifts(shifts, is_awaited)
        if is_awaited and not accept:
            accepting = request.command("regrade", "--accept")
            say(f"Held. Take these grades with `{accepting}`, or undo the change.")
        elif status["hold"]:
            print_summary(outcome, state)
    if outcome["hold"] and (accept or not is_awaited):
        raise SystemExit(1)


def _print_shifts(shifts: list[dict[str, Any]], has_changed: bool) -> None:
    if not shifts and has_changed:
        return say("The grader has changed, and no session is left by which to compare the two.")
    if not shifts:
        return say("The grader has not changed since its grades were last accepted.")
    columns = ("by", "name", "n", "before", "after", "shift")
    print_table(
        ["by", "group", "sessions", "average before", "average after", "change", ""],
        ([*(s[key] for key in columns), "needs accepting" * s["beyond_tolerance"]] for s in shifts),
    )
    return say()
