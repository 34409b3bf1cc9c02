"""The base grade: what the evidence earns in the session's category."""

from dataclasses import dataclass

from trimtab.core.evidence import Evidence
from trimtab.core.session import WorkKind
from trimtab.core.taxonomy import NOT_LANES
from trimtab.grading.output import Output, measure_output
from trimtab.settings.grading import GradingSettings


@dataclass(frozen=True, slots=True)
class BaseGrade:
    value: float | None
    kind: WorkKind | None
    reasons: tuple[str, ...]
    deliverables: int | None = None
    ungraded_reason: str | None = None


def grade_evidence(evidence: Evidence, category: str, settings: GradingSettings) -> BaseGrade:
    output = measure_output(evidence, settings)
    kind: WorkKind
    if output.pieces:
        kind, value = "output", _output_grade(output, category, settings)
        reason = f"Output: {output.description}"
    elif evidence.outage:
        return ungraded("outage", f"The provider failed: {evidence.outage}")
    elif evidence.answered:
        return ungraded("answered", "A question was asked and answered")
    elif without_output := _kind_without_output(evidence, output, category, settings):
        kind, reason = without_output
        value = getattr(settings, kind)
    else:
        return ungraded("no_evidence", "Nothing shows what the session did or did not do")

    reasons = [f"{reason} ({value:.2f})"]
    if kind != "restraint" and _error_rate(evidence) > settings.error_rate:
        # Errors never push a session that tried below one that did nothing.
        cost = min(settings.error_penalty, max(value - settings.dead, 0))
        value -= cost
        reasons.append(
            f"{evidence.tool_failures} of {evidence.tool_calls} tool calls failed (-{cost:.2f})"
        )
    return BaseGrade(round(value, 4), kind, tuple(reasons), output.pieces)


def _output_grade(output: Output, category: str, settings: GradingSettings) -> float:
    is_solid = (
        output.activity >= settings.solid_output_from or category in settings.restraint_categories
    )
    rungs = [settings.solid_output if is_solid else settings.small_output]
    if output.units:
        rungs += [grade for units, grade in settings.ladder if output.units >= units]
    top_units, top_grade = settings.top_rung
    if output.units and output.units >= top_units - 0.5:
        rungs.append(top_grade + settings.per_extra_unit * (output.units - top_units))
    return min(max(rungs), settings.ceiling)


def _kind_without_output(
    evidence: Evidence, output: Output, category: str, settings: GradingSettings
) -> tuple[WorkKind, str] | None:
    if evidence.watched_ci:
        return "ci_watch", "Only watched CI and restated task status"
    if output.touched_state:
        return "bookkeeping", "Only bookkeeping"
    looked = bool(evidence.active or evidence.tool_calls or evidence.found_nothing)
    may_rest = (
        evidence.stood_down
        or category in settings.restraint_categories
        or (evidence.found_nothing and category in NOT_LANES)
    )
    if looked and may_rest and _ended_cleanly(evidence, settings):
        return "restraint", "Restraint: looked, found nothing to do, and stopped"
    if output.wrote_journal:
        return "bookkeeping", "Only wrote its journal"
    if looked or (evidence.failed and evidence.active is None):
        why = "ended in errors" if may_rest or evidence.failed else "shipped nothing"
        return "fruitless", f"Worked, but {'was stopped' if evidence.cut_short else why}"
    if evidence.active is False or evidence.tool_calls == 0:
        return "dead", "Dead: no tool calls and no output"
    return None


def _ended_cleanly(evidence: Evidence, settings: GradingSettings) -> bool:
    return not (evidence.failed or evidence.cut_short) and (
        evidence.tool_failures <= settings.restraint_failures
        or _error_rate(evidence) <= settings.error_rate
    )


def _error_rate(evidence: Evidence) -> float:
    return evidence.tool_failures / evidence.tool_calls if evidence.tool_calls else 0.0


def ungraded(key: str, reason: str) -> BaseGrade:
    return BaseGrade(None, None, (reason,), ungraded_reason=key)
