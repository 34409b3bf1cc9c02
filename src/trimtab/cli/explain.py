"""`trimtab explain`."""

from collections.abc import Iterable
from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import say
from trimtab.core.session import Session, fields_of
from trimtab.core.text import one_line
from trimtab.grading.judge.verdicts import doubt
from trimtab.report.dollars import session_cost_text, shares_text
from trimtab.report.explanation import explain
from trimtab.settings import load_settings
from trimtab.state import StateDir

_NOT_STEERING = {
    "interactive": "A person drove it turn by turn, so it does not steer",
    "other_project": "It ran outside this workspace, so it does not steer",
}


@click.command("explain")
@click.argument("session_id", metavar="ID")
@common_options
def command(workspace: Path, state: StateDir, as_json: bool, session_id: str) -> None:
    """Show why a session got its category and grade. Any unique part of its id will do."""
    explanation = explain(state, session_id)
    if as_json:
        return print_json(explanation.as_document())

    session, alerts, set_aside = explanation
    _section(session.title or session.id, _circumstances(session))
    if session.commit_subjects:
        _section("Commits", (one_line(subject, 200) for subject in session.commit_subjects))
    secondary = f", also {session.secondary}" if session.secondary else ""
    _section(
        f"Category: {session.category}{secondary} "
        f"(by {session.category_source}, confidence {session.confidence:.2f})",
        session.category_reasons,
    )
    judge = load_settings(workspace).judge
    far_from_evidence = doubt(session.judge_score, session.evidence_grade, session.kind, judge)
    grade = f"none ({session.ungraded_reason})"
    if session.grade is not None:
        grade = f"{session.grade:.2f} (source: {session.grade_source})"
    _section(f"Grade: {grade}", [*session.grade_reasons, _judgement(session), far_from_evidence])
    _section(f"Cost: {session_cost_text(fields_of(session))}", _usage(session))
    if session.outcome:
        score = (
            f"{session.health_grade}, {session.health_score}"
            if session.health_grade
            else "unscored"
        )
        _section(
            f"Health: {score} ({session.outcome}, {session.outcome_confidence} confidence)",
            (f"-{points} {name.replace('_', ' ')}" for name, points in session.penalties.items()),
        )
    notes = [_NOT_STEERING.get(session.not_steering or ""), *(alert["message"] for alert in alerts)]
    if any(notes):
        _section("Steering" + (": set aside" if set_aside else ""), notes)
    return None


def _circumstances(session: Session) -> list[str | None]:
    duration = session.duration_seconds
    facts = (session.harness, session.model, session.project, duration and f"{duration:,.0f} s")
    return [
        f"{session.id}, {session.time:%Y-%m-%d %H:%M} UTC (time from: {session.time_source})",
        session.agent and f"Agent: {one_line(session.agent)}",
        ", ".join(str(fact) for fact in facts if fact),
        session.journal_path and f"Journal: {session.journal_path}",
        session.transcript_path and f"Transcript: {session.transcript_path}",
    ]


def _usage(session: Session) -> list[str]:
    kinds = (
        f"{count:,} {kind.replace('_', ' ')}" for kind, count in session.tokens_by_kind.items()
    )
    tokens = ", ".join(kinds)
    return [shares_text(session.cost_by_model), tokens and f"Tokens: {tokens}"]


def _judgement(session: Session) -> str | None:
    if session.judge_score is not None:
        return (
            f"Judge {session.judge or ''}: {session.judge_score:.2f}. {session.judge_reason or ''}"
        )
    return session.judge_failure and f"The judge gave no score: {session.judge_failure}"


def _section(heading: str, lines: Iterable[str | None]) -> None:
    say(heading, "bold")
    for line in filter(None, lines):
        say(f"  {line}")
    say()
