"""Checks that Trimtab's own grades vary, and agree with the owner's ratings and the judge."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from trimtab.alerts.check import Confirm, Hit, Layer, Rule, Specificity, WarningCheck
from trimtab.alerts.fleet import Fleet
from trimtab.alerts.statistics import Mask
from trimtab.core.session import Session
from trimtab.grading import audit

_ACTION = "Rate some sessions with `trimtab rate --review`, or turn on a judge with `trimtab init`."


def _own_graded(fleet: Fleet) -> Mask:
    return np.asarray(~fleet.has("grade_source", *audit.NOT_OWN))


def _witnessed(fleet: Fleet) -> Mask:
    return _own_graded(fleet) & bool(audit.agreements(fleet.sessions))


def _rule(
    examined: Callable[[Fleet], Mask], find: Callable[[Sequence[Session]], audit.Fault | None]
) -> tuple[Rule]:
    def detect(fleet: Fleet, _among: Mask, _confirm: Confirm) -> Iterator[Hit]:
        if fault := find(fleet.sessions):
            rows = np.array(fault.rows, dtype=np.intp)
            yield Hit({}, rows, rows, facts={"fault": fault.message})

    return (Rule(examined, detect, "{fault}", _ACTION),)


CHECKS = (
    WarningCheck(
        "flat_own_grade",
        "Alerts if Trimtab gives nearly every recent session the same grade.",
        Layer.GRADER,
        _rule(_own_graded, audit.flat_own_grade),
        Specificity.STATE,
        fewest=audit.FLAT_FROM,
    ),
    WarningCheck(
        "contrary_own_grade",
        "Alerts if Trimtab's own grade disagrees with your ratings or the judge.",
        Layer.LABELS,
        _rule(_witnessed, audit.contrary_own_grade),
        fewest=1,
    ),
)
