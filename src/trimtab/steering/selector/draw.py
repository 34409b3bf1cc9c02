"""The random part of a category's score, for Thompson sampling.

A run draws once for each category. Each session that claims a pick draws again.
"""

import random
from collections.abc import Mapping
from typing import Any

PickDocument = Mapping[str, Any]


def draw(spread: float, *seed: object) -> float:
    """Points from a normal distribution around zero. The same seed gives the same points."""
    return random.Random(repr(seed)).gauss(0, spread)


def redrawn(pick: PickDocument, claimant: str) -> PickDocument:
    """The pick with this claimant's draw in place of the published one."""
    if not pick.get("spread"):
        return pick
    points = round(draw(pick["spread"], claimant, pick["category"], pick["score"]), 2)
    terms = pick["terms"] | {"draw": points}
    return {**pick, "terms": terms, "score": round(sum(terms.values()), 2)}
