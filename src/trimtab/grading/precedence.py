"""A session's final grade: whose grade counts, and what joins it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from trimtab.core.evidence import Evidence
from trimtab.grading.joined import Joined
from trimtab.grading.ladder import BaseGrade, grade_evidence, ungraded
from trimtab.inputs.records.record import Record
from trimtab.settings.grading import GradingSettings


@dataclass(frozen=True, slots=True)
class Grade:
    base: BaseGrade
    """What the evidence alone earns."""
    value: float | None
    reasons: tuple[str, ...]
    source: str | None = None
    parts: dict[str, float] = field(default_factory=dict)
    ungraded_reason: str | None = None


def grade_session(
    session: Joined, category: str, alignment: float | None, settings: GradingSettings
) -> Grade:
    source, base = _base_grade(session, category, settings)
    record = session.record
    if record and source == "record":
        base = _weigh_bare_record(record, base, category, settings)
    # A session that never got to work has no quality, whatever number its fleet gave it.
    never_ran = base.ungraded_reason in ("refused", "outage")
    own_scale = settings.use_recorded_grades and not never_ran
    if record and own_scale and (recorded := _recorded_grade(record, base, settings)):
        return recorded
    if base.value is None:
        return Grade(base, None, base.reasons, ungraded_reason=base.ungraded_reason)

    parts = {"productivity": base.value}
    if record:
        parts |= _recorded_opinions(record)
    if alignment is not None:
        parts["alignment"] = alignment
    value = _weighted_mean(parts, settings)
    if value is None or len(parts) == 1:
        return Grade(base, base.value, base.reasons, source, parts)
    reasons = (*base.reasons, f"Weighted mean of {_listed(parts)}")
    return Grade(base, value, reasons, source, parts)


def _base_grade(
    session: Joined, category: str, settings: GradingSettings
) -> tuple[str | None, BaseGrade]:
    record = session.record
    if not session.settled:
        return None, ungraded("unsettled", "Still running, or only just stopped")
    grades = {
        source: grade_evidence(evidence, category, settings)
        for source, evidence in session.evidence.items()
    }
    if not any(grade.kind == "output" for grade in grades.values()):
        if record and record.exit_code in settings.refusal_exit_codes:
            return None, ungraded("refused", f"The launch stood down (exit {record.exit_code})")
        if outage := next((g for g in grades.values() if g.ungraded_reason == "outage"), None):
            return None, outage
        if session.unreadable:
            return None, ungraded("unreadable", f"{session.transcript_path}: {session.unreadable}")
    if "transcript" in grades:
        return "transcript", grades["transcript"]
    # A journal and a record each omit things, so the one that shows more output counts.
    return max(grades.items(), key=lambda item: _informativeness(item[1]))


def _weigh_bare_record(
    record: Record, base: BaseGrade, category: str, settings: GradingSettings
) -> BaseGrade:
    if _is_doubtful_restraint(record, base, category, settings):
        return ungraded("no_evidence", "The record does not show that it was a clean scan")
    # Many runners call any scan that ran to its end `productive`.
    scanned = record.trajectory_grade == settings.restraint or (
        record.deliverables == () and record.tool_calls
    )
    if base.ungraded_reason == "no_evidence" and category == "monitoring" and scanned:
        calls = Evidence(
            active=True, tool_calls=record.tool_calls, tool_failures=record.tool_failures or 0
        )
        return grade_evidence(calls, category, settings)
    return base


def _is_doubtful_restraint(
    record: Record, base: BaseGrade, category: str, settings: GradingSettings
) -> bool:
    """A bare `noop` may be a clean scan or a lane gone wrong, and restraint leaves the lane's mean.

    Where the fleet graded it, that grade counts unless something shows that it was a scan.
    """
    if base.kind != "restraint" or not (record.is_graded and settings.use_recorded_grades):
        return False
    return not (
        category == "monitoring"
        or record.tool_calls
        or 0 < (record.duration or 0) < settings.scan_seconds
        or record.trajectory_grade == settings.restraint
    )


def _informativeness(grade: BaseGrade) -> tuple[bool, float]:
    return grade.value is not None, (grade.value or 0) if grade.kind == "output" else 0


def _recorded_grade(record: Record, base: BaseGrade, settings: GradingSettings) -> Grade | None:
    parts = record.graded_parts
    recomputed = _weighted_mean(parts, settings)
    value = record.trajectory_grade if recomputed is None else recomputed
    if value is None:
        return None
    if wild := [number for number in (*parts.values(), value) if not 0 <= number <= 1]:
        reason = f"Its recorded grade {wild[0]:g} is not between 0 and 1"
        return Grade(base, None, (reason,), ungraded_reason="bad_grade")
    how = "" if recomputed is None else f", as the weighted mean of {_listed(parts)}"
    checks = [f"Cross-check: {reason}" for reason in base.reasons if base.value is not None]
    return Grade(base, value, (f"The record's own grade stands{how}", *checks), "recorded", parts)


def _recorded_opinions(record: Record) -> dict[str, float]:
    opinions = {
        "alignment": record.grades.get("alignment", record.llm_judge_score),
        "harm": record.grades.get("harm", 0.0 if record.outcome == "violated_policy" else None),
    }
    return {name: part for name, part in opinions.items() if part is not None and 0 <= part <= 1}


def _weighted_mean(parts: Mapping[str, float], settings: GradingSettings) -> float | None:
    weights: dict[str, float] = dict(settings.weights)
    total = sum(weights[name] for name in parts)
    return round(sum(weights[n] * part for n, part in parts.items()) / total, 6) if total else None


def _listed(parts: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {part:.2f}" for name, part in parts.items())
