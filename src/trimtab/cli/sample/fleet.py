"""Writes the demo's workspace, in which one prompt change helps the agents and the next hurts."""

import json
import shutil
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from trimtab.cli.sample.history import AGENT, OPERATOR, History
from trimtab.cli.sample.work import CARELESS, DRIFTING, HEALTHY, Mix, Work
from trimtab.core.errors import UsageError
from trimtab.inputs.transcripts.scripted import Script

MARKER = ".trimtab-demo"
SEED = 7
PACE = timedelta(minutes=95)
_ALWAYS_WRITTEN = ("journal", "state", "tasks", "transcripts", ".trimtab", "trimtab.toml")
_NOTICE = "`trimtab demo` replaces what it wrote here each time it runs."
_IGNORED = f"{MARKER}\n.trimtab/\nstate/\ntranscripts/\ntrimtab.toml\n"


class Agent(NamedTuple):
    harness: str
    model: str
    log: Callable[[Script], str]


_SONNET = Agent("claude-code", "claude-sonnet-4-5", Script.as_claude_code)
_HAIKU = Agent("claude-code", "claude-haiku-4-5", Script.as_claude_code)
_CODEX = Agent("codex", "gpt-5-codex", Script.as_codex)
_LIGHT_WORK = ("triage", "monitoring", "cleanup")
SETTINGS = '[inputs]\ntranscripts = "transcripts"\n'
BROKEN_GRADER = (
    '[grading]\nrestraint_categories = ["triage", "research", "social", "self-review"]\n'
)
"""An easily missed mistake in the settings: "monitoring" has been left out of the list."""


class Era(NamedTuple):
    """An edit to AGENTS.md, and the sessions that follow it."""

    subject: str
    instruction: str
    mix: Mix
    sessions: int


_ERAS = (
    Era("Set up the workspace", "Work on the task that `trimtab next` gives.", CARELESS, 100),
    Era("Ask for a test with every fix", "Test each fix, and commit it.", HEALTHY, 110),
    Era("Tell agents to keep the tracker tidy", "Update task notes often.", DRIFTING, 34),
)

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


class _Log(NamedTuple):
    record: dict[str, Any]
    transcript: str
    commits: dict[str, int]
    """Each commit's number in the history, by the id that the transcript prints."""


def is_free_for_demo(folder: Path) -> bool:
    if folder.is_symlink() or (folder / MARKER).is_symlink():
        return False
    return not folder.exists() or (folder / MARKER).exists() or not any(folder.iterdir())


def write_fleet(folder: Path, now: datetime) -> None:
    if not is_free_for_demo(folder):
        raise UsageError(f"{folder} holds other files. Give the demo an empty folder with --dir.")
    rng, history = Random(SEED), History()
    start = now - PACE * sum(era.sessions for era in _ERAS)
    history.commit(OPERATOR, start - PACE, "Add the tasks", {".gitignore": _IGNORED, **_tasks(now)})
    logs: list[_Log] = []
    turns: Counter[object] = Counter()
    for era in _ERAS:
        instruction = {"AGENTS.md": f"- {era.instruction}\n"}
        history.commit(OPERATOR, start - PACE / 3, era.subject, instruction)
        for kind in rng.choices(list(era.mix), list(era.mix.values()), k=era.sessions):
            work = kind(rng)
            # Two models alternate at each kind of work, so the cheaper one scores just as well.
            turns[kind] += 1
            agent = (_HAIKU if work.category in _LIGHT_WORK else _SONNET, _CODEX)[turns[kind] % 2]
            logs.append(_run_session(history, work, agent, start, rng))
            start += PACE

    _clear(folder, {".git", *(path.partition("/")[0] for path in history.files)})
    records = "".join(json.dumps(log.record) + "\n" for log in logs)
    others = {"trimtab.toml": SETTINGS, "state/sessions/session-records.jsonl": records}
    for path, text in (history.files | others).items():
        _write(folder / path, text)
    ids = history.write_repository(folder)
    for record, transcript, commits in logs:
        for printed, number in commits.items():
            transcript = transcript.replace(f" {printed}]", f" {ids.get(number, printed)[:7]}]")
        _write(folder / record["trajectory_path"], transcript)


def _clear(folder: Path, names: set[str]) -> None:
    """Delete an earlier demo's files to make room for `names`, and refuse to delete any others.

    The marker file lists the names that the earlier demo wrote.
    """
    marker = folder / MARKER
    ours = {*_ALWAYS_WRITTEN, *(marker.read_text().splitlines() if marker.exists() else ())}
    if theirs := sorted(name for name in names - ours if (folder / name).exists()):
        raise UsageError(f"{folder / theirs[0]} is not the demo's. Give it an empty --dir.")
    _write(marker, "\n".join([_NOTICE, *sorted(names)]) + "\n")
    for path in (folder / name for name in {*names, *_ALWAYS_WRITTEN}):
        if path.is_symlink() or path.is_file():
            path.unlink()
        shutil.rmtree(path, ignore_errors=True)


def _tasks(now: datetime) -> dict[str, str]:
    created = f"created: {now - timedelta(days=17):%Y-%m-%d}"
    return {
        f"tasks/{name}.md": (
            f"---\nstate: {state}\n{created}\npriority: {priority}\n{extra}---\n\n# {title}\n"
        )
        for name, (state, priority, title, extra) in _TASKS.items()
    }


def _sample_text(rng: Random, lines: int) -> str:
    """Made-up words, so that no two files are alike."""
    syllables = [start + vowel for start in "bdklmnrstv" for vowel in "aeiou"]
    words = ("".join(rng.choices(syllables, k=3)) for _ in range(lines))
    return "".join(f"Sample line about {word}\n" for word in words)


def _run_session(history: History, work: Work, agent: Agent, start: datetime, rng: Random) -> _Log:
    session_id = f"{rng.getrandbits(32):08x}"
    end = start + timedelta(seconds=work.seconds)
    light = work.category in _LIGHT_WORK
    project = "handbook" if work.category in ("content", "research") else "harbour"
    script = Script(
        session_id,
        start,
        f"{work.title}.",
        work.steps,
        work.summary,
        work.seconds,
        f"/agent/{project}",
        agent.model,
    )
    commits = {}
    for edit in work.edits:
        text = _sample_text(Random(session_id + edit.path), edit.lines)
        commits[edit.printed_id] = history.commit(AGENT, end, edit.subject, {edit.path: text})
    journal = f"journal/{start:%Y-%m-%d/%H%M%S}-{work.category}.md"
    entry = (
        f"# {work.title}\n\n**Session**: {session_id}\n\n"
        "## Assessment\n\n- Services and monitoring are healthy\n- The PR queue is green\n\n"
        f"## Work done\n\n{work.summary}\n"
    )
    history.commit(AGENT, end, f"journal: {work.title}", {journal: entry})
    # The made-up runner recommends a category, which the agent usually follows. The record holds no
    # grade, so the pipeline grades the session.
    follows = work.category == "monitoring" or rng.random() < (0.3 if light else 0.9)
    record = {
        "session_id": session_id,
        "timestamp": end.isoformat(timespec="seconds"),
        "harness": agent.harness,
        "model": agent.model,
        "recommended_category": work.category if follows else rng.choice(("code", "content")),
        "category": work.category if light else None,
        "duration_seconds": work.seconds,
        "trajectory_path": f"transcripts/{agent.harness}/{session_id}.jsonl",
        "journal_path": journal,
    }
    return _Log(record, agent.log(script), commits)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
