"""Computes a session's base grade from its evidence, before novelty, ratings or the judge apply.

The *ladder* maps an amount of shipped work, in units (see `output`), to a grade. Each of its
(units, grade) points is a *rung*.
"""

from dataclasses import dataclass
from itertools import pairwise

from trimtab.core.evidence import Evidence
from trimtab.core.session import WorkKind
from trimtab.core.taxonomy import NOT_LANES
from trimtab.core.text import some_of
from trimtab.grading.novelty import NO_HISTORY, Novelty
from trimtab.grading.output import Output, measure_output
from trimtab.settings.grading import GradingSettings

WRITE_UP_PHRASES = 30
WRITE_UP_SHARE = 0.5
"""A journal that names no output counts as a written report if this share of its phrases is new."""
PROVEN_FROM = 1.5
"""A proven change of this many units (about 30 lines) keeps the first rung despite repetition."""


@dataclass(frozen=True, slots=True)
class BaseGrade:
    value: float | None
    kind: WorkKind | None
    reasons: tuple[str, ...]
    deliverables: int | None = None
    ungraded_reason: str | None = None
    proven: float = 0.0
    """The part of `value` that git or a tool confirms. The repetition penalty stops at this."""
    is_hollow: bool = False
    """Whether its only output is changes that do not count, such as generated files."""


def grade_evidence(
    evidence: Evidence, category: str, settings: GradingSettings, novelty: Novelty = NO_HISTORY
) -> BaseGrade:
    output = measure_output(evidence, settings, novelty.ledgers)
    kind: WorkKind
    if output.pieces:
        kind, value = "output", _output_grade(evidence, output, category, settings)
        reason = f"Output: {output.description}"
    elif output.changes.is_hollow:
        left_something = output.changes.not_counted.leaves_something
        kind = "output" if left_something else "fruitless"
        value = settings.small_output if left_something else settings.fruitless
        reason = "It changed files, but almost none of the lines are new work"
    elif evidence.outage:
        return ungraded("outage", f"It never got to work: {evidence.outage}")
    elif evidence.answered:
        return ungraded("answered", "A question was asked and answered")
    elif _is_a_write_up(evidence, output, novelty):
        kind, value = "output", _unshipped_grade(1, category, settings)
        reason = "Output: a written report in its journal"
    elif without_output := _kind_without_output(evidence, output, novelty, category, settings):
        kind, reason = without_output
        value = getattr(settings, kind)
    elif evidence.is_account and novelty.share < WRITE_UP_SHARE:
        kind, value = "bookkeeping", settings.bookkeeping
        reason = f"It only repeats earlier sessions, most of all {novelty.closest}"
    else:
        return ungraded("no_evidence", "Nothing shows what the session did or did not do")

    reasons = [f"{reason} ({value:.2f})", *output.changes.not_counted.describe()]
    if kind == "output" and evidence.is_account and evidence.failed:
        # A journal that admits failure is believed without proof.
        cost = max(value - settings.fruitless, 0) / 2
        value -= cost
        reasons.append(f"Its journal says that it failed (-{cost:.2f})")
    if kind != "restraint" and _error_rate(evidence) > settings.error_rate:
        # Errors never push a session that tried below one that did nothing.
        cost = min(settings.error_penalty, max(value - settings.dead, 0))
        value -= cost
        reasons.append(
            f"{evidence.tool_failures} of {evidence.tool_calls} tool calls failed (-{cost:.2f})"
        )
    proven = min(value, _proven(evidence, output, settings))
    pieces = output.pieces or int(kind == "output")
    is_hollow = output.changes.is_hollow and not output.pieces
    return BaseGrade(round(value, 4), kind, tuple(reasons), pieces, None, proven, is_hollow)


def _output_grade(
    evidence: Evidence, output: Output, category: str, settings: GradingSettings
) -> float:
    changes = output.changes
    is_only_text = changes.is_counted and not changes.has_source
    if is_only_text and output.units < 1:
        return _climb(output.units, [(0, settings.small_output), *_rungs(settings)])
    grade = _unshipped_grade(output.activity, category, settings)
    if output.units or evidence.findings:
        grade = max(grade, _shipped_grade(output.units, settings))
    return min(grade, settings.ceiling)


