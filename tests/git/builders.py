"""A scratch repository, and the stages up to `sessions` run on it without Dagster."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import duckdb

from trimtab.inputs.git.work import GitWork
from trimtab.last_run import Request
from trimtab.pipeline.building import build
from trimtab.pipeline.lifecycle import open_for_run
from trimtab.pipeline.registry import STAGES, leading_to
from trimtab.pipeline.run import Run
from trimtab.state import StateDir
from trimtab.storage.json_values import from_json

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
PERSON = "Person <person@example.com>"
RUNNER = "runner <runner@example.com>"
AGENT = "claude[bot] <41898282+claude[bot]@users.noreply.github.com>"
ASSISTED = "\n\nCo-Authored-By: Claude Opus 4.6 <noreply@anthropic.com>"
NO_CLUSTER = SimpleNamespace(parse=lambda parser, jobs, run: map(parser, jobs))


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
        """`files` is texts by path, or one path to change."""
        files = {files: f"{minute} {message[:9]}\n"} if isinstance(files, str) else files
        for path, text in files.items():
            self.write(path, text)
        self.git("--literal-pathspecs", "add", "--", *files)
        self.git("commit", "-qm", message, f"--author={author}", minute=minute)
        return self.git("rev-parse", "HEAD")

    def clone(self, *options):
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", "-q", *options, self.root.as_uri(), "../clone")
        return Repo(self.root.with_name("clone"))

    def read(self, folder=".", as_of=None, **inputs):
        """Sessions by id, oldest first. `commits`, `facts` and `warnings` are kept as well."""
        self.state.create()
        inputs = {"journals": ["journal"]} | inputs
        as_of = (as_of or at(10**6)).isoformat()
        run = Run.begin(Request((self.root / folder).resolve(), self.state, inputs, as_of))
        with open_for_run(run, lambda: duckdb.connect(self.state.warehouse)) as warehouse:
            self.facts = {
                name: build(stage, warehouse, run, *resources, afresh=False).facts
                for name, stage in STAGES.items()
                if name in leading_to("sessions")
                for resources in [[NO_CLUSTER] * len(stage.resources)]
            }
            self.commits = warehouse.rows("FROM commits ORDER BY time, depth")
            rows = warehouse.rows("FROM sessions ORDER BY time, id")
        self.warnings = run.warnings
        return {r["id"]: r | {"git": from_json(GitWork, r["git"]) or GitWork()} for r in rows}

    def subjects(self, **options):
        """Each session's commits."""
        return [[c.subject for c in s["git"].commits] for s in self.read(**options).values()]
