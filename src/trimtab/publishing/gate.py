"""The blocking checks. They test the instrument, so a bad row of input never fails one."""

from collections.abc import Callable
from typing import NamedTuple

from trimtab.publishing import reference
from trimtab.publishing.integrity import range_problems, reconciliation_problems
from trimtab.publishing.invariance import invariance_problems
from trimtab.publishing.own_cases import case_problems, read_own_cases
from trimtab.publishing.regrade import unaccepted_shifts
from trimtab.publishing.status import CheckResult, verdict
from trimtab.publishing.trial import Trial
from trimtab.stages.run import Run
from trimtab.warehouse.store import Warehouse

_UNDO = "undo or correct the change to the grader, then `trimtab run`"
_REBUILD = "trimtab run --force"


class BlockingCheck(NamedTuple):
    description: str
    test: Callable[[Warehouse, Run], CheckResult]


def _reference_cases(warehouse: Warehouse, run: Run) -> CheckResult:
    trial = Trial(run.settings)
    own = read_own_cases(run.workspace / run.settings.grading.reference_cases)
    problems = reference.builtin_problems(trial)
    problems += [problem for case in own for problem in case_problems(case, trial, run.workspace)]
    return verdict(
        problems, f"{len(reference.CASES)} built-in cases and {len(own)} of yours hold", _UNDO
    )


def _invariance(warehouse: Warehouse, run: Run) -> CheckResult:
    problems = list(invariance_problems(Trial(run.settings)))
    return verdict(problems, "No label or grade moved", _UNDO)


def _grades_in_range(warehouse: Warehouse, run: Run) -> CheckResult:
    return verdict(range_problems(warehouse), "Every value is in range", _REBUILD)


def _rows_reconcile(warehouse: Warehouse, run: Run) -> CheckResult:
    problems = list(reconciliation_problems(warehouse))
    return verdict(problems, "Every row read was used or skipped with a reason", _REBUILD)


def _regrade_shift(warehouse: Warehouse, run: Run) -> CheckResult:
    command = "`trimtab regrade` to see the difference, then `trimtab regrade --accept`"
    return verdict(unaccepted_shifts(warehouse, run), "No unaccepted shift in past grades", command)


BLOCKING_CHECKS = {
    "reference_cases": BlockingCheck(
        "Known sessions, from raw input through the live settings, get the right kind and rank.",
        _reference_cases,
    ),
    "invariance": BlockingCheck(
        "Boilerplate, reformatting and quoting move neither a label nor a grade.", _invariance
    ),
    "grades_in_range": BlockingCheck(
        "Grades and scores lie within their scales.", _grades_in_range
    ),
    "rows_reconcile": BlockingCheck(
        "Rows read equal rows used plus rows skipped.", _rows_reconcile
    ),
    "regrade_shift": BlockingCheck(
        "A local change to the grader moves no slice of history beyond tolerance, unless accepted.",
        _regrade_shift,
    ),
}


def run_blocking_checks(warehouse: Warehouse, run: Run) -> list[CheckResult]:
    """Each check runs once in a run, whether Dagster or the publishing step asks first."""
    for name, check in BLOCKING_CHECKS.items():
        if name not in run.checks:
            about = {"name": name, "description": check.description}
            run.checks[name] = check.test(warehouse, run).model_copy(update=about)
    return [run.checks[name] for name in BLOCKING_CHECKS]
