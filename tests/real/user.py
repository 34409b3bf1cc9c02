"""Someone with a new home folder, a small repository, and agents that use the scripted model."""

import json
import os
import subprocess

from tests.fleet import wait_for

SECONDS = 180
KEY = "made-up-key"

TOPICS = ("invoices", "search", "uploads")
"""The repository has a bug, a failing test and a task for each."""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def codex_provider(name, url, login='env_key = "MADE_UP_KEY"'):
    return f"""
model_provider = "{name}"
[model_providers.{name}]
name = "{name}"
base_url = "{url}"
wire_api = "responses"
{login}
"""


class User:
    def __init__(self, folder, programs, network, model):
        self.home, self.repo = folder / "home", folder / "shop"
        self.network, self.model = network, model
        self.codex_config = self.home / ".codex/config.toml"
        self.environment = {
            "HOME": str(self.home),
            "PATH": f"{programs}{os.pathsep}{os.defpath}",
            "LANG": "C.UTF-8",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "MADE_UP_KEY": KEY,
        }
        # A login shell would otherwise take the system's PATH.
        write(self.home / ".profile", f"export PATH='{self.environment['PATH']}'\n")
        write(self.home / ".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n")
        # With no network, Codex would wait five seconds to send its analytics.
        provider = codex_provider("scripted", f"{model.url}/v1")
        write(self.codex_config, f"analytics.enabled = false\n{provider}")
        for topic in TOPICS:
            write(self.repo / f"{topic}.sh", "echo $(($1 - $2))\n")
            write(self.repo / f"tests/{topic}.sh", f'test "$(sh {topic}.sh 1 2)" = 3\n')
            write(self.repo / f"tasks/fix-{topic}.md", f"---\nstate: todo\n---\n# Fix {topic}\n")
        write(self.repo / "Makefile", "test:\n\tsh tests/$(TOPIC).sh\n")
        self.run("git", "init")
        self.run("git", "add", ".")
        self.run("git", "commit", "-m", "Start the shop", "--date", "2020-01-01T00:00Z")

    def start(self, *command, **options):
        options = {
            "cwd": self.repo,
            "stdin": subprocess.DEVNULL,
            "start_new_session": True,
        } | options
        command = [*self.network.enter, *command]
        return subprocess.Popen(command, env=self.environment, text=True, **options)

    def run(self, *command, **options):
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        output, errors = process.communicate(timeout=SECONDS)
        assert process.returncode == 0, f"{command}\n{output}\n{errors}"
        return output

    def trimtab(self, *words):
        return json.loads(self.run("trimtab", *words, "--json"))

    def wait_for_refresh(self):
        """An end hook leaves a detached run behind."""
        wait_for(lambda: not self.network.processes(), SECONDS)
        log = self.repo / ".trimtab/refresh.log"
        assert not log.exists() or not log.read_text()

    def state(self, name):
        return json.loads((self.repo / ".trimtab" / name).read_text())
