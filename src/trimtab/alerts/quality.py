"""The work got worse, or its blend changed. Neither sets anything aside: both must steer."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import BACKENDS, WORK, Fleet, Rows
from trimtab.alerts.levels import LIKE_WORK, Fall, comparable, falls, like_for_like
from trimtab.alerts.search import sessions_in, sharpen
from trimtab.alerts.statistics import difference_evidence

_MIX_WINDOWS = (30, 100, 300, 1000)
_OUTPUT_FALL = 0.3
"""In log deliverables: about a quarter fewer."""


@check
def quality_fall(fleet: Fleet) -> Iterator[Finding]:
    """The same work, on the same harness and model, is graded lower than it was."""
    among = comparable(fleet, "quality_fall")
    alerts = fleet.settings.alerts
    for fall in falls(fleet, fleet.grade, among, WORK, alerts.fleet_fall_evidence):
        among &= ~fleet.matching(fall.subject)
        yield _as_finding(fleet, fall, fall.was, fall.now)

    # Output can halve while grades barely move, and then it shows the fall much sooner.
    output = np.log1p(fleet.deliverables)
    for fall in falls(fleet, output, among & (fleet.deliverables > 0), BACKENDS, alerts.evidence):
        was, now = like_for_like(fleet, fleet.grade, fall.before, fall.rows)
        if fall.size >= _OUTPUT_FALL and was - now >= alerts.min_shift / 2:
            yield _as_finding(fleet, fall, was, now)


@check
def mix_shift(fleet: Fleet) -> Iterator[Finding]:
    """The mean fell because more of the work is of kinds that were always graded lower."""
    rows = np.flatnonzero(comparable(fleet, "mix_shift"))
    strata = fleet.strata(LIKE_WORK)[rows]
    # Each session at its kind's overall mean: only the blend can move this series.
    usual = (np.bincount(strata, fleet.grade[rows]) / np.maximum(np.bincount(strata), 1))[strata]
    alerts = fleet.settings.alerts
    windows = [size for size in _MIX_WINDOWS if len(rows) >= size + _MIX_WINDOWS[0]]
    if not windows:
        return
    evidence, size = max((difference_evidence(usual[-n:], usual[:-n]), n) for n in windows)
    was, now = usual[:-size].mean(), usual[-size:].mean()
    still_lower = was - usual[-min(size, 100) :].mean() >= (was - now) / 2
    if evidence < alerts.evidence or was - now < alerts.min_shift or not still_lower:
        return
    dimension, name, old_share, new_share = _main_cause(fleet, rows[:-size], rows[-size:])
    yield Finding(
        "mix",
        {dimension: name},
        rows[-size:],
        f"The blend of work changed over the last {size:,} sessions, which alone takes the mean "
        f"from {was:.3f} to {now:.3f}. The {dimension} {name} went from {old_share:.0%} of "
        f"sessions to {new_share:.0%}.",
        "Check what is choosing the work, or the backend that it runs on.",
    )


def _as_finding(fleet: Fleet, fall: Fall, was: float, now: float) -> Finding:
    subject = sharpen(fleet, fall.subject, fall.rows)
    return Finding(
        "quality",
        subject,
        fall.rows,
        f"Like for like, grades fell from {was:.3f} to {now:.3f} over the last "
        f"{len(fall.rows):,} {sessions_in(subject)}.{_other_signals(fleet, fall)}",
        "Look for what changed then: the model's version, the harness, a prompt or a tool."
        + (
            ""
            if _is_borne_out(fleet, fall)
            else " Output and judge do not bear it out, so check the grader too."
        ),
    )


def _is_borne_out(fleet: Fleet, fall: Fall) -> bool:
    """Whether anything but someone else's grader saw the fall."""
    signs = (
        fleet.deliverables,
        fleet.independent_score,
        (~fleet.failed & ~fleet.empty).astype(float),
    )
    levels = (like_for_like(fleet, sign, fall.before, fall.rows) for sign in signs)
    return not fleet.recorded[fall.rows].any() or any(now < 0.8 * was for was, now in levels)


def _other_signals(fleet: Fleet, fall: Fall) -> str:
    signals = (("Deliverables", fleet.deliverables, 1), ("Judge scores", fleet.score, 2))
    notes = ""
    for name, values, digits in signals:
        was, now = like_for_like(fleet, values, fall.before, fall.rows)
        if was > 0:
            notes += f" {name} went from {was:.{digits}f} to {now:.{digits}f}."
    return notes


def _main_cause(fleet: Fleet, before: Rows, after: Rows) -> tuple[str, str, float, float]:
    """The label whose growth costs the mean most, with its share before and after."""
    rows = np.r_[before, after]
    causes = []
    for dimension in ("category", "model", "harness"):
        labels = fleet.dimensions[dimension]
        old, new = (np.bincount(labels.codes[r], None, len(labels.names)) for r in (before, after))
        totals = np.bincount(labels.codes[rows], fleet.grade[rows], len(labels.names))
        shortfall = fleet.grade[before].mean() - totals / np.maximum(old + new, 1)
        old_share, new_share = old / len(before), new / len(after)
        cost = np.maximum(new_share - old_share, 0) * shortfall
        code = int(cost.argmax())
        name = labels.names[code] or "unknown"
        causes.append((cost[code], (dimension, name, old_share[code], new_share[code])))
    return max(causes, key=lambda cause: cause[0])[1]
