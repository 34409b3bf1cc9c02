"""How each agent program is allowed its hooks, started, and made to do the same piece of work."""

import json
import os
import pty
import subprocess

from tests.real.model import Call

BROKEN, FIXED = "echo $(($1 - $2))", "echo $(($1 + $2))"


class Agent:
    def allow_hooks(self, user):
        pass

    def work(self, user, topic):
        """One whole session. Gives its first request, and its commit."""
        shell = [f"make test TOPIC={topic}", f'git add {topic}.sh && git commit -m "Fix {topic}"']
        edit = self.edit(user.repo / f"{topic}.sh")
        ending = self.finish(f"Fixed the sign in {topic}. Its test passes.")
        user.model.script = [*edit, *map(self.shell, shell), ending]
        earlier = len(user.model.requests)
        user.run(*self.command(user, f"Fix the sum in {topic}, test it and commit."))
        commit, subject = user.run("git", "log", "-1", "--format=%H%n%s").splitlines()
        assert subject == f"Fix {topic}"
        return user.model.requests[earlier], commit

    def finish(self, text):
        return text


class ClaudeCode(Agent):
    name, calls = "claude-code", 4
    cost = 0.044
    """What it reports itself for five replies."""

    def command(self, user, prompt):
        return ["claude", "-p", prompt, "--allowedTools", "Bash,Edit,Read"]

    def edit(self, path):
        file = {"file_path": str(path)}
        return [
            Call("Read", file),
            Call("Edit", file | {"old_string": BROKEN, "new_string": FIXED}),
        ]

    def shell(self, command):
        return Call("Bash", {"command": command})


class Codex(Agent):
    name, calls = "codex", 3
    cost = 0.0704
    """The list price of four replies."""

    def allow_hooks(self, user):
        self.trust_project(user)
        self.trust_hooks(user)

    def trust_project(self, user):
        with user.codex_config.open("a") as config:
            print(f'[projects."{user.repo}"]\ntrust_level = "trusted"', file=config)

    def trust_hooks(self, user):
        """Stores what `/hooks` does: the digest that Codex itself gives for each hook."""
        pipe = subprocess.PIPE
        with user.start("codex", "app-server", stdin=pipe, stdout=pipe) as server:

            def ask(method, params):
                request = {"id": method, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
                replies = map(json.loads, server.stdout)
                return next(reply["result"] for reply in replies if reply.get("id") == method)

            ask("initialize", {"clientInfo": {"name": "test", "version": "1"}})
            [listed] = ask("hooks/list", {"cwds": [str(user.repo)]})["data"]
        assert len(listed["hooks"]) == 2 and not listed["warnings"] and not listed["errors"]
        with user.codex_config.open("a") as config:
            for hook in listed["hooks"]:
                print(f'[hooks.state."{hook["key"]}"]', file=config)
                print(f'trusted_hash = "{hook["currentHash"]}"', file=config)

    def command(self, user, prompt):
        return ["codex", "exec", "-s", "workspace-write", "--add-dir", user.repo / ".git", prompt]

    def edit(self, path):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{BROKEN}\n+{FIXED}\n*** End Patch"
        return [Call("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")]

    def shell(self, command):
        return Call("exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))")


class Gptme(Agent):
    name, calls = "gptme", 4
    cost = 0.0192
    """What it reports itself for four replies. The last one calls `complete`."""

    def allow_hooks(self, user):
        """Answers its question in a terminal, and leaves."""
        keyboard, terminal = pty.openpty()
        try:
            os.write(keyboard, b"y\n")
            user.run("gptme", "--name", "approval", "/exit", stdin=terminal)
        finally:
            os.close(keyboard)
            os.close(terminal)
        user.wait_for_refresh()

    def command(self, user, prompt):
        return ["gptme", "-n", prompt]

    def edit(self, path):
        return [
            f"```patch {path}\n<<<<<<< ORIGINAL\n{BROKEN}\n=======\n{FIXED}\n>>>>>>> UPDATED\n```"
        ]

    def shell(self, command):
        return f"```shell\n{command}\n```"

    def finish(self, text):
        return f"{text}\n\n```complete\n```"


AGENTS = CLAUDE_CODE, CODEX, GPTME = ClaudeCode(), Codex(), Gptme()
