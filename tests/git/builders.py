"""A scratch repository, and the assets up to `sessions` run on it without Dagster."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from functools import partial

from tests.fleet import opened
from trimtab.core.worker_pool import WorkerPool
from trimtab.grading.grader import Grader
from trimtab.grading.judge.rubric import is_the_judges_prompt
from trimtab.grading.tables.queries import WITH_INPUTS
from trimtab.grading.tables.rows import session_inputs
from trimtab.inputs.git.work import GitWork
from trimtab.inputs.joining.health import score_health
from trimtab.inputs.joining.sessions import join_sessions
from trimtab.inputs.loading.commits import load_commits
from trimtab.inputs.loading.entry_commits import trace_entries
from trimtab.inputs.loading.journals import list_journals, load_journals
from trimtab.inputs.loading.parsers import parse_transcript_file
from trimtab.inputs.loading.records import load_records
from trimtab.inputs.loading.transcripts import load_transcripts
from trimtab.request import Request
from trimtab.state import StateDir
from trimtab.storage.json_values import from_json
from trimtab.storage.schema import Build

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
PERSON = "Person <person@example.com>"
RUNNER = "runner <runner@example.com>"
AGENT = "claude[bot] <41898282+claude[bot]@users.noreply.github.com>"
ASSISTED = "\n\nCo-Authored-By: Claude Opus 4.6 <noreply@anthropic.com>"
UP_TO_SESSIONS = {
    "raw_journals": list_journals,
    "journal_sections": partial(load_journals, workers=WorkerPool(1)),
    "commits": load_commits,
    "session_records": load_records,
    "entry_commits": trace_entries,
    "transcripts": partial(load_transcripts, parse=partial(map, parse_transcript_file)),
    "session_health": partial(
        score_health, workers=WorkerPool(1), is_judges_prompt=is_the_judges_prompt
    ),
    "sessions": partial(join_sessions, workers=WorkerPool(1)),
}


def at(minute):
    return START + timedelta(minutes=minute)


def entry(title, *lines):
    return f"## {title}\n\n" + "\n".join(lines or [f"Worked on {title.lower()}."]) + "\n\n"


class Repo:
    def __init__(self, root):
        self.root = root
        self.state = StateDir(root.with_name(f"{root.name}-state"))
        if not root.exists():
            root.mkdir()
            self.git("init", "-qb", "main")

    def git(self, *arguments, minute=0):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], at(minute).isoformat())
        return subprocess.check_output(
            ["git", *identity, *arguments], cwd=self.root, env=os.environ | dates, text=True
        ).strip()

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def commit(self, minute, message, files, author=RUNNER):
        """`files` is texts by path, or one path to change. None deletes a file."""
        files = {files: f"{minute} {message[:9]}\n"} if isinstance(files, str) else files
        for path, text in files.items():
            if text is None:
                (self.root / path).unlink()
            else:
                self.write(path, text)
        self.git("--literal-pathspecs", "add", "--", *files)
        self.git("commit", "-qm", message, f"--author={author}", minute=minute)
        return self.git("rev-parse", "HEAD")

    def clone(self, *options):
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", "-q", *options, self.root.as_uri(), "../clone")
        return Repo(self.root.with_name("clone"))

    def read(self, folder=".", as_of=None, **inputs):
        """Sessions by id, oldest first. It keeps `commits`, `commits_read` and `warnings`."""
        inputs = {"journals": ["journal"]} | inputs
        as_of = (as_of or at(10**6)).isoformat()
        request = Request((self.root / folder).resolve(), self.state, inputs, as_of)
        results, self.warnings = {}, []
        with opened(request) as (warehouse, workspace):
            for asset, work in UP_TO_SESSIONS.items():
                warehouse.build = Build(asset, workspace.now, warnings=self.warnings)
                results[asset] = work(warehouse, workspace)
            self.commits = warehouse.rows("FROM commits ORDER BY time, depth")
            self.left_out = warehouse.pairs(
                "SELECT reason, count(*) FROM commits_left_out GROUP BY 1"
            )
            rows = warehouse.rows("FROM sessions ORDER BY time, id")
        self.commits_read = results["commits"]
        return {r["id"]: r | {"git": from_json(GitWork, r["git"]) or GitWork()} for r in rows}

    def subjects(self, **options):
        """Each session's commits."""
        return [[c.subject for c in s["git"].commits] for s in self.read(**options).values()]

    def grades(self, **inputs):
        """Each session as it is graded with no history before it, oldest first."""
        self.read(**inputs)
        inputs = {"journals": ["journal"]} | inputs
        with opened(Request(self.root.resolve(), self.state, inputs)) as (warehouse, workspace):
            rows = warehouse.rows(f"WITH stale AS (SELECT id FROM sessions) {WITH_INPUTS}")
        grader = Grader(workspace.settings)
        graded = (grader.grade(session_inputs(row, workspace.settings)) for row in rows)
        return sorted(graded, key=lambda session: session.time)
