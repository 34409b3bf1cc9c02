"""Moves a grade for what a session's words add to those before it, and for what they repeat."""

from dataclasses import replace
from math import exp

from trimtab.core.evidence import Evidence
from trimtab.core.text import plural
from trimtab.grading.ladder import BaseGrade
from trimtab.grading.novelty import Novelty
from trimtab.settings.grading import GradingSettings

BRIEF = 30
"""New phrases that any account has, and that earn nothing."""
THOROUGH = 100
"""This many more earn about two thirds of what an account can."""
BEST_ACCOUNT = 0.70
"""Words alone lift no output further. Without output, they never pass restraint."""
STALE = 0.25
"""With less than this share new, a session says again what was said before."""
_SMALLEST_MOVE = 0.005


def weigh_novelty(
    grade: BaseGrade, evidence: Evidence, novelty: Novelty, settings: GradingSettings
) -> BaseGrade:
    if grade.value is None or grade.kind in ("dead", "ci_watch"):
        return grade
    if grade.kind == "restraint":
        if evidence.found_nothing or not evidence.blocked or novelty.share >= STALE:
            return grade
        reason = f"Only said again that it is blocked, like {novelty.closest}"
        value = settings.bookkeeping
        return BaseGrade(value, "bookkeeping", (f"{reason} ({value:.2f})",), 0)

    best = BEST_ACCOUNT if grade.kind == "output" and not evidence.failed else settings.restraint
    depth = 1 - exp(-max(novelty.new_phrases - BRIEF, 0) / THOROUGH)
    gain = max(best - grade.value, 0) * depth if evidence.is_account else 0.0
    at_stake = max(grade.value + gain - max(settings.bookkeeping, grade.proven), 0)
    repeated = 1 - novelty.share
    # A closing message or a commit's subject may be a mere formula.
    sureness = 1 if evidence.is_account else min(novelty.phrases / BRIEF, 1)
    # Squared, since even fresh work shares a template and a vocabulary with earlier sessions.
    loss = at_stake * sureness * repeated**2
    moves = {
        f"Its account has {plural(novelty.new_phrases, 'new phrase')}": gain,
        f"{repeated:.0%} of it repeats earlier sessions, above all {novelty.closest}": -loss,
    }
    made = {why: move for why, move in moves.items() if abs(move) >= _SMALLEST_MOVE}
    reasons = (*grade.reasons, *(f"{why} ({move:+.2f})" for why, move in made.items()))
    return replace(grade, value=round(grade.value + sum(made.values()), 4), reasons=reasons)
