"""`trimtab explain`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from trimtab.cli.options import common_options, print_json
from trimtab.cli.terminal import say
from trimtab.core.session import Session, fields_of
from trimtab.core.text import one_line
from trimtab.core.ungraded import UNGRADED
from trimtab.grading.judge.verdicts import doubt
from trimtab.report.dollars import session_cost_text, shares_text
from trimtab.report.explanation import explain
from trimtab.settings import load_settings
from trimtab.state import StateDir

_NOT_STEERING = {
    "interactive": "A person was at the keyboard, so it does not count towards the advice",
    "other_project": "It ran outside this workspace, so it does not count towards the advice",
}
_PENALTIES = {
    "outcome_errored": "ending in an error", "outcome_abandoned": "stopping before it was done",
    "tool_failure_signals": "failed tool calls", "tool_retries": "repeating a tool call",
    "edit_churn": "editing one file again and again", "consecutive_failures": "failures in a row",
    "compactions": "filling its context more than once",
    "mid_task_compactions": "filling its context in the middle of a task",
    "context_pressure_high": "nearly filling its context",
}  # fmt: skip
_GRADED_BY = {
    "rating": "by your rating", "judge": "by the judge", "recorded": "as given in its record",
    "git": "from its commits", "transcript": "from its transcript", "journal": "from its journal",
    "record": "from its record",
}  # fmt: skip
_CLASSIFIED_BY = {
    "label": "by your label", "declared": "as its record or journal says", "judge": "by the judge",
    "intent": "by what it was asked to do", "model": "as learnt from this workspace's labels",
    "rules": "guessed from its words and file names",
}  # fmt: skip


@click.command("explain")
@click.argument("session_id", metavar="ID")
@click.option("-v", "--verbose", is_flag=True, help="Show the words behind its category too.")
@common_options
def command(
    workspace: Path, state: StateDir, as_json: bool, session_id: str, verbose: bool
) -> None:
    """Show why a session got its category and grade. Any unique part of its id will do."""
    explanation = explain(state, session_id)
    if as_json:
        return print_json(explanation.as_document())

    session, alerts, set_aside = explanation
    _section(session.title or session.id, _circumstances(session))
    if session.commit_subjects:
        _section("Commits", (one_line(subject, 200) for subject in session.commit_subjects))
    _section(_category(session), session.category_reasons if verbose else ())
    judge = load_settings(workspace).judge
    far_from_evidence = doubt(session.judge_score, session.evidence_grade, session.kind, judge)
    grade = f"none, as it {UNGRADED.get(session.ungraded_reason or '', 'was not graded')}"
    if session.grade is not None:
        grade = f"{session.grade:.2f} out of 1, {_GRADED_BY.get(session.grade_source or '', '')}"
    _section(f"Grade: {grade}", [*session.grade_reasons, _judgement(session), far_from_evidence])
    _section(f"Cost: {session_cost_text(fields_of(session))}", _usage(session))
    if session.outcome:
        _section(_health(session), _penalties(session))
    notes = [_NOT_STEERING.get(session.not_steering or ""), *(alert["message"] for alert in alerts)]
    if any(notes):
        _section("Of note" + ": an alert has set its grade aside" * set_aside, notes)
    return None


def _category(session: Session) -> str:
    if not (how := _CLASSIFIED_BY.get(session.category_source)):
        return "No category: too little text"
    secondary = f" and some {session.secondary}" if session.secondary else ""
    return f"Category: {session.category}{secondary}, {how}"


def _health(session: Session) -> str:
    score = f"{session.health_grade}, {session.health_score} out of 100"
    return f"Health: {score if session.health_grade else 'no score'}. Outcome: {session.outcome}"


def _penalties(session: Session) -> Iterator[str]:
    yield "Health is how smoothly it ran. The grade is what its work was worth."
    for name, points in session.penalties.items():
        yield f"{points} points off for {_PENALTIES.get(name, name)}"


def _circumstances(session: Session) -> list[str | None]:
    duration = session.duration_seconds
    facts = {
        "Harness": session.harness,
        "Model": session.model,
        "Project": session.project,
        "Duration": duration and f"{duration:,.0f} s",
    }
    return [
        f"{session.id}, {session.time:%Y-%m-%d %H:%M} UTC",
        session.agent and f"Agent: {one_line(session.agent)}",
        ". ".join(f"{name}: {fact}" for name, fact in facts.items() if fact),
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
