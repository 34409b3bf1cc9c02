"""Expiring claims on picks, so that sessions that start together take different work.

A *pick* is a suggested task, or a category (a "lane" in the code) with no task. A *probe* is a pick
that retries a neglected category.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from typing import Any

from trimtab.core.processes import Process
from trimtab.inputs.hooked_sessions import HookedSession
from trimtab.state import StateDir, read_document, write_document
from trimtab.steering.selector.advice_log import Advice, append_advice
from trimtab.steering.selector.draw import PickDocument, redrawn

Claims = dict[str, dict[str, Any]]
"""Claims by claimant. Each has the `pick` that was handed out, its expiry (`until`), the `session`
and `process` that hold it, and whether it was `released`."""

SHARING_COST = 0.8
"""Points that a category loses for each session that has already claimed it."""
LOCK_WAIT_SECONDS = 3
LAPSED_KEPT = 50
"""How many expired claims are kept, in case their session compacts or resumes later."""
REFRESH_ALLOWANCE = timedelta(minutes=2)


def held_claims(state: StateDir, now: datetime) -> Claims:
    return _unexpired(_read_claims(state), now)


def awaiting_refresh(state: StateDir, as_of: datetime, now: datetime) -> set[str]:
    """Tasks whose session has just ended, later than `as_of`, and which may now be finished."""
    since = max(as_of, now - REFRESH_ALLOWANCE)
    return {
        claim["pick"]["task"]
        for claim in _read_claims(state).values()
        if claim.get("ended") and claim["pick"]["task"] and since < _until(claim) <= now
    }


def free_picks(
    picks: Sequence[PickDocument], claims: Claims, claimant: str | None = None
) -> list[PickDocument]:
    """The available picks, best first. A task or probe has one holder; a category can have many.

    With a `claimant`, the categories are reordered by a random draw seeded with that name.
    """
    holders = Counter(_key(claim["pick"]) for claim in claims.values())

    def is_shared(pick: PickDocument) -> bool:
        return not pick["task"] and not pick["probe"]

    shared = [redrawn(pick, claimant) if claimant else pick for pick in filter(is_shared, picks)]
    worth: dict[str, float] = {}
    for pick in shared:
        # A category with no random draw may rank behind one that scores less. Cap its score, so
        # that only other sessions' claims can move it forward.
        ahead = () if pick.get("spread") else worth.values()
        worth[_key(pick)] = min([pick["score"], *ahead])
    shared.sort(key=lambda pick: SHARING_COST * holders[_key(pick)] - worth[_key(pick)])
    lanes = iter(shared)
    free = (pick for pick in picks if is_shared(pick) or not holders[_key(pick)])
    return [next(lanes) if is_shared(pick) else pick for pick in free]


def claim_pick(
    state: StateDir,
    claimant: str,
    picks: Sequence[PickDocument],
    minutes: float,
    now: datetime,
    session: HookedSession | None = None,
    agent: Process | None = None,
) -> dict[str, Any] | None:
    """Claim the best free pick. Asking again renews the claim, while its pick is still offered.

    The claim also ends when the `agent` process does, since a killed agent fires no end hook.
    """
    with _locked(state, LOCK_WAIT_SECONDS):
        claims = _read_claims(state)
        earlier = claims.pop(claimant, {})
        others = _unexpired(claims, now)
        kept = earlier and _kept(earlier, picks, others, now, bool(session and session.continues))
        if pick := kept or next(iter(free_picks(picks, others, claimant)), None):
            claim = {"pick": pick, "until": (now + timedelta(minutes=minutes)).isoformat()}
            # Several sessions may start under one runner's claim. The first of them owns it.
            is_renewal = kept and not earlier.get("released")
            owner = earlier.get("session") if is_renewal else None
            claims[claimant] = claim | {
                "session": owner or (session and session.id),
                "process": (is_renewal and earlier.get("process")) or agent,
            }
            if not is_renewal or (session and not owner):
                _log(state, claim, claimant, session, now)
        _write_claims(state, claims, now)
        return claims.get(claimant)


def release_claim(
    state: StateDir,
    claimant: str,
    now: datetime,
    ended: HookedSession | None = None,
    wait_seconds: float = LOCK_WAIT_SECONDS,
) -> bool:
    """Release a claim, and return whether it was still held."""
    if not state.claims.exists():
        return False
    with _locked(state, wait_seconds):
        claims = _read_claims(state)
        claim = claims.get(claimant)
        if not claim or claim.get("released"):
            return False
        if ended and claim.get("session") not in (None, ended.id):
            return False
        if ended and not claim.get("session"):  # gptme gives its session id only at the end.
            _log(state, claim, claimant, ended, now)
        claims[claimant] = claim | {
            "until": now.isoformat(),
            "released": True,
            "ended": bool(ended),
        }
        _write_claims(state, claims, now)
        return _until(claim) > now


def _kept(
    earlier: dict[str, Any],
    picks: Sequence[PickDocument],
    others: Claims,
    now: datetime,
    continues: bool,
) -> PickDocument | None:
    """The pick that a returning claimant keeps, or None if it needs a new one.

    A session that `continues` (resumes or compacts) always keeps a pick that it has not released.
    """
    handed: PickDocument = earlier["pick"]
    offered = next((pick for pick in picks if _key(pick) == _key(handed)), None)
    if continues and not earlier.get("released"):
        return offered or handed
    if continues:
        return offered if offered and free_picks([offered], others) else None
    return offered if _until(earlier) > now and not earlier.get("released") else None


def _log(
    state: StateDir,
    claim: dict[str, Any],
    claimant: str,
    session: HookedSession | None,
    now: datetime,
) -> None:
    pick, named = claim["pick"], session or HookedSession(claimant)
    advice = Advice(now, _until(claim), pick["category"], pick["task"], named.id, named.transcript)
    append_advice(state, advice)


def _read_claims(state: StateDir) -> Claims:
    """All stored claims, including expired ones. A damaged file is treated as empty."""
    try:
        stored = read_document(state.claims) or {}
        claims = stored.get("lapsed", {}) | stored["claims"]
        return {
            claimant: claim | {"released": True} if _is_orphaned(claim) else claim
            for claimant, claim in claims.items()
            if _until(claim).tzinfo and _key(claim["pick"])
        }
    except (KeyError, TypeError, ValueError, AttributeError):
        return {}


def _is_orphaned(claim: dict[str, Any]) -> bool:
    process = claim.get("process")
    return bool(process and not claim.get("released") and Process(*process).has_gone())


def _write_claims(state: StateDir, claims: Claims, now: datetime) -> None:
    held = _unexpired(claims, now)
    lapsed = sorted(claims.keys() - held.keys(), key=lambda claimant: _until(claims[claimant]))
    remembered = {claimant: claims[claimant] for claimant in lapsed[-LAPSED_KEPT:]}
    write_document(state.claims, {"claims": held, "lapsed": remembered})


def _unexpired(claims: Claims, now: datetime) -> Claims:
    return {
        claimant: claim
        for claimant, claim in claims.items()
        if _until(claim) > now and not claim.get("released")
    }


def _until(claim: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(claim["until"])


def _key(pick: PickDocument) -> str:
    return f"task {pick['task']}" if pick["task"] else f"lane {pick['category']}"


def _locked(state: StateDir, wait_seconds: float) -> AbstractContextManager[object]:
    from filelock import FileLock  # Slow to import, and `next` without a claim needs none.

    return FileLock(state.claims.with_suffix(".lock"), timeout=wait_seconds, poll_interval=0.01)
