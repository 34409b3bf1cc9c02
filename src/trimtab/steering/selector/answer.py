"""What `trimtab next` prints. It runs at each agent's start, so it is quick and never fails."""

import json
import math
import sys
from datetime import datetime
from typing import Any

from trimtab.core.errors import TrimtabError
from trimtab.state import StateDir, read_document
from trimtab.steering.selector.briefing import ALTERNATIVES, render
from trimtab.steering.selector.claims import claim_pick, free_picks, held_claims
from trimtab.steering.selector.reading import Reading, read_published

_WRONG_SHAPE = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


def print_answer(
    state: StateDir,
    now: datetime,
    *,
    claim: str | None,
    should_run: bool,
    hook: bool,
    as_json: bool,
) -> int:
    """Returns the exit status."""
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
        text = json.dumps({"hookSpecificOutput": output})
    elif as_json:
        text = json.dumps(_as_document(reading, now) | {"text": text}, indent=2)
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), flush=True)
    return int(should_run and not reading.should_run)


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
            reading = reading._replace(problem=f"The pick could not be claimed: {error}")
        else:
            if held is None:
                return reading._replace(picks=[], all_claimed=True)
            claim = {"id": claimant, "until": held["until"]}
            return reading._replace(picks=[held["pick"]], claim=claim)
    free = free_picks(reading.picks, held_claims(state, now))
    return reading._replace(picks=free, all_claimed=not free)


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
