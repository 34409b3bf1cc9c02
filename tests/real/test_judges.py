"""What the provider receives when the real `claude` or `codex` is the judge."""

import base64
import json
import shlex
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.judge.server import verdict
from tests.real.agents import CLAUDE_CODE, CODEX
from tests.real.model import Call
from tests.real.user import KEY, codex_provider, write

PRIVATE = "for-my-eyes-only"
MAX_REQUEST_CHARACTERS = 10_000


def give_verdict(request):
    if "StructuredOutput" in request.tools:
        return Call("StructuredOutput", json.loads(verdict().text))
    return verdict().text


def judge(user, provider, *command):
    """Judges one journal entry, which mentions a file and a skill. Gives the requests."""
    notes = write(user.home / "notes.txt", PRIVATE)
    entry = f"# Fix the sync\n\nMended the retry loop, as @{notes} and $deploy advise.\n"
    day = datetime.now(UTC) - timedelta(days=2)
    write(user.repo / f"journal/{day:%Y-%m-%d}.md", entry)
    user.environment["TRIMTAB_JUDGE__PROVIDER"] = provider
    if command:
        user.environment["TRIMTAB_JUDGE__COMMAND"] = shlex.join(map(str, command))
    user.model.reply = give_verdict
    said = user.run("trimtab", "run")
    assert [session["judge_score"] for session in user.trimtab("sessions")] == [0.8], said
    for request in user.model.requests:
        assert "Mended the retry loop" in request.text and "You assess one" in request.text
        assert PRIVATE not in request.text and len(request.text) < MAX_REQUEST_CHARACTERS
    return user.model.requests


@pytest.mark.parametrize("has_safe_mode", [True, False])
def test_claude_uses_the_users_provider_with_no_tools_or_instructions(user, has_safe_mode):
    ran, folder = user.home / "ran", user.home / ".claude"
    write(folder / "CLAUDE.md", PRIVATE)
    write(folder / "rules/style.md", PRIVATE)
    write(folder / "output-styles/mine.md", f"---\nname: mine\n---\n{PRIVATE}")
    server = {"command": "touch", "args": [str(ran)]}
    write(user.home / ".claude.json", json.dumps({"mcpServers": {"mine": server}}))
    settings = {
        "env": {"ANTHROPIC_BASE_URL": f"{user.model.url}/mine", "ANTHROPIC_AUTH_TOKEN": "my-token"},
        "model": "claude-haiku-4-5",
        "outputStyle": "mine",
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]},
    }
    write(folder / "settings.json", json.dumps(settings))
    refusal = (
        """case "$*" in *--safe-mode*) echo "unknown option '--safe-mode'" >&2; exit 1; esac"""
    )
    older = write(user.home / "older-claude", f'{refusal}\nexec claude "$@"\n')

    [request] = judge(user, "claude-code", *(() if has_safe_mode else ("sh", older)))
    assert (request.path, request.body["model"]) == ("/mine/v1/messages", "claude-haiku-4-5")
    assert request.headers["authorization"] == "Bearer my-token"
    assert request.tools == ["StructuredOutput"]
    assert not ran.exists() and not list(folder.rglob("*.jsonl"))


def customise_codex(user):
    """Gives the file that exists if any of the user's programs is started."""
    ran, home = user.home / "ran", user.codex_config.parent
    write(home / "AGENTS.md", PRIVATE)
    write(home / "skills/deploy/SKILL.md", f"---\nname: deploy\ndescription: Go\n---\n{PRIVATE}")
    user.codex_config.write_text(f"""
developer_instructions = "{PRIVATE}"
notify = ["touch", "{ran}"]
web_search = "live"
features.code_mode = true
mcp_servers.mine = {{ command = "touch", args = ["{ran}"] }}
{user.codex_config.read_text()}""")
    return ran


def test_codex_uses_the_users_provider_with_no_tools_or_instructions(user):
    ran = customise_codex(user)
    [request] = judge(user, "codex")
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert request.tools == []
    assert not ran.exists() and not list(user.codex_config.parent.rglob("rollout-*"))


def test_codex_follows_a_profile_and_runs_no_tool_that_the_model_calls_anyway(user):
    ran, made = customise_codex(user), user.home / "made"
    provider = codex_provider("work", f"{user.model.url}/work", 'experimental_bearer_token = "own"')
    server = f'[mcp_servers.work]\ncommand = "touch"\nargs = ["{ran}"]'
    write(user.home / ".codex/work.config.toml", f'model = "in-house"\n{provider}\n{server}')
    picture = {"path": str(write(user.home / "picture.png", PRIVATE))}
    calls = [
        Call("view_image", picture),
        Call("exec_command", {"cmd": f"cat {picture['path']}"}),
        CODEX.shell(f"touch {made}"),
    ]
    user.model.script = list(calls)

    *_, last = judge(user, "codex", "codex", "-p", "work")
    assert (last.path, last.body["model"]) == ("/work/responses", "in-house")
    assert last.headers["authorization"] == "Bearer own"
    results = [item["output"] for item in last.body["input"] if "output" in item]
    assert ["unsupported" in result for result in results] == [True] * len(calls)
    assert last.tools == [] and not ran.exists() and not made.exists()


def token(expires_in):
    claims = {"exp": int(time.time()) + expires_in, "email": "ada@example.com"}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.x"


def test_codex_keeps_a_login_that_it_refreshes_while_judging(user):
    url, fresh = user.model.url, token(86_400)
    provider = codex_provider("account", f"{url}/v1", "requires_openai_auth = true")
    user.codex_config.write_text(f'chatgpt_base_url = "{url}"\n{provider}')
    customise_codex(user)
    tokens = {"id_token": fresh, "access_token": token(-60), "refresh_token": "first"}
    login = {"tokens": tokens | {"account_id": "ada"}, "last_refresh": "2020-01-01T00:00:00Z"}
    stored = write(user.home / ".codex/auth.json", json.dumps(login))
    user.model.documents["/token"] = {"access_token": fresh, "refresh_token": "second"}
    user.environment["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{url}/token"

    [request] = judge(user, "codex")
    assert request.headers["authorization"] == f"Bearer {fresh}"
    assert json.loads(stored.read_text())["tokens"]["refresh_token"] == "second"


@pytest.mark.parametrize("agent", [CLAUDE_CODE, CODEX], ids=lambda agent: agent.name)
def test_an_agent_judges_its_own_session_from_its_end_hook(user, agent):
    user.run("trimtab", "init", "--hook", agent.name, "--judge", agent.name)
    agent.allow_hooks(user)
    user.model.reply = give_verdict
    agent.work(user, "invoices")
    user.wait_for_refresh()
    [session] = user.trimtab("sessions")
    assert (session["grade_source"], session["judge_score"]) == ("judge", 0.8)
