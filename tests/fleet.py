"""A workspace that tests fill with sessions and run the real commands on."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb
import psutil
from click.testing import CliRunner
from filelock import Timeout

from trimtab.__main__ import load_launcher
from trimtab.cli import main
from trimtab.inputs.transcripts.scripted import Script, Shell, commit
from trimtab.inputs.workspace import Workspace
from trimtab.request import Request
from trimtab.runs.lifecycle import begin_run
from trimtab.runs.locks import refresh_lock
from trimtab.state import StateDir

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
AS_OF = "2026-03-08T00:00:00Z"
TRIMTAB = [sys.executable, "-m", "trimtab"]
IN_THE_BACKGROUND = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]

SCAN = [Shell("gh pr list --state open", "no open pull requests"), Shell("gh run list", "success")]
FIX = commit("fix(parser): accept empty input", "src/parser.py")


def record(n, category="code", grade=0.7, **fields):
    time = (START + timedelta(hours=n)).isoformat()
    return {
        "session_id": f"s{n:03}",
        "timestamp": time,
        "category": category,
        "trajectory_grade": grade,
    } | fields


def script(name, steps, n=0, prompt="Begin.", reply="Done.", **fields):
    return Script(name, START + timedelta(hours=n), prompt, steps, reply, **fields)


def journal(title="Fix the date parser", work="Fixed a bug and added a regression test.", head=""):
    return (
        f"# {title}\n\n{head}\n\n## Work done\n\n{work}\n\n"
        f"## Deliverables\n\n- Commit 4be91c7: {title.lower()}\n"
    )


class Fleet:
    def __init__(self, root):
        self.root = root
        self.root.mkdir(exist_ok=True)
        self.state = StateDir.of(root)
        self.records = root / "state/sessions/session-records.jsonl"

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def append(self, *rows):
        self.records.parent.mkdir(parents=True, exist_ok=True)
        with self.records.open("a") as file:
            file.write("".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in rows))

    def transcript(self, script, folder="transcripts"):
        return self.write(f"{folder}/{script.id}.jsonl", script.as_claude_code())

    def configure(self, text=""):
        self.write("trimtab.toml", f'[inputs]\ntranscripts = "transcripts"\n{text}')
        if "[judge]" in text or "[cluster]" in text:
            self.cli("trust", "--yes")

    def cli(self, *arguments, expect=0, input=None):
        command = [*map(str, arguments), "-w", str(self.root)]
        result = CliRunner().invoke(main, command, input, catch_exceptions=False, obj=load_launcher)
        assert result.exit_code == expect, result.output
        return result

    def json(self, *arguments, expect=0):
        return json.loads(self.cli(*arguments, "--json", expect=expect).stdout)

    def run(self, *arguments, expect=0):
        return self.cli("run", "--as-of", AS_OF, *arguments, expect=expect).output

    def materialise(self, *assets, force=False, instance=None):
        """Run some assets without their checks, or the whole job, as the Dagster UI does."""
        import dagster as dg

        from trimtab.orchestration.definitions import build_definitions

        definitions = build_definitions(Request(self.root, self.state, {}, AS_OF, force))
        chosen = dg.AssetSelection.assets(*assets).without_checks() if assets else None
        job = dg.Definitions(jobs=[dg.define_asset_job("part", chosen)])
        part = dg.Definitions.merge(definitions, job).resolve_job_def("part")
        return part.execute_in_process(instance=instance, raise_on_error=False)

    def spawn(self, *arguments, prefix=(), **options):
        command = [*prefix, *TRIMTAB, *map(str, arguments), "-w", str(self.root)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options
        return subprocess.Popen(command, text=True, start_new_session=True, **options)

    @property
    def published(self):
        return json.loads(self.state.recommendation.read_text())

    @property
    def status(self):
        return json.loads(self.state.status.read_text())

    @property
    def sessions(self):
        return {row["id"]: row for row in self.json("sessions", "--limit", "0")}

    def result(self):
        """All that a run gives, less what depends on when earlier runs happened."""
        return {**self.published, "follow_through": None}, self.sessions

    def rebuilt_result(self, state_dir):
        StateDir(state_dir).create()
        for said in filter(Path.exists, (self.state.labels, self.state.ratings)):
            (state_dir / said.name).write_bytes(said.read_bytes())
        printed = self.run("--state-dir", state_dir, "--json")
        published = json.loads(printed.replace(f" --state-dir {state_dir}", ""))["recommendation"]
        rows = self.json("sessions", "--limit", "0", "--state-dir", state_dir)
        return {**published, "follow_through": None}, {row["id"]: row for row in rows}


@contextmanager
def opened(request):
    """The warehouse and the workspace as a run has them, for calling logic without Dagster."""
    request.state.create()
    workspace = Workspace.load(request)
    with duckdb.connect(request.state.warehouse) as connection:
        yield begin_run(connection, workspace, was_damaged=False), workspace


def is_refreshing(state):
    try:
        with refresh_lock(state).acquire(blocking=False):
            return state.refresh_wanted.exists()
    except Timeout:
        return True


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def kill_tree(process):
    """`kill -9` a process that the test started, and all its descendants."""
    with suppress(psutil.NoSuchProcess):
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGKILL)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
    process.wait()
    if process.stdout:
        process.stdout.close()


@contextmanager
def running(process):
    try:
        yield process
    finally:
        if process.poll() is None:
            kill_tree(process)
