"""`trimtab regrade`."""

from pathlib import Path
from typing import Any

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.running import refresh
from trimtab.cli.summary import print_summary, run_document
from trimtab.cli.terminal import print_table, say
from trimtab.core.errors import TrimtabError
from trimtab.last_run import Request
from trimtab.state import StateDir, append_log, read_document


@click.command("regrade")
@click.option("--accept", is_flag=True, help="Take the new grades, and publish.")
@common_options
def command(workspace: Path, state: StateDir, as_json: bool, accept: bool) -> None:
    """Show how a change to the grader moves past grades, with the last run's inputs."""
    if (status := read_document(state.status)) is None:
        raise TrimtabError(f"No run has used {state.root} yet. Run `trimtab run`.")
    options = status.get("request", {})
    request = Request(workspace, state, options.get("inputs", {}), options.get("as_of"))
    refresh(request)
    status = read_document(state.status) or {}
    shifts, hold = status["regrade"], status["hold"]
    awaits_acceptance = bool(hold) and hold["check"] == "regrade_shift"
    if accept and awaits_acceptance:
        append_log(
            state.acceptances,
            [{"accepts": "grader", "time": status["as_of"], **status["grader_change"]}],
        )
        refresh(request)

    outcome = run_document(state, ran=True)
    if as_json:
        print_json(
            {"slices": shifts, "accepted": accept and awaits_acceptance, "hold": outcome["hold"]}
        )
    else:
        _print_shifts(shifts)
        if awaits_acceptance and not accept:
            say("Held. Take these grades with `trimtab regrade --accept`, or undo the change.")
        elif hold:
            print_summary(outcome, state)
    if outcome["hold"] and (accept or not awaits_acceptance):
        raise SystemExit(1)


def _print_shifts(shifts: list[dict[str, Any]]) -> None:
    if not shifts:
        return say("The grader has not changed since its grades were last accepted.")
    columns = ("by", "name", "n", "before", "after", "shift")
    print_table(
        ["by", "slice", "sessions", "mean before", "mean after", "shift", ""],
        (
            [*(s[key] for key in columns), "beyond tolerance" * s["beyond_tolerance"]]
            for s in shifts
        ),
    )
    return say()
