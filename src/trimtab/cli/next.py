"""`trimtab next`. Agents wait for it when they start, so it imports nothing slow."""

import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import click

from trimtab.cli.hooks.events import gptme_claimant, is_judges_run, session_on_stdin
from trimtab.cli.hooks.place import is_workspace, locate
from trimtab.cli.options import place_options, print_json
from trimtab.core.errors import TrimtabError
from trimtab.core.processes import calling_agent
from trimtab.core.times import parse_time
from trimtab.inputs.hooked_sessions import log_start
from trimtab.runs.cloned_state import open_state
from trimtab.state import StateDir
from trimtab.steering.selector.answer import no_advice, print_answer, read_answer
from trimtab.steering.selector.claims import release_claim


@click.command("next")
@place_options
@click.option(
    "--claim",
    metavar="ID",
    envvar="TRIMTAB_CLAIM",
    help="Reserve a pick for this session, so that others get different ones.",
)
@click.option("--release", metavar="ID", help="Give up this session's claim.")
@click.option("--should-run", is_flag=True, help="Exit 1 if nothing is worth running now.")
@click.option("--hook", is_flag=True, help="Run as a SessionStart hook: claim for its session.")
@click.option("--gptme", is_flag=True, help="Run as gptme's context_cmd: claim for its process.")
@click.option("--as-of", metavar="TIME", type=parse_time, help="Read as if it were this time.")
def command(
    workspace: Path,
    state: StateDir,
    as_json: bool,
    claim: str | None,
    release: str | None,
    should_run: bool,
    hook: bool,
    gptme: bool,
    as_of: datetime | None,
) -> None:
    """Show what the next session should do. Agents read this when they start."""
    now = as_of or datetime.now(UTC)
    workspace, state = locate(workspace, state)
    if release:
        _release(state, release, now, as_json)
        return
    if (hook or gptme) and is_judges_run():
        return
    try:
        open_state(state)
    except (TrimtabError, OSError) as error:
        current = no_advice(error)
    else:
        session = session_on_stdin() if hook else None
        if session and is_workspace(workspace, state):
            with suppress(OSError):  # Give the advice even if logging fails.
                log_start(state, session, workspace, now)
        agent = calling_agent() if hook or gptme else None
        claim = claim or (gptme_claimant(agent) if gptme else session and session.id)
        current = read_answer(state, now, claim, session, agent, gated=should_run)
    print_answer(current, now, hook=hook, as_json=as_json)
    if should_run and not current.should_run:
        sys.exit(1)


def _release(state: StateDir, claimant: str, now: datetime, as_json: bool) -> None:
    open_state(state)
    try:
        released = release_claim(state, claimant, now)
    except OSError as error:
        raise TrimtabError(f"The claim could not be released: {error}") from error
    if as_json:
        print_json({"released": released})
    else:
        click.echo("The claim is released." if released else "That session holds no claim.")
