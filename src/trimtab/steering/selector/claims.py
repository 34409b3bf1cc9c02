"""Expiring claims, so that sessions that start together take different picks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from typing import Any

from trimtab.state import StateDir, read_document, write_document
from trimtab.steering.selector.advice_log import Advice, append_advice

PickDocument = Mapping[str, Any]
Claims = dict[str, dict[str, Any]]
"""By claimant: the `pick` as it was handed out, and `until` when."""


def held_claims(state: StateDir, now: datetime) -> Claims:
    """Unexpired claims. A damaged file holds none, and the next claim replaces it."""
    try:
        claims = (read_document(state.claims) or {})["claims"]
        return {
            claimant: claim
            for claimant, claim in claims.items()
            if datetime.fromisoformat(claim["until"]) > now and _key(claim["pick"])
        }
    except (KeyError, TypeError, ValueError, AttributeError):
        return {}


def free_picks(picks: Sequence[PickDocument], claims: Claims) -> list[PickDocument]:
    """The unclaimed picks, in order. Once none is left, lanes can be shared; tasks never."""
    holders = Counter(_key(claim["pick"]) for claim in claims.values())
    if free := [pick for pick in picks if not holders[_key(pick)]]:
        return free
    lanes = [pick for pick in picks if not pick["task"] and not pick["probe"]]
    return sorted(lanes, key=lambda pick: holders[_key(pick)])


def claim_pick(
    state: StateDir, claimant: str, picks: Sequence[PickDocument], minutes: float, now: datetime
) -> dict[str, Any] | None:
    """Take the best free pick. Asking again renews the claim, while its pick is still offered."""
    with _locked(state):
        claims = held_claims(state, now)
        earlier = claims.pop(claimant, None)
        kept = [pick for pick in picks if earlier and _key(pick) == _key(earlier["pick"])]
        until = now + timedelta(minutes=minutes)
        for pick in (kept or free_picks(picks, claims))[:1]:
            claims[claimant] = {"pick": pick, "until": until.isoformat()}
            if not kept:
                append_advice(state, Advice(now, until, pick["category"], pick["task"], claimant))
        write_document(state.claims, {"claims": claims})
        return claims.get(claimant)


def release_claim(state: StateDir, claimant: str, now: datetime) -> bool:
    if not state.claims.exists():
        return False
    with _locked(state):
        claims = held_claims(state, now)
        released = claims.pop(claimant, None) is not None
        write_document(state.claims, {"claims": claims})
        return released


def _key(pick: PickDocument) -> str:
    return f"task {pick['task']}" if pick["task"] else f"lane {pick['category']}"


def _locked(state: StateDir) -> AbstractContextManager[object]:
    from filelock import FileLock  # Slow to import, and `next` without a claim needs none.

    return FileLock(state.claims.with_suffix(".lock"))
