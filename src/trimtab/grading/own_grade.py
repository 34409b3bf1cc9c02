"""Computes Trimtab's own grade for a session, from its most informative input."""

from dataclasses import replace
from math import exp

from trimtab.core.evidence import Evidence
from trimtab.core.text import some_of
from trimtab.grading.blanks import is_blank
from trimtab.grading.corroboration import corroborated, shows_work
from trimtab.grading.ladder import BaseGrade, grade_evidence, ungraded
from trimtab.grading.novelty import Novelty
from trimtab.grading.session_inputs import SessionInputs
from trimtab.inputs.records.record import Record
from trimtab.settings.grading import GradingSettings

BRIEF = 30
"""Every journal entry has about this many new phrases, so only those beyond it earn anything."""
THOROUGH = 100
"""This many new phrases beyond `BRIEF` earn about two thirds of the largest possible gain."""
BEST_FROM_WORDS = 0.70
"""New phrases cannot raise a grade above this, or above restraint if there was no output."""
STALE = 0.25
"""A session only repeats earlier ones if less than this share of its phrases is new."""
UNCONFIRMED = 0.50
"""The most that a journal earns if the commits that it cites do not exist."""
_SMALLEST_MOVE = 0.005


def own_grade(
    session: SessionInputs, category: str, settings: GradingSettings
) -> tuple[str | None, BaseGrade]:
    """The name of the input that the grade is based on, such as "journal", and the grade."""
    source, base = _base_grade(session, category, settings)
    if session.record and source == "record":
        base = _weigh_bare_record(session.record, base, category, settings)
    return source, base


def _base_grade(
    session: SessionInputs, category: str, settings: GradingSettings
) -> tuple[str | None, BaseGrade]:
    record = session.record
    if not session.settled:
        return None, ungraded("unsettled", "Still running, or only just stopped")
    grades = {source: _grade_of(session, source, category, settings) for source in session.evidence}
    if not any(grade.kind == "output" for grade in grades.values()):
        if record and record.exit_code in settings.refusal_exit_codes:
            return None, ungraded("refused", f"It refused to start (exit code {record.exit_code})")
        if outage := next((g for g in grades.values() if g.ungraded_reason == "outage"), None):
            return None, outage
        if session.unreadable:
            return None, ungraded("unreadable", f"{session.transcript_path}: {session.unreadable}")
    if "transcript" in grades:
        return "transcript", grades["transcript"]
    # A journal and a record each omit things, so the one that shows more output counts.
    return max(grades.items(), key=lambda item: _informativeness(item[1]))


def _grade_of(
    session: SessionInputs, source: str, category: str, settings: GradingSettings
) -> BaseGrade:
    evidence = corroborated(session, source)
    grade = grade_evidence(evidence, category, settings, session.novelty)
    if grade.value is not None and is_blank(session, source):
        return ungraded("no_evidence", f"Its {source} does not say what the session did")
    grade = _weigh_novelty(grade, evidence, session.novelty, settings)
    if source == "journal" and session.missing_commits and not shows_work(session):
        return _unconfirmed(grade, session.missing_commits)
    return grade


def _unconfirmed(grade: BaseGrade, ids: tuple[str, ...]) -> BaseGrade:
    if grade.value is None or grade.value <= UNCONFIRMED:
        return grade
    cost = grade.value - UNCONFIRMED
    reason = f"The repository has no commit {some_of(list(ids))} (-{cost:.2f})"
    return replace(grade, value=UNCONFIRMED, reasons=(*grade.reasons, reason))


def _weigh_bare_record(
    record: Record, base: BaseGrade, category: str, settings: GradingSettings
) -> BaseGrade:
    if _is_doubtful_restraint(record, base, category, settings):
        return ungraded(
            "no_evidence", "The record does not show whether it found nothing to do, or failed"
        )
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
    """Whether a record that its fleet graded looks like restraint, but shows no sign of a scan.

    A bare `noop` may be a clean scan or a failure. Restraint is left out of its category's average,
    so calling a failure restraint would hide it.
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


def _weigh_novelty(
    grade: BaseGrade, evidence: Evidence, novelty: Novelty, settings: GradingSettings
) -> BaseGrade:
    """Raise a grade for what is new in the session's words, and lower it for what they repeat."""
    if grade.value is None or grade.kind in ("dead", "ci_watch"):
        return grade
    if grade.kind == "restraint":
        if evidence.found_nothing or not evidence.blocked or novelty.share >= STALE:
            return grade
        reason = f"Only said again that it is blocked, like {novelty.closest}"
        value = settings.bookkeeping
        return BaseGrade(value, "bookkeeping", (f"{reason} ({value:.2f})",), 0)

    has_output = grade.kind == "output" and not (evidence.failed or grade.is_hollow)
    best = BEST_FROM_WORDS if has_output else settings.restraint
    depth = 1 - exp(-max(novelty.new_phrases - BRIEF, 0) / THOROUGH)
    gain = max(best - grade.value, 0) * depth if evidence.is_account else 0.0
    at_stake = max(grade.value + gain - max(settings.bookkeeping, grade.proven), 0)
    repeated = 1 - novelty.share
    # A short closing message or commit subject may be boilerplate, so repeating it costs less.
    sureness = 1 if evidence.is_account else min(novelty.phrases / BRIEF, 1)
    # Squared, since even fresh work shares a template and a vocabulary with earlier sessions.
    loss = at_stake * sureness * repeated**2
    moves = {
        "Its journal describes things that earlier sessions did not": gain,
        f"{repeated:.0%} of the wording of its notes and commit subjects repeats earlier sessions, "
        "most of all "
        f"{novelty.closest}": -loss,
    }
    made = {why: move for why, move in moves.items() if abs(move) >= _SMALLEST_MOVE}
    reasons = (*grade.reasons, *(f"{why} ({move:+.2f})" for why, move in made.items()))
    return replace(grade, value=round(grade.value + sum(made.values()), 4), reasons=reasons)