def _proven(evidence: Evidence, output: Output, settings: GradingSettings) -> float:
    changes = output.changes
    # With a journal, changes to prose or data prove nothing: they may be as repetitive as it is.
    is_text = bool(changes.files) and not changes.has_source
    if not (evidence.shown and (changes.files or changes.commits)) or (
        is_text and evidence.is_account
    ):
        return 0.0
    if evidence.verified and not evidence.is_account:
        return settings.ceiling
    full = PROVEN_FROM if changes.is_counted else 1
    return _climb(changes.size, [(0, settings.bookkeeping), (full, _rungs(settings)[0][1])])


def _unshipped_grade(activity: int, category: str, settings: GradingSettings) -> float:
    solid = (settings.solid_output_from, settings.solid_output)
    if category in settings.restraint_categories or activity >= settings.solid_output_from:
        return settings.solid_output
    return _climb(activity, [(1, settings.small_output), solid])


def _shipped_grade(units: float, settings: GradingSettings) -> float:
    extra = max(units - settings.top_rung[0], 0)
    return _climb(units, _rungs(settings)) + settings.per_extra_unit * extra


def _rungs(settings: GradingSettings) -> list[tuple[float, float]]:
    """The ladder's (units, grade) points. Any shipped work, however small, earns the first rung."""
    return sorted((max(units, 1), grade) for units, grade in (*settings.ladder, settings.top_rung))


def _climb(amount: float, rungs: list[tuple[float, float]]) -> float:
    """The grade for `amount`: linear between rungs, and constant beyond the first and last."""
    for (start, low), (end, high) in reversed(list(pairwise(rungs))):
        if amount >= start:
            return high if amount >= end else low + (high - low) * (amount - start) / (end - start)
    return rungs[0][1]


def _is_a_write_up(evidence: Evidence, output: Output, novelty: Novelty) -> bool:
    said_otherwise = (
        evidence.stood_down or evidence.failed or evidence.watched_ci or evidence.active is False
    )
    kept_notes = evidence.files or _kept_state(evidence, output)
    return _has_news(evidence, novelty) and not (evidence.shown or said_otherwise or kept_notes)


def _has_news(evidence: Evidence, novelty: Novelty) -> bool:
    # Ask for less if no activity was recognised: the entry may be in a language that the rules do
    # not know, where even a brief one may be all about work.
    needed = WRITE_UP_PHRASES if evidence.active else WRITE_UP_PHRASES / 3
    return evidence.is_account and novelty.new_phrases >= needed and novelty.share >= WRITE_UP_SHARE


def _kept_state(evidence: Evidence, output: Output) -> bool:
    return evidence.only_bookkeeping or "state" in output.changes.notes.values()


def _kind_without_output(
    evidence: Evidence, output: Output, novelty: Novelty, category: str, settings: GradingSettings
) -> tuple[WorkKind, str] | None:
    notes = output.changes.notes
    if evidence.watched_ci:
        return "ci_watch", "It only watched CI and repeated the status of tasks"
    if _kept_state(evidence, output):
        state = some_of([name for name, role in notes.items() if role == "state"])
        return "bookkeeping", f"Only bookkeeping, such as updating notes{state and ': '}{state}"
    looked = bool(evidence.active or evidence.tool_calls or evidence.found_nothing)
    may_rest = (
        evidence.stood_down
        or (category in settings.restraint_categories and not _has_news(evidence, novelty))
        or (evidence.found_nothing and category in NOT_LANES)
    )
    if looked and may_rest and _ended_cleanly(evidence, settings):
        return "restraint", "Restraint: it looked, found nothing to do, and stopped"
    if notes and not (evidence.failed or evidence.cut_short):
        return "bookkeeping", "Only wrote its journal"
    if looked or (evidence.failed and evidence.active is None):
        why = "ended in errors" if may_rest or evidence.failed else "produced nothing"
        return "fruitless", f"Worked, but {'was stopped' if evidence.cut_short else why}"
    if evidence.active is False or evidence.tool_calls == 0:
        return "dead", "It made no tool calls and produced nothing"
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
