"""Builds a session's `Session` row from its inputs, category, judge's opinion and rating."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from trimtab.core.redaction import redact
from trimtab.core.session import Session, fields_of
from trimtab.core.text import one_line
from trimtab.core.timeline import Stretch, hourly, scaled, spent_until, timeline_of
from trimtab.core.usage import Cost
from trimtab.grading.category import Category, apply_judge_category
from trimtab.grading.corroboration import shown_by_git
from trimtab.grading.precedence import grade_session
from trimtab.grading.ratings import rated_kind
from trimtab.grading.session_inputs import SessionInputs
from trimtab.inputs.bookkeeping import is_upkeep
from trimtab.inputs.git.subjects import without_run_tag
from trimtab.inputs.git.work import commit_ids
from trimtab.inputs.journals.blockers import blockers_in, says_stopped
from trimtab.inputs.prices import cost_of
from trimtab.inputs.records.record import Record
from trimtab.inputs.worktrees import project_name
from trimtab.settings import Settings
from trimtab.settings.cost import Price

MAIN_FILES, MAIN_SUBJECTS = 5, 10


class Opinion(NamedTuple):
    """A judge's result for a session. The field names match those of `Session`."""

    judge: str | None = None
    judge_score: float | None = None
    judge_reason: str | None = None
    judge_failure: str | None = None
    judge_category: str | None = None


def describe_session(
    session: SessionInputs,
    category: Category,
    opinion: Opinion,
    rating: str | None,
    settings: Settings,
    grader_version: str,
) -> Session:
    # Grade before applying the judge's category, so the evidence stays an independent check on it.
    verdict = opinion.judge_score
    grade = grade_session(session, category.category, verdict, rating, settings.grading)
    category = apply_judge_category(category, opinion.judge_category)
    record, transcript = session.record, session.transcript
    if record and verdict is None:
        opinion = _recorded_opinion(record) or opinion
    deliverables = grade.base.deliverables
    if deliverables is None and record and record.deliverables is not None:
        deliverables = 0
    evidence = session.evidence.values()
    blocked = any(found.blocked for found in evidence)
    shipped = grade.base.kind == "output" and not any(found.failed for found in evidence)
    return Session(
        id=session.id,
        time=session.time,
        time_source=session.time_source,
        title=one_line(session.title),
        agent=session.agent and one_line(redact(session.agent), 60),
        journal_path=session.journal_path,
        journal_digest=session.journal.digest if session.journal else None,
        transcript_path=session.transcript_path,
        not_steering=session.not_steering,
        commit_ids=commit_ids(session.commits, (c for found in evidence for c in found.commits)),
        commit_subjects=tuple(commit.subject for commit in session.commits),
        grade=grade.value,
        grade_source=grade.source,
        grade_parts=grade.parts,
        grade_reasons=grade.reasons,
        grader_version=grader_version,
        ungraded_reason=grade.ungraded_reason,
        kind=rated_kind(rating, grade.base.kind) if rating else grade.base.kind,
        rating=rating,
        unrated_grade=grade.unrated,
        own_verdict=verdict is not None,
        evidence_grade=grade.base.value,
        deliverables=deliverables,
        blocked=blocked,
        blockers=blockers_of(session, shipped=shipped, blocked=blocked),
        failed=grade.ungraded_reason != "refused" and any(found.failed for found in evidence),
        unknown_events=transcript.unknown_events if transcript else {},
        **fields_of(category),
        **opinion._asdict(),
        **_committed_work(session),
        **_circumstances(session),
        **_spending(session, settings),
        **(_from_record(record, settings) if record else {})
        | (fields_of(session.health) if session.health else {}),
    )


def _committed_work(session: SessionInputs) -> dict[str, Any]:
    shown = shown_by_git(session)
    is_counted = session.git_covers and any(commit.lines for commit in session.commits)
    worded = shown.commits_by_worth() if session.headline else []
    subjects = (without_run_tag(it.subject) for it in worded if not is_upkeep(it.subject))
    return {
        "git_lines": sum(lines or 1 for lines in shown.files.values()) if is_counted else None,
        "main_files": tuple(map(redact, shown.by_worth()[:MAIN_FILES])),
        "main_subjects": tuple(dict.fromkeys(subjects))[:MAIN_SUBJECTS],
    }


