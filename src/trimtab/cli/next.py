"""`trimtab next`. It runs at every agent's start, so it imports nothing slow and never fails."""

import json
import math
import sys
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from trimtab.cli.options import common_options, print_json
from trimtab.errors import TrimtabError
from trimtab.selector.briefing import ALTERNATIVES, render
from trimtab.selector.claims import claim_pick, free_picks, held_claims, release_claim
from trimtab.selector.reading import Reading, read_published
from trimtab.state import StateDir, read_document
from trimtab.times import parse_time

_WRONG_SHAPE = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


@click.command("next")
@common_options
@click.option(
    "--claim",
    metavar="ID",
    envvar="TRIMTAB_CLAIM",
    help="Reserve a pick for this session, so that others get different ones.",
)
@click.option("--release", metavar="ID", help="Give up this session's claim.")
@click.option("--should-run", is_flag=True, help="Exit 1 if nothing is worth running now.")
@click.option("--hook", is_flag=True, help="Print as a SessionStart hook of Claude Code or Codex.")
@click.option("--as-of", metavar="TIME", type=parse_time, help="Read as if it were this time.")
def command(
    workspace: Path,
    state: StateDir,
    as_json: bool,
    claim: str | None,
    release: str | None,
    should_run: bool,
    hook: bool,
    as_of: datetime | None,
) -> None:
    """Print the short block that an agent reads at its start."""
    now = as_of or datetime.now(UTC)
    if release:
        _release(state, release, now, as_json)
        return
    try:
        reading = _read(state, now, claim, gated=should_run)
        text = render(reading)
    except (TrimtabError, *_WRONG_SHAPE) as error:
        damaged = f"{state.recommendation} is damaged; `trimtab run` replaces it."
        why = error if isinstance(error, TrimtabError) else damaged
        reading = Reading(problem=f"Trimtab has no advice: {why}")
        text = render(reading)

    if hook:
        output = {"hookEventName": "SessionStart", "additionalContext": text}
        click.echo(json.dumps({"hookSpecificOutput": output}))
    elif as_json:
        print_json(_as_document(reading, now) | {"text": text})
    else:
        click.echo(text.encode(sys.stdout.encoding or "utf-8", "replace"))
    if should_run and not reading.should_run:
        sys.exit(1)


def _read(state: StateDir, now: datetime, claimant: str | None, gated: bool) -> Reading:
    recommendation = read_document(state.recommendation)
    if recommendation is None and state.recommendation.exists():
        raise ValueError("not JSON")
    reading = read_published(recommendation, read_document(state.status), now)
    if not reading.picks:
        return reading
    if claimant and not (gated and reading.wait):  # A session that will not start needs no claim.
        minutes = reading.recommendation["claim_minutes"]
        try:
            held = claim_pick(state, claimant, reading.picks, minutes, now)
        except OSError as error:
            reading = replace(reading, problem=f"The pick could not be claimed: {error}")
        else:
            if held is None:
                return replace(reading, picks=[], all_claimed=True)
            claim = {"id": claimant, "until": held["until"]}
            return replace(reading, picks=[held["pick"]], claim=claim)
    free = free_picks(reading.picks, held_claims(state, now))
    return replace(reading, picks=free, all_claimed=not free)


def _release(state: StateDir, claimant: str, now: datetime, as_json: bool) -> None:
    try:
        released = release_claim(state, claimant, now)
    except OSError as error:
        raise TrimtabError(f"The claim could not be released: {error}") from error
    if as_json:
        print_json({"released": released})
    else:
        click.echo("The claim is released." if released else "That session holds no claim.")


def _as_document(reading: Reading, now: datetime) -> dict[str, Any]:
    published, wait = reading.recommendation, None
    if reading.wait:
        left = datetime.fromisoformat(reading.wait["until"]) - now
        wait = {**reading.wait, "seconds": math.ceil(left.total_seconds())}
    status = published["heartbeat"]["status"] if published else None
    return {
        "schema_version": 1,
        "as_of": published.get("as_of"),
        "valid_until": published.get("valid_until"),
        "should_run": reading.should_run,
        "wait": wait,
        "pick": reading.picks[0] if reading.picks else None,
        "alternatives": reading.picks[1 : 1 + ALTERNATIVES],
        "claim": reading.claim,
        "status": "stale" if reading.stale else status,
        "stale": reading.stale,
        "hold": reading.hold,
        "avoid": reading.avoid,
        "prefer": reading.prefer,
        "diversity": None if reading.stale else published.get("diversity"),
        "problem": reading.problem,
    }
