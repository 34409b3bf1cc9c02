"""Calls the installed hooks as each harness does: its shell, its variables, its input."""

import json
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini-cli": ".gemini/settings.json",
}
OWN_FIELDS = {
    "claude-code": {"permission_mode": "default"},
    "codex": {"transcript_path": None, "model": "gpt-5.6", "permission_mode": "default"},
    "gemini-cli": {"timestamp": "2026-03-02T12:00:00.000Z"},
}

# A stand-in for gptme: it runs its context_cmd, waits for a line, and runs its end hook.
GPTME = """
import os, subprocess, sys
start, end, logdir = sys.argv[1:]
subprocess.run(start, shell=True, check=True)
print("started", flush=True)
sys.stdin.readline()
hook = {"GPTME_HOOK_EVENT": "session.end", "GPTME_LOGDIR": logdir, "GPTME_WORKSPACE": os.getcwd()}
subprocess.run(end, shell=True, check=True, env=os.environ | hook)
"""


@dataclass
class Harness:
    name: str
    project: Path

    def command(self, event):
        groups = json.loads((self.project / FILES[self.name]).read_text())["hooks"][event]
        return groups[-1]["hooks"][0]["command"]

    def spawn(self, event, cwd=None, **variables):
        own = {"CLAUDE_PROJECT_DIR": str(self.project)} if self.name == "claude-code" else {}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.project.parent),
            **own,
            **variables,
        }
        return subprocess.Popen(
            self.command(event),
            shell=True,
            text=True,
            cwd=cwd or self.project,
            env=environment,
            **pipes,
        )

    def event(self, event, session, **fields):
        common = {
            "session_id": session,
            "transcript_path": str(self.project / "logs" / f"{session}.jsonl"),
            "cwd": str(self.project),
            "hook_event_name": event,
        }
        return json.dumps(common | OWN_FIELDS[self.name] | fields)

    def send(self, event, session, fields, **options):
        """The pipe is left open, as some harnesses leave it."""
        hook = self.spawn(event, **options)
        hook.stdin.write(self.event(event, session, **fields))
        hook.stdin.flush()
        return hook

    def start(self, session, source="startup", **options):
        return context(self.send("SessionStart", session, {"source": source}, **options))

    def end(self, session, **options):
        assert output(self.send("SessionEnd", session, {"reason": "other"}, **options)) == ""


def output(hook):
    """Reads to the end of both pipes, which a child that kept them would hold up."""
    with hook:
        printed, errors = hook.stdout.read(), hook.stderr.read()
        assert (hook.wait(), errors) == (0, "")
    return printed


def context(hook):
    return json.loads(output(hook))["hookSpecificOutput"]["additionalContext"]


def pick_in(text):
    return text.partition("Pick: ")[2].partition(" (")[0].removeprefix("task ").strip('"')


def start_gptme(project, session):
    settings = tomllib.loads((project / "gptme.toml").read_text())
    program = project.parent / "gptme"
    if not program.exists():
        program.write_text(GPTME)
    commands = settings["prompt"]["context_cmd"], settings["hooks"]["scripts"][-1]["command"]
    return subprocess.Popen(
        [sys.executable, program, *commands, project / "logs" / session],
        cwd=project,
        env={"PATH": "/usr/bin:/bin", "HOME": str(project.parent)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
