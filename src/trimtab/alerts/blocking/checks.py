"""The blocking checks. If one fails, no new advice is published, which is called a hold.

Each check's docstring is its description, in `trimtab checks` and in the Dagster UI.
"""

from collections.abc import Callable
from inspect import getdoc

from trimtab.alerts.blocking import integrity, losses, reference, regrade
from trimtab.alerts.blocking.invariance import CHANGES, JOURNALS, invariance_problems
from trimtab.core.text import plural
from trimtab.grading.grader import Grader
from trimtab.inputs.workspace import Workspace
from trimtab.storage.status import MAX_OFFENDERS, CheckResult
from trimtab.storage.warehouse import Warehouse

BlockingCheck = Callable[[Warehouse, Workspace], CheckResult]

_UNDO = "undo or correct the change to the grader, then `trimtab run`"
_OUTPUTS = ("recommendation", "search_index", "report")
PROBLEMS_NAMED = 3


def lost_sessions(warehouse: Warehouse, workspace: Workspace) -> CheckResult:
    """Holds new advice if a run finds none of the sessions that the last advice was based on."""
    last = losses.last_published(workspace.state)
    if not last or not losses.has_lost_all(warehouse, workspace, last):
        return _result([], "Sessions were found", "", sessions=warehouse.count("sessions"))
    problem = (
        f"this run finds none of the {plural(last.sessions, 'session')} behind the last advice. "
        "If that is meant, `trimtab checks --accept lost_sessions` and run again."
    )
    command = (
        losses.restoring_command(last, workspace) or "bring the inputs back, then `trimtab run`"
    )
    return _result(
        [workspace.request.expand_commands(problem)], "", command, sessions=last.sessions
    )


def reference_cases(warehouse: Warehouse, workspace: Workspace) -> CheckResult:
    """Holds new advice if the current settings grade built-in sample sessions wrongly."""
    # This grader has no trained classifier, because labels and retraining must never cause a hold.
    grader, own = Grader(workspace.settings), workspace.own_cases
    problems = reference.builtin_problems(grader)
    problems += [it for case in own for it in reference.case_problems(case, grader, workspace.root)]
    passed = f"{len(reference.CASES)} built-in cases and {len(own)} of yours hold"
    return _result(problems, passed, _UNDO, cases=len(reference.CASES) + len(own))


def invariance(warehouse: Warehouse, workspace: Workspace) -> CheckResult:
    """Holds new advice if reformatting a sample journal changes its category or grade."""
    problems = list(invariance_problems(Grader(workspace.settings)))
    return _result(problems, "No label or grade moved", _UNDO, trials=len(JOURNALS) * len(CHANGES))


def grades_in_range(warehouse: Warehouse, workspace: Workspace) -> CheckResult:
    """Holds new advice if a grade or score is outside its scale."""
    return _result(
        integrity.range_problems(warehouse),
        "Every value is in range",
        workspace.request.command("run", "--force"),
        sessions=warehouse.count("grades WHERE coalesce(grade, health_score) IS NOT NULL"),
    )


def rows_reconcile(warehouse: Warehouse, workspace: Workspace) -> CheckResult:
    """Holds new advice if an input was read, but neither used nor skipped with a reason."""
    return _result(
        list(integrity.reconciliation_problems(warehouse)),
        "Every row read was used or skipped with a reason",
        workspace.request.command("run", "--force"),
        sessions=warehouse.count("sessions"),
        skipped=warehouse.count("skipped"),
    )


def regrade_shift(warehouse: Warehouse, workspace: Workspace) -> CheckResult:
    """Holds new advice if you changed the grading and past grades moved, until you accept it."""
    if not regrade.is_regraded(warehouse, workspace):
        return _result(
            [], "The current grader has not graded the past sessions yet", "", sessions=0
        )
    shifts = regrade.compare_with_accepted(warehouse, workspace)
    return _result(
        regrade.unaccepted_shifts(warehouse, workspace, shifts),
        "No unaccepted shift in past grades" if shifts else "No change to the grader to compare",
        "undo the change, or see it with `trimtab regrade` and then `trimtab regrade --accept`",
        sessions=shifts[0].n if shifts else 0,  # The first group is the whole fleet.
        largest_shift=max((shift.shift for shift in shifts), default=0),
        tolerance=workspace.settings.grading.regrade_tolerance,
    )


def provenance(warehouse: Warehouse, workspace: Workspace) -> CheckResult:
    """Holds new advice if some of the stored results were computed with older code or settings."""
    upstream = [name for name in warehouse.tables_by_asset if name not in _OUTPUTS]
    outdated = warehouse.outdated(upstream, workspace.version)
    problem = f"not built with the current code and settings: {', '.join(outdated)}"
    result = _result(
        [problem] * bool(outdated), "All is up to date", workspace.request.command("run")
    )
    return result.model_copy(update={"offenders": outdated})


BLOCKING_CHECKS: tuple[BlockingCheck, ...] = (
    reference_cases, invariance, grades_in_range, rows_reconcile, regrade_shift, provenance,
    lost_sessions,
)  # fmt: skip
"""If several checks fail, the first in this order is given as the reason for the hold."""


def evaluate(check: BlockingCheck, warehouse: Warehouse, workspace: Workspace) -> CheckResult:
    result = check(warehouse, workspace)
    result.name, result.description = check.__name__, getdoc(check) or ""
    if not result.passed:
        result.message = regrade.changed_settings(warehouse, workspace.settings) + result.message
        result.command = workspace.request.expand_commands(result.command or "")
    warehouse.insert("check_results", [{"position": BLOCKING_CHECKS.index(check), **dict(result)}])
    return result


def check_results(warehouse: Warehouse) -> list[CheckResult]:
    """The results of the blocking checks that have run so far in this run."""
    return warehouse.load("check_results", CheckResult)


def _result(problems: list[str], passed: str, command: str, **figures: float) -> CheckResult:
    sentences = [f"{it[0].upper()}{it[1:].rstrip('.')}." for it in problems[:PROBLEMS_NAMED]]
    if unnamed := problems[PROBLEMS_NAMED:]:
        sentences.append(f"It found {plural(len(unnamed), 'more fault')}.")
    return CheckResult(
        passed=not problems,
        applicable=bool(problems or figures.get("sessions", 1) or figures.get("skipped")),
        message=" ".join(sentences) or passed,
        command=command if problems else None,
        figures={"problems": len(problems), **figures},
        offenders=problems[:MAX_OFFENDERS],
    )
