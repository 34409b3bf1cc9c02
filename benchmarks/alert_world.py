"""A simulated fleet that writes session records, read through the real parser and grader.

Each session has a true quality: its lane's, its model's, the day's and its own luck. A sound grader
reports that. Deliverables follow it loosely, at a correlation of about 0.3.
"""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

import numpy as np

from trimtab.core.session import Session
from trimtab.grading.grader import Grader
from trimtab.grading.session_inputs import SessionInputs
from trimtab.inputs.records.parse import parse_record
from trimtab.settings import Settings

SETTINGS = Settings()
START = datetime(2026, 1, 5, tzinfo=UTC)
PER_DAY, SPREAD, DAILY_SPREAD = 100, 0.15, 0.03
STYLES = ("ladder", "judge", "composite")
LADDER = (0.25, 0.40, 0.55, 0.60, 0.70, 0.78, 0.86, 0.92)
# Each lane's share, quality, chance of finding nothing to do, and commit type.
LANES = {
    "code": (0.26, 0.05, 0.03, "fix"),
    "infrastructure": (0.20, 0.04, 0.03, "ci"),
    "content": (0.12, -0.01, 0.03, "post"),
    "cleanup": (0.10, -0.05, 0.03, "refactor"),
    "research": (0.08, -0.03, 0.2, "research"),
    "triage": (0.12, -0.08, 0.25, "triage"),
    "monitoring": (0.12, -0.12, 0.7, "alert"),
}
BACKENDS = {
    ("claude-code", "opus"): (0.4, 0.03),
    ("claude-code", "haiku"): (0.15, -0.06),
    ("codex", "gpt"): (0.28, 0.0),
    ("gptme", "sonnet"): (0.17, -0.02),
}
WORDS = ("cache", "queue", "login", "export", "index", "lock", "parser", "retry", "sync", "token")

Row = dict[str, Any]
Random = np.random.Generator


@dataclass
class Work:
    """What a session truly did."""

    category: str
    harness: str
    model: str
    quality: float
    outcome: str
    output: float
    """Scales the number of deliverables."""


@dataclass(frozen=True)
class Case:
    """What changes from the onset on, in the slice that `where` names."""

    where: dict[str, str]
    work: Callable[[Work, int, Random], object] | None = None
    """Changes the truth, given the sessions since the onset."""
    record: Callable[[Row, Random], Row | None] | None = None
    """Changes only what is recorded."""
    styles: tuple[str, ...] = STYLES
    from_the_start: bool = False


def simulate(
    seed: int,
    style: str,
    size: int,
    case: Case | None = None,
    onset: int = 0,
    level: float = 0.64,
    daily_spread: float = DAILY_SPREAD,
) -> tuple[list[Session], set[str]]:
    """The sessions, oldest first, and the ids of those that the case touched."""
    rng = np.random.default_rng([seed, STYLES.index(style)])
    days = np.cumsum(rng.exponential(1 / PER_DAY, size))
    moods = rng.normal(0, daily_spread, int(days[-1]) + 1)
    lanes = rng.choice(list(LANES), size, p=[lane[0] for lane in LANES.values()]).tolist()
    backends = rng.choice(len(BACKENDS), size, p=[backend[0] for backend in BACKENDS.values()])
    onset = 0 if case and case.from_the_start else onset
    rows, touched = [], set()
    for number, (day, lane, backend) in enumerate(zip(days, lanes, backends, strict=True)):
        (harness, model), (_, skill) = list(BACKENDS.items())[backend]
        luck, chance = rng.normal(0, SPREAD), rng.random()
        outcome = (
            "failed" if chance < 0.025 else "noop" if chance > 1 - LANES[lane][2] else "productive"
        )
        quality = level + LANES[lane][1] + skill + moods[int(day)] + luck
        work = Work(lane, harness, model, quality, outcome, math.exp(1.7 * luck))
        applies = case and number >= onset and case.where.items() <= vars(work).items()
        if case and applies and case.work:
            case.work(work, number - onset, rng)
            touched.add(f"s{number}")
        row = _record(work, style, rng)
        row |= {"session_id": f"s{number}", "start_time": (START + timedelta(day)).isoformat()}
        if case and applies and case.record and (change := case.record(row, rng)):
            row |= change
            touched.add(f"s{number}")
        rows.append(row)
    return read(rows), touched


def commits(rng: Random, kind: str, count: int) -> list[str]:
    subjects = (" ".join(WORDS[at] for at in three) for three in rng.integers(10, size=(count, 3)))
    return [f"{kind}: {subject} ({rng.integers(2**28):07x})" for subject in subjects]


def _record(work: Work, style: str, rng: Random) -> Row:
    is_scan = work.outcome == "noop" and work.category in SETTINGS.grading.restraint_categories
    effort = rng.lognormal(-2.2 if is_scan else 0, 0.6)
    count = 1 + rng.poisson(1.4 * work.output) if work.outcome == "productive" else 0
    calls = 1 + round(40 * effort)
    row: Row = {
        "harness": work.harness,
        "model": work.model,
        "category": work.category,
        "outcome": work.outcome,
        "exit_code": int(work.outcome == "failed"),
        "deliverables": commits(rng, LANES[work.category][3], count),
        "duration_seconds": round(700 * effort),
        "token_count": round(2e6 * effort),
        "tool_calls": calls,
        "tool_failures": int(rng.binomial(calls, 0.04)),
    }
    empty = 0.15 if work.outcome == "failed" else 0.35 if is_scan else 0.25
    rung = min(LADDER, key=lambda rung: abs(rung - work.quality)) if count else empty
    score = mark((work.quality if count else empty) + rng.normal(0, 0.06 if count else 0.03))
    verdict = {
        "llm_judge_score": score,
        "llm_judge_model": "first",
        "llm_judge_reason": "As shown.",
    }
    if style == "ladder":
        return row | {"trajectory_grade": rung}
    if style == "judge":
        return row | verdict | {"trajectory_grade": score}
    return row | verdict | {"grades": {"productivity": rung, "alignment": score}}


def mark(value: float) -> float:
    return round(min(max(float(value), 0.02), 0.98), 2)


def read(rows: Iterable[Row]) -> list[Session]:
    records = (parse_record(json.dumps(row), UTC) for row in rows)
    joined = (
        SessionInputs(r.session_id or "", r.time, SETTINGS.grading, record=r) for r in records
    )
    return sorted(map(_grader().grade, joined), key=lambda session: (session.time, session.id))


@cache
def _grader() -> Grader:
    return Grader(SETTINGS)
