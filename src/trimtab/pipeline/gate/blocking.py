"""The blocking checks. They test the instrument, so a bad row of input never fails one."""

from collections.abc import Callable
from typing import NamedTuple

from trimtab.pipeline.gate import reference
from trimtab.pipeline.gate.integrity import range_problems, reconciliation_problems
from trimtab.pipeline.gate.invariance import CHANGES, JOURNALS, invariance_problems
from trimtab.pipeline.gate.own_cases import case_problems
from trimtab.pipeline.gate.regrade import unaccepted_shifts
from trimtab.pipeline.gate.trial import Trial
from trimtab.pipeline.run import Run
from trimtab.storage.status import MAX_OFFENDERS, CheckResult
from trimtab.storage.warehouse import Warehouse

_UNDO = "undo or correct the change to the grader, then `trimtab run`"


class BlockingCheck(NamedTuple):
    description: str
    test: Callable[[Warehouse, Run], CheckResult]


def _result(problems: list[str], passed: str, command: str, **figures: float) -> CheckResult:
    more = f"; and {len(problems) - 3} more" if len(problems) > 3 else ""
    return CheckResult(
        passed=not problems,
        applicable=bool(problems or figures.get("sessions", 1) or figures.get("skipped")),
        message="; ".join(problems[:3]) + more or passed,
        command=command if problems else None,
        figures={"problems": len(problems), **figures},
        offenders=problems[:MAX_OFFENDERS],
    )


def _reference_cases(warehouse: Warehouse, run: Run) -> CheckResult:
    trial = Trial(run.settings)
    own = run.own_cases
    problems = reference.builtin_problems(trial)
    problems += [problem for case in own for problem in case_problems(case, trial, run.workspace)]
    return _result(
        problems,
        f"{len(reference.CASES)} built-in cases and {len(own)} of yours hold",
        _UNDO,
        cases=len(reference.CASES) + len(own),
    )


def _invariance(warehouse: Warehouse, run: Run) -> CheckResult:
    problems = list(invariance_problems(Trial(run.settings)))
    return _result(problems, "No label or grade moved", _UNDO, trials=len(JOURNALS) * len(CHANGES))


def _grades_in_range(warehouse: Warehouse, run: Run) -> CheckResult:
    return _result(
        range_problems(warehouse),
        "Every value is in range",
        run.request.command("run", "--force"),
        sessions=warehouse.count("grades WHERE coalesce(grade, health_score) IS NOT NULL"),
    )


def _rows_reconcile(warehouse: Warehouse, run: Run) -> CheckResult:
    problems = list(reconciliation_problems(warehouse))
    return _result(
        problems,
        "Every row read was used or skipped with a reason",
        run.request.command("run", "--force"),
        sessions=warehouse.count("sessions"),
        skipped=warehouse.count("skipped"),
    )


def _regrade_shift(warehouse: Warehouse, run: Run) -> CheckResult:
    command = "`trimtab regrade` to see the difference, then `trimtab regrade --accept`"
    problems = unaccepted_shifts(warehouse, run)
    compared = run.regrade[0].n if run.regrade else 0  # The first slice is the whole fleet.
    return _result(
        problems,
        "No unaccepted shift in past grades" if compared else "No change to the grader to compare",
        command,
        sessions=compared,
        largest_shift=max((shift.shift for shift in run.regrade), default=0),
        tolerance=run.settings.grading.regrade_tolerance,
    )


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
            result = run.checks[name] = check.test(warehouse, run).model_copy(update=about)
            result.command = result.command and run.request.pasteable(result.command)
    return [run.checks[name] for name in BLOCKING_CHECKS]
