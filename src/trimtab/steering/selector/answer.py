"""Builds and prints the output of `trimtab next`.

It runs whenever an agent starts, so it must be quick and never fail.
"""

import json
import math
import sys
from contextlib import suppress
from datetime import datetime
from typing import Any

from trimtab.core.errors import TrimtabError
from trimtab.core.processes import Process
from trimtab.inputs.hooked_sessions import HookedSession
from trimtab.state import StateDir, read_document
from trimtab.steering.selector.briefing import ALTERNATIVES, render
from trimtab.steering.selector.claims import awaiting_refresh, claim_pick, free_picks, held_claims
from trimtab.steering.selector.current_advice import CurrentAdvice, read_published
from trimtab.steering.selector.known_problem import bearing_on, problem_line

_WRONG_SHAPE = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


def read_answer(
    state: StateDir,
    now: datetime,
    claimant: str | None = None,
    session: HookedSession | None = None,
    agent: Process | None = None,
    *,
    gated: bool = False,
) -> CurrentAdvice:
    try:
        current = _with_problem(state, _read(state, now, claimant, session, agent, gated))
        render(current)  # Render now, so that a damaged file raises its error here.
    except TrimtabError as error:
        return no_advice(error)
    except _WRONG_SHAPE:
        return no_advice(f"{state.recommendation} is damaged; `trimtab run` replaces it.")
    return current


def no_advice(why: object) -> CurrentAdvice:
    return CurrentAdvice(problem=f"Trimtab has no advice: {why}")


def print_answer(current: CurrentAdvice, now: datetime, *, hook: bool, as_json: bool) -> None:
    text = render(current)
    if hook:
        output = {"hookEventName": "SessionStart", "additionalContext": text}
        text = json.dumps({"hookSpecificOutput": output})
    elif as_json:  # A runner may put this into a prompt as it is.
        document = json.dumps(_as_document(current, now) | {"text": text}, indent=2)
        text = document.replace("<", "\\u003c")
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), flush=True)


def _read(
    state: StateDir,
    now: datetime,
    claimant: str | None,
    session: HookedSession | None,
    agent: Process | None,
    gated: bool,
) -> CurrentAdvice:
    recommendation = read_document(state.recommendation)
    if recommendation is None and state.recommendation.exists():
        raise ValueError("not JSON")
    current = read_published(recommendation, read_document(state.status), now)
    continues = bool(session and session.continues)
    if not current.picks and not (continues and current.recommendation):
        return current
    if not continues:
        current = _without_finished(state, current, now)
    if claimant and not (gated and current.wait):  # A session that will not start needs no claim.
        minutes = current.recommendation["claim_minutes"]
        try:
            held = claim_pick(state, claimant, current.picks, minutes, now, session, agent)
        except OSError as error:
            current = current._replace(problem=f"The pick could not be claimed: {error}")
        else:
            if held is None:
                return current._replace(picks=[], all_claimed=bool(current.picks))
            claim = {"id": claimant, "until": held["until"]}
            return current._replace(picks=[held["pick"]], claim=claim)
    free = free_picks(current.picks, held_claims(state, now))
    return current._replace(picks=free, all_claimed=not free)


def _with_problem(state: StateDir, current: CurrentAdvice) -> CurrentAdvice:
    """Add the most relevant recurring problem. A damaged problems file is ignored."""
    with suppress(TrimtabError, *_WRONG_SHAPE):
        problems = (read_document(state.problems) or {})["problems"]
        if problem := bearing_on(current.picks[0] if current.picks else None, problems):
            return current._replace(recurring_problem=problem | {"text": problem_line(problem)})
    return current


def _without_finished(state: StateDir, current: CurrentAdvice, now: datetime) -> CurrentAdvice:
    """Drop tasks whose session ended after the advice was made, unless no pick would remain.

    In a loop, the next session starts before the run that the last one triggered has published.
    """
    in_doubt = awaiting_refresh(state, datetime.fromisoformat(current.recommendation["as_of"]), now)
    others = [pick for pick in current.picks if pick["task"] not in in_doubt]
    return current._replace(picks=others or current.picks)


def _as_document(current: CurrentAdvice, now: datetime) -> dict[str, Any]:
    published, wait = current.recommendation, None
    if current.wait:
        left = datetime.fromisoformat(current.wait["until"]) - now
        wait = {**current.wait, "seconds": math.ceil(left.total_seconds())}
    status = published["heartbeat"]["status"] if published else None
    return {
        "schema_version": 1,
        "as_of": published.get("as_of"),
        "valid_until": published.get("valid_until"),
        "should_run": current.should_run,
        "wait": wait,
        "pick": current.picks[0] if current.picks else None,
        "alternatives": current.picks[1 : 1 + ALTERNATIVES],
        "claim": current.claim,
        "status": "stale" if current.stale else status,
        "idle": bool(published and published["heartbeat"].get("idle")),
        "stale": current.stale,
        "hold": current.hold,
        "avoid": current.avoid,
        "prefer": current.prefer,
        "blockers": published.get("blockers", []),
        "diversity": None if current.stale else published.get("diversity"),
        "problem": current.problem,
        "recurring_problem": current.recurring_problem,
    }
