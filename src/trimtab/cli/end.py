"""`trimtab end`. A harness gives this hook about a second, so a detached process does the work."""

import subprocess
from datetime import UTC, datetime
from pathlib import Path

import click

from trimtab.cli.hooks.events import gptme_claimant, gptme_session, is_judges_run, session_on_stdin
from trimtab.cli.hooks.place import is_workspace, locate
from trimtab.cli.options import place_options, print_json, trimtab_command
from trimtab.core.processes import calling_agent
from trimtab.inputs.hooked_sessions import log_end
from trimtab.runs.cloned_state import open_state
from trimtab.runs.locks import ask_for_refresh
from trimtab.state import StateDir
from trimtab.steering.selector.claims import release_claim

CLAIMS_WAIT_SECONDS = 0.3


@click.command("end")
@place_options
@click.option("--claim", metavar="ID", envvar="TRIMTAB_CLAIM", help="The claim to give up.")
@click.option("--gptme", is_flag=True, help="Run as gptme's hook, which sends no JSON.")
def command(
    workspace: Path, state: StateDir, as_json: bool, claim: str | None, gptme: bool
) -> None:
    """Record that a session has ended, and start a run in the background. Hooks call this."""
    workspace, state = locate(workspace, state)
    is_ours = not is_judges_run() and is_workspace(workspace, state)
    if is_ours:
        open_state(state)
        now = datetime.now(UTC)
        if session := gptme_session() if gptme else session_on_stdin():
            log_end(state, session, workspace, now)
        ask_for_refresh(state)
        _detach(workspace, state, "refresh")
        if claim := claim or (gptme_claimant(calling_agent()) if gptme else session and session.id):
            try:
                release_claim(state, claim, now, session, CLAIMS_WAIT_SECONDS)
            except TimeoutError:
                _detach(workspace, state, "next", f"--release={claim}")
    if as_json:
        print_json({"refreshing": is_ours})


def _detach(workspace: Path, state: StateDir, *words: str) -> None:
    """Start a Trimtab command in the background, outside the harness's process group.

    It inherits none of the harness's pipes, because the harness would wait for them to close.
    """
    with state.refresh_errors.open("ab") as errors:
        subprocess.Popen(
            trimtab_command(workspace, state, *words),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            cwd=state.root,
            start_new_session=True,
        )
