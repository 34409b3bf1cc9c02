"""Records as gptme-sessions writes them, taken through the real parser and grader."""

import json
import random
from datetime import UTC, timedelta
from functools import cache

from tests.alerts.builders import BACKENDS, SETTINGS, START, noisy
from trimtab.grading.grader import Grader
from trimtab.grading.session_inputs import SessionInputs
from trimtab.inputs.records.parse import parse_record

_GRADER = Grader(SETTINGS)
COMMIT_TYPES = {"code": "fix", "infrastructure": "ci", "content": "post", "cleanup": "refactor"}
WORDS = ("cache", "queue", "login", "export", "index", "lock", "parser", "retry", "sync", "token")


def records(size=300, *, judged=False):
    """A sound fleet whose grades follow its output. One session in twenty does nothing."""
    rng = random.Random(0)
    rows = []
    for number in range(size):
        harness, model = rng.choice(BACKENDS)
        category, grade = rng.choice(list(COMMIT_TYPES)), noisy(rng, 0.68)
        commits = max(round(rng.gauss(7 * grade - 1.5, 0.7)), 1)
        row = {
            "session_id": f"s{number}",
            "timestamp": (START + timedelta(minutes=30 * number)).isoformat(),
            "harness": harness,
            "model": model,
            "category": category,
            "outcome": "productive",
            "duration_seconds": rng.randint(200, 2000),
            "token_count": rng.randint(200_000, 900_000),
            "deliverables": [commit(rng, COMMIT_TYPES[category]) for _ in range(commits)],
            "trajectory_grade": grade,
            "llm_judge_score": None,
        }
        if number % 20 == 7:
            row |= nothing(0.25)
        if judged:
            row["llm_judge_score"] = noisy(rng, row["trajectory_grade"], 0.06)
            row |= {"llm_judge_model": "first", "llm_judge_reason": "As described."}
        rows.append(row)
    return rows


def commit(rng, kind):
    return f"{kind}: {' '.join(rng.sample(WORDS, 3))} ({rng.getrandbits(28):07x})"


def nothing(grade, outcome="noop"):
    return {"outcome": outcome, "deliverables": [], "trajectory_grade": grade}


def amend(rows, change, *, start=0, share=1.0, **where):
    """Merge `change(row, rng)` into matching rows."""
    rng = random.Random(1)
    return rows[:start] + [
        row | change(row, rng) if where.items() <= row.items() and rng.random() < share else row
        for row in rows[start:]
    ]


def read(rows):
    return sorted((_session(json.dumps(row)) for row in rows), key=lambda s: (s.time, s.id))


@cache
def _session(line):
    record = parse_record(line, UTC)
    joined = SessionInputs(record.session_id, record.time, SETTINGS.grading, record=record)
    return _GRADER.grade(joined)
