"""Writes the demo's workspace: two good weeks, then two days of busywork."""

import json
import shutil
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

from trimtab.cli.sample.work import DRIFTING, HEALTHY, Mix, Work
from trimtab.core.errors import UsageError
from trimtab.inputs.transcripts.scripted import Script

MARKER = ".trimtab-demo"
SEED = 7
PACE = timedelta(minutes=95)
_GENERATED = ("journal", "state", "tasks", "transcripts", ".trimtab")
_AGENTS = [
    ("claude-code", "claude-sonnet-4-5", Script.as_claude_code),
    ("claude-code", "claude-haiku-4-5", Script.as_claude_code),
    ("codex", "gpt-5-codex", Script.as_codex),
]
SETTINGS = '[inputs]\ntranscripts = "transcripts"\n'
BROKEN_GRADER = (
    '[grading]\nrestraint_categories = ["triage", "research", "social", "self-review"]\n'
)
"""A slip of the kind that goes unnoticed: monitoring has dropped out of the list."""

_TASKS = {
    "deploy-metrics-from-ci": (
        "todo",
        "high",
        "Deploy the metrics service from the CI workflow",
        "",
    ),
    "fix-flaky-sync": ("active", "high", "Fix the flaky sync test in the importer", ""),
    "post-on-rate-limits": ("backlog", "medium", "Write a blog post on rate limits", ""),
    "sweep-old-issues": ("backlog", "medium", "Triage the open issues from last year", ""),
    "rotate-signing-keys": (
        "waiting",
        "high",
        "Rotate the signing keys",
        "waiting_for: approval\n",
    ),
}


def is_free_for_demo(folder: Path) -> bool:
    return not folder.exists() or (folder / MARKER).exists() or not any(folder.iterdir())


def write_fleet(folder: Path, now: datetime) -> None:
    if not is_free_for_demo(folder):
        raise UsageError(f"{folder} holds other files. Give the demo an empty folder with --dir.")
    _write(folder / MARKER, "`trimtab demo` replaces what it wrote here each time it runs.\n")
    for name in _GENERATED:
        shutil.rmtree(folder / name, ignore_errors=True)
    _write(folder / "trimtab.toml", SETTINGS)
    for name, (state, priority, title, extra) in _TASKS.items():
        fields = (
            f"state: {state}\ncreated: {now - timedelta(days=9):%Y-%m-%d}\npriority: {priority}\n"
        )
        _write(folder / "tasks" / f"{name}.md", f"---\n{fields}{extra}---\n\n# {title}\n")

    rng = Random(SEED)
    plan = _draw(rng, HEALTHY, 210) + _draw(rng, DRIFTING, 34)
    records = [
        _write_session(folder, work, now - PACE * (len(plan) - index), rng)
        for index, work in enumerate(plan)
    ]
    lines = "".join(json.dumps(record) + "\n" for record in records)
    _write(folder / "state" / "sessions" / "session-records.jsonl", lines)


def _draw(rng: Random, mix: Mix, count: int) -> list[Work]:
    return [kind(rng) for kind in rng.choices(list(mix), list(mix.values()), k=count)]


def _write_session(folder: Path, work: Work, start: datetime, rng: Random) -> dict[str, Any]:
    session_id = f"{rng.getrandbits(32):08x}"
    light = work.category in ("triage", "monitoring", "cleanup")
    [(harness, model, log)] = rng.choices(_AGENTS, (1, 4, 1) if light else (5, 1, 4))
    project = "handbook" if work.category in ("content", "research") else "harbour"
    script = Script(
        session_id,
        start,
        f"{work.title}.",
        work.steps,
        work.summary,
        work.seconds,
        f"/agent/{project}",
        model,
    )
    transcript = f"transcripts/{harness}/{session_id}.jsonl"
    _write(folder / transcript, log(script))
    journal = f"journal/{start:%Y-%m-%d/%H%M%S}-{work.category}.md"
    _write(
        folder / journal,
        f"# {work.title}\n\n**Session**: {session_id}\n\n"
        "## Assessment\n\n- Services and monitoring are healthy\n- The PR queue is green\n\n"
        f"## Work done\n\n{work.summary}\n",
    )
    # The runner advises a category, which the agent mostly follows. The pipeline grades it.
    follows = work.category == "monitoring" or rng.random() < (0.3 if light else 0.9)
    return {
        "session_id": session_id,
        "timestamp": (start + timedelta(seconds=work.seconds)).isoformat(timespec="seconds"),
        "harness": harness,
        "model": model,
        "recommended_category": work.category if follows else rng.choice(("code", "content")),
        "category": work.category if light else None,
        "duration_seconds": work.seconds,
        "trajectory_path": transcript,
        "journal_path": journal,
    }


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