def _circumstances(session: SessionInputs) -> dict[str, Any]:
    record, transcript, journal = session.record, session.transcript, session.journal

    def first(name: str) -> Any:
        values = (getattr(source, name, None) for source in (record, transcript, journal))
        return next(filter(None, values), None)

    folder = (transcript and transcript.cwd) or (record and record.project)
    durations = (
        record and record.duration,
        transcript and transcript.duration_seconds,
        journal and journal.duration_seconds,
    )
    known = [seconds for seconds in durations if seconds is not None]
    return {
        "harness": first("harness") or session.git_harness,
        "model": first("model") or session.git_model,
        "project": project_name(folder) if folder else None,
        "duration_seconds": next(filter(None, known), 0.0) if known else None,
    }


def _spending(session: SessionInputs, settings: Settings) -> dict[str, Any]:
    cost = session_cost(session, settings.cost.prices)
    by_kind = cost.tokens_by_kind
    return {
        "tokens": sum(by_kind.values()) or None,
        "tokens_by_kind": by_kind,
        "cost_usd": cost.usd,
        "cost_source": cost.source,
        "cost_by_model": cost.by_model,
        "cost_timeline": cost.timeline,
        "unpriced_tokens": cost.unpriced_tokens,
    }


def _from_record(record: Record, settings: Settings) -> dict[str, Any]:
    return {
        "has_record": True,
        "recommended_category": settings.categories.canonical(record.recommended_category),
        "recorded_grade": record.trajectory_grade,
        "recorded_parts": record.grades,
        "recorded_outcome": record.outcome,
        "exit_code": record.exit_code,
        "tool_calls": record.tool_calls,
        "tool_failures": record.tool_failures,
    }


def _recorded_opinion(record: Record) -> Opinion | None:
    score = record.llm_judge_score
    if score is None:
        score = record.grades.get("alignment")
    judge = " ".join(filter(None, (record.llm_judge_model, record.llm_judge_rubric))) or None
    if score is None:
        return Opinion(judge, judge_failure="no score was recorded") if judge else None
    if not 0 <= score <= 1:
        return Opinion(judge, judge_failure=f"the score {score:g} is not between 0 and 1")
    return Opinion(judge, score, record.llm_judge_reason)


def blockers_of(session: SessionInputs, *, shipped: bool, blocked: bool) -> tuple[str, ...]:
    """What the session says is blocking work, in its own words.

    If it shipped, waiting for a review is left out. If it was blocked and shipped nothing, its
    goal is added as the thing that was blocked.
    """
    journal, transcript, record = session.journal, session.transcript, session.record
    closing = (
        transcript.last_message if transcript else "",
        record.failure_reason if record else "",
    )
    found = [*(journal.blockers if journal else ()), *blockers_in(filter(None, closing))]
    if shipped and not blocked:
        found = list(filter(says_stopped, found))
    elif blocked and not shipped and journal:
        found += journal.text_of("goal").splitlines()[:1]
    return tuple(dict.fromkeys(found))


def session_cost(session: SessionInputs, prices: Mapping[str, Price]) -> Cost:
    cost = _whole_cost(session, prices)
    if session.cut_off:
        return replace(cost, timeline=spent_until(cost.timeline, session.cut_off))
    return cost


def _whole_cost(session: SessionInputs, prices: Mapping[str, Price]) -> Cost:
    """The cost in the record, else the transcript's cost, else the price of the record's tokens."""
    record, seen = session.record, session.transcript.cost if session.transcript else Cost()
    if record is None or (seen.usd is not None and not record.cost_usd):
        return seen
    usage = record.usage._replace(usd=record.cost_usd or 0, at=session.time.timestamp())
    recorded = cost_of([usage], prices)
    if (usd := recorded.usd) is None:
        return seen if seen.tokens else recorded
    if seen.usd:
        timeline = scaled(seen.timeline, usd / seen.usd)
    else:
        model = usage.model or "unknown"
        timeline = timeline_of((model, at, usd * share) for at, share in hourly(_at_work(session)))
    tokens = seen.tokens if record.cost_usd and seen.tokens else recorded.tokens
    return Cost(recorded.source, timeline, tokens)


def _at_work(session: SessionInputs) -> list[Stretch]:
    if session.transcript and session.transcript.at_work:
        return session.transcript.at_work
    start, record = session.time.timestamp(), session.record
    seconds = record.duration if record and record.start_time else None
    return [(start, start + (seconds or 0))]
