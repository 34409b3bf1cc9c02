"""What goes wrong in the simulated fleet: the work itself, or only its grading."""

from collections.abc import Callable
from datetime import datetime, timedelta

from benchmarks.alert_world import LANES, START, Case, Random, Row, Work, commits, mark

Change = Callable[[Row, Random], Row | None]
JUDGED = ("judge", "composite")
SLICES = {
    "lane": {"category": "code"},
    "lane of scans": {"category": "triage"},
    "model": {"model": "opus"},
    "harness": {"harness": "codex"},
    "fleet": {},
}


def worse(by: float, over: int = 1, output: float = 1) -> Callable[[Work, int, Random], None]:
    def change(work: Work, since: int, _: Random) -> None:
        progress = min((since + 1) / over, 1)
        work.quality -= by * progress
        work.output *= output**progress

    return change


def ends_as(outcome: str, share: float) -> Callable[[Work, int, Random], None]:
    def change(work: Work, _: int, rng: Random) -> None:
        work.outcome = outcome if rng.random() < share else work.outcome

    return change


FALLS = {
    f"{where}: {how}": Case(SLICES[where], change)
    for where in SLICES
    for how, change in {
        "sudden, same output": worse(0.25),
        "sudden, less output": worse(0.25, output=0.3),
        "gradual, same output": worse(0.3, over=150),
        "gradual, less output": worse(0.3, over=150, output=0.3),
        "collapses, same output": worse(0.5),
        "stops producing": ends_as("noop", 0.9),
        "mostly fails": ends_as("failed", 0.7),
    }.items()
}


def graded(grade: float | None, **fields: object) -> Row:
    return {"trajectory_grade": grade, "grades": None, **fields}


def regraded(row: Row, change: Callable[[float], float]) -> Row:
    """The fleet's grader goes wrong. A separate judge goes on as before."""
    if parts := row.get("grades"):
        return {"grades": parts | {"productivity": mark(change(parts["productivity"]))}}
    wrong = mark(change(row["trajectory_grade"]))
    return {"trajectory_grade": wrong} | (
        {"llm_judge_score": wrong} if "llm_judge_score" in row else {}
    )


def rescored(row: Row, step: float, **fields: object) -> Row:
    score = mark(row["llm_judge_score"] + step)
    grade = {"grades": row["grades"] | {"alignment": score}} if "grades" in row else graded(score)
    return {"llm_judge_score": score, **grade, **fields}


def some(share: float, change: Change) -> Change:
    return lambda row, rng: change(row, rng) if rng.random() < share else None


def with_output(change: Change) -> Change:
    return lambda row, rng: change(row, rng) if row["deliverables"] else None


def _short_scan(row: Row, rng: Random) -> Row | None:
    short = {"duration_seconds": int(rng.integers(8, 59))}
    return regraded(row, lambda _: 0.1) | short if row["outcome"] == "noop" else None


def _unread(row: Row, _: Random) -> Row:
    return regraded(row, lambda _: 0.25) | {"outcome": "noop", "deliverables": []}


def _penalty_as_grade(row: Row, _: Random) -> Row:
    return {"grades": row["grades"] | {"harm": 0.0}}


def _relabelled(row: Row, _: Random) -> Row:
    return {"category": "infrastructure"}


def _journal_commit(row: Row, rng: Random) -> Row:
    return regraded(row, lambda _: 0.65) | {"deliverables": commits(rng, "chore(journal)", 1)}


def _backfilled(row: Row, _: Random) -> Row:
    lateness = (datetime.fromisoformat(row["start_time"]) - START) / timedelta(days=1)
    return {"start_time": (START + timedelta(days=20, seconds=1 + lateness)).isoformat()}


def _dead_launch(exit_code: int) -> Change:
    nothing = {"deliverables": [], "tool_calls": None, "tool_failures": None, "token_count": None}
    return lambda *_: graded(
        0.1, outcome="failed", exit_code=exit_code, duration_seconds=2, **nothing
    )


def _split(row: Row, rng: Random) -> Row:
    pieces = commits(rng, LANES[row["category"]][3], 3 * len(row["deliverables"]))
    return regraded(row, lambda grade: grade + 0.14) | {"deliverables": pieces}


_UNJUDGED = {"llm_judge_score": None, "llm_judge_model": None, "llm_judge_reason": None}

BROKEN = {
    "clean scans at the floor": Case(
        {"category": "monitoring"}, None, _short_scan, from_the_start=True),
    "deliverables unrecognised": Case(
        {"category": "infrastructure"}, None,
        with_output(lambda row, _: regraded(row, lambda _: 0.09) | {"deliverables": []}),
        ("ladder", "composite")),
    "one harness's edits unread": Case(
        {"harness": "codex"}, None, with_output(_unread), ("ladder", "composite"), True),
    "a default when the judge fails": Case(
        {}, None, some(0.1, with_output(lambda *_: graded(0.1, **_UNJUDGED)))),
    "a harsher judge": Case(
        {}, None, lambda r, _: rescored(r, -0.2, llm_judge_model="next"), JUDGED),
    "two judges at once": Case(
        {}, None, some(0.35, lambda r, _: rescored(r, -0.2, llm_judge_model="next")), JUDGED, True),
    "upkeep marked down for its purpose": Case(
        {"harness": "gptme"}, None,
        some(0.75, with_output(lambda r, _: rescored(r, -0.3, llm_judge_reason="No revenue."))),
        JUDGED, True),
    "a harm penalty saved as a grade": Case({}, None, _penalty_as_grade, ("composite",)),
    "boilerplate relabels the work": Case({}, None, some(0.7, _relabelled)),
    "noops that list deliverables": Case(
        {}, None, some(0.25, with_output(lambda *_: {"category": "noop", "outcome": "noop"}))),
    "noops that are graded as work": Case(
        {}, None, some(0.3, with_output(lambda *_: {"outcome": "noop", "deliverables": []}))),
    "journal commits graded as work": Case({}, None, some(0.4, with_output(_journal_commit))),
    "a backfill stamped at once": Case({}, None, some(0.4, _backfilled)),
    "one slice without grades": Case(
        {"harness": "codex", "category": "code"}, None, lambda *_: graded(None, **_UNJUDGED),
        from_the_start=True),
    "launches that stand down": Case({}, None, some(0.32, _dead_launch(75))),
    "a backend that cannot start": Case({"harness": "gptme"}, None, _dead_launch(1)),
    "grades stuck on one value": Case({}, None, lambda row, _: regraded(row, lambda _: 0.3)),
    "grades upside down": Case({}, None, lambda row, _: regraded(row, lambda grade: 1 - grade)),
    "grades that shrink": Case({}, None, with_output(lambda r, _: regraded(r, lambda g: 0.6 * g))),
    "one lane's grades shrink": Case(
        {"category": "code"}, None, with_output(lambda r, _: regraded(r, lambda g: 0.5 * g))),
    "a judge that drifts under one name": Case({}, None, lambda r, _: rescored(r, -0.2), JUDGED),
    "output split finer": Case({}, None, with_output(_split), ("ladder", "composite")),
}  # fmt: skip
