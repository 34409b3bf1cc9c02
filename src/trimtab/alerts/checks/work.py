"""Checks for work that got worse, or for a change in the mix of work.

These changes are real, so no grade is withheld: all of them count towards the advice.
"""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.check import Confirm, Hit, Layer, Rule, Specificity, WarningCheck, span
from trimtab.alerts.detectors.clusters import Clusters, Jumps
from trimtab.alerts.detectors.shifts import Shifts, since_accepted
from trimtab.alerts.fleet import LIKE_WORK, WORKERS, Fleet
from trimtab.alerts.statistics import Mask, Rows, Values, difference_evidence, group_means
from trimtab.alerts.witnesses import change, is_corroborated
from trimtab.core.taxonomy import NOOP
from trimtab.core.text import one_line

_MIX_WINDOWS = (30, 100, 300, 1000)
_OUTPUT_FALL = 0.3
"""A fall in the logarithm of the number of deliverables: about a quarter fewer."""
_FEWEST, _MOSTLY_FAILS = 5, 0.5
_WHAT_CHANGED = "Look for what changed then: the model's version, the harness, a prompt or a tool."


def _work(fleet: Fleet) -> Mask:
    return fleet.graded & ~fleet.restraint


def _other_signs(fleet: Fleet, hit: Hit) -> dict[str, object]:
    signs = (("Deliverables", fleet.deliverables, 1), ("Judge scores", fleet.witness, 2))
    notes = (
        f" {name} went from {moved.was:.{digits}f} to {moved.now:.{digits}f}."
        for name, values, digits in signs
        if (moved := change(fleet, values, hit)).was > 0
    )
    is_unseen = fleet.recorded[hit.span].any() and not is_corroborated(fleet, hit)
    doubt = (
        " The amount of output and the judge's scores did not fall, so check the grader too."
        if is_unseen
        else ""
    )
    return {"signs": "".join(notes), "doubt": doubt}


def _means_by(codes: Rows, values: Values) -> Values:
    return group_means(values, codes)[codes]


def _mix_shifts(fleet: Fleet, among: Mask, _: Confirm) -> Iterator[Hit]:
    rows = np.flatnonzero(among & since_accepted(fleet))
    windows = [size for size in _MIX_WINDOWS if len(rows) >= size + _MIX_WINDOWS[0]]
    if not windows:
        return
    grades = fleet.grade[rows]
    grades = grades - _means_by(fleet.strata(("scale",))[rows], grades) + grades.mean()
    # Replace each grade by the average for similar work, so only the mix can move this series.
    usual = _means_by(fleet.strata(LIKE_WORK)[rows], grades)
    evidence, size = max((difference_evidence(usual[-n:], usual[:-n]), n) for n in windows)
    was, now = usual[:-size].mean(), usual[-size:].mean()
    still_lower = was - usual[-min(size, _MIX_WINDOWS[1]) :].mean() >= (was - now) / 2
    if evidence < fleet.limits.evidence or was - now < fleet.limits.min_shift or not still_lower:
        return
    causes = []
    for dimension in LIKE_WORK:
        codes = fleet.strata((dimension,))[rows]
        old, new = (
            np.bincount(c, None, codes.max() + 1) / len(c) for c in np.split(codes, [-size])
        )
        cost = (new - old).clip(0)[codes] * (was - _means_by(codes, grades))
        code = codes[cost.argmax()]
        name = fleet.shared_label(dimension, rows[codes == code]) or "unknown"
        causes.append((cost.max(), dimension, name, old[code], new[code]))
    _cost, dimension, name, old_share, new_share = max(causes, key=lambda cause: cause[0])
    shares = f"{old_share:.0%} of sessions to {new_share:.0%}"
    cause = f"The {dimension} {one_line(name, 60)} went from {shares}."
    facts = {"was": was, "now": now, "size": size, "cause": cause}
    yield Hit({dimension: name}, rows[-size:], rows[-size:], facts=facts)


def _bookkeeping(fleet: Fleet, among: Mask, confirm: Confirm) -> list[Hit]:
    limit = fleet.limits.waste_share
    rates = (limit / 2, (1 + 2 * limit) / 3)
    return Clusters(lambda f: f.has("kind", "bookkeeping", "ci_watch"), [rates])(
        fleet, among, confirm
    )


CHECKS = (
    WarningCheck("quality_fall",
        "Alerts if similar work, by the same model, is graded lower than before.",
        Layer.WORK, fewest=20, rules=(
            # The next rule covers failures. Included here, they would hide a small fall.
            Rule(lambda f: _work(f) & f.may_have_shipped, Shifts(lambda f: f.grade, eager=True),
                "Grades for similar work fell from {was:.2f} to {now:.2f} over {span}.{signs}",
                _WHAT_CHANGED + "{doubt}", concerns=span, facts=_other_signs, kind="quality"),
            Rule(_work, Jumps(lambda f: f.failed | f.has("kind", "dead", "fruitless"),
                fewest=_FEWEST),
                "{tally} failed or produced nothing, against {usual}. Grades fell from "
                "{grades.was:.2f} to {grades.now:.2f}.", _WHAT_CHANGED,
                only_if=lambda f, hit: change(f, f.grade, hit).fall >= f.limits.min_shift,
                concerns=span, kind="quality"),
            # Output can halve while grades barely move, so output may reveal a fall much sooner.
            Rule(lambda f: f.recorded & f.shipped,
                Shifts(lambda f: np.log1p(f.deliverables), _OUTPUT_FALL, by=WORKERS),
                "Grades for similar work fell from {grades.was:.2f} to {grades.now:.2f} over "
                "{span}.{signs}", _WHAT_CHANGED,
                only_if=lambda f, hit: change(f, f.grade, hit).fall >= f.limits.min_shift / 2,
                concerns=span, facts=_other_signs, kind="quality"))),
    WarningCheck("failing_model",
        "Alerts if one model, harness or agent mostly fails while the others do well.",
        Layer.WORK, specificity=Specificity.CAUSE, rules=(Rule(
            lambda f: _work(f) & ~(f.has("harness", None) & f.has("model", None)
                & f.has("agent", None)),
            Jumps(lambda f: f.failed, by=WORKERS[1:], against=("elsewhere",),
                fewest=_FEWEST),
            "{tally} failed, against {usual}.",
            "Read a few with `trimtab explain ID`, and fix the cause or move its work elsewhere.",
            only_if=lambda _, hit: hit.share >= _MOSTLY_FAILS, concerns=span, kind="quality"),)),
    WarningCheck("mix_shift",
        "Alerts if the average fell because agents moved to kinds of work that grade lower.",
        Layer.WORK, specificity=Specificity.STATE, fewest=2 * _MIX_WINDOWS[0], rules=(Rule(
            _work, _mix_shifts,
            "The last {size:,} sessions moved to work that usually grades lower, which takes the "
            "average grade from {was:.2f} to {now:.2f}. {cause}",
            "Check what chooses the agents' work, and which model does it.", kind="mix"),)),
    WarningCheck("noop_jump", "Alerts if many more sessions do nothing than before.",
        Layer.WORK, specificity=Specificity.SYMPTOM, fewest=20, rules=(Rule(
            lambda f: f.graded,
            Jumps(lambda f: f.has("recorded_outcome", NOOP) | f.has("kind", "dead", "restraint")),
            "{tally} did nothing, against {usual}.",
            "Check whether the work has run out or is blocked, and launch less often if so.",
            kind="waste"),)),
    WarningCheck("bookkeeping_only",
        "Alerts if many sessions only update notes or status files, or watch CI.",
        Layer.LABELS, sees_withheld=True, rules=(Rule(
            lambda f: ~f.has("kind", None), _bookkeeping,
            "{tally} only updated notes or status files, or watched CI.",
            "Mark blocked tasks as waiting, and start no session just to record status.",
            only_if=lambda f, hit: hit.share >= f.limits.waste_share, kind="waste"),)),
)  # fmt: skip
