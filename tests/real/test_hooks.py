"""The hooks that `trimtab init` installs, inside the real programs."""

import re
import threading

import pytest

from tests.fleet import kill_tree
from tests.real.agents import AGENTS, CLAUDE_CODE, CODEX
from tests.real.model import CACHED_TOKENS, FRESH_TOKENS, OUTPUT_TOKENS
from tests.real.user import SECONDS, TOPICS

each_agent = pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)


def set_up(user, agent):
    user.run("trimtab", "init", "--hook", agent.name)
    agent.allow_hooks(user)
    user.run("trimtab", "run")


def test_hooks_alone_give_three_graded_and_priced_sessions_and_new_advice(user):
    user.run("trimtab", "init", "--hook", "all")
    commits = {}
    for agent, topic in zip(AGENTS, TOPICS, strict=True):
        agent.allow_hooks(user)
        _, commits[agent.name] = agent.work(user, topic)
        user.wait_for_refresh()

    advice, sessions = user.state("recommendation.json"), user.trimtab("sessions")
    assert sorted(session["harness"] for session in sessions) == sorted(commits)
    assert set(advice["heartbeat"]["session_ids"]) == {session["id"] for session in sessions}
    assert advice["picks"] and not user.trimtab("next")["hold"]
    for agent in AGENTS:
        [session] = [session for session in sessions if session["harness"] == agent.name]
        assert session["grade"] > advice["heartbeat"]["threshold"]
        assert session["commit_ids"] == [commits[agent.name]]
        assert session["cost_usd"] == pytest.approx(agent.cost)


@each_agent
def test_a_session_is_advised_then_read_and_its_claim_released(user, agent):
    set_up(user, agent)
    first_request, commit = agent.work(user, "invoices")
    assert re.search(r"Trimtab's advice.*Pick: task \W*fix-invoices", first_request.text)
    user.wait_for_refresh()

    claims = user.state("claims.json")
    [claim] = [it for name, it in claims["lapsed"].items() if f"for {name} " in first_request.text]
    assert claim["ended"] and not claims["claims"]

    [session] = user.trimtab("sessions")
    replies = sum(bool(request.body.get("stream")) for request in user.model.requests)
    assert (session["tool_calls"], session["tool_failures"]) == (agent.calls, 0)
    assert session["commit_ids"] == [commit] and "tests passing" in session["grade_reasons"][0]
    assert session["tokens"] == replies * (FRESH_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS)
    assert session["cost_usd"] == pytest.approx(agent.cost)
    assert session["unknown_events"] == {}


@each_agent
def test_the_task_of_a_killed_program_is_offered_again(user, agent):
    set_up(user, agent)
    asked, killed = threading.Event(), threading.Event()

    def keep_it_waiting(request):
        asked.set()
        killed.wait(SECONDS)
        return "Too late."

    user.model.reply = keep_it_waiting
    with user.start(*agent.command(user, "Do the next piece of work.")) as process:
        try:
            assert asked.wait(SECONDS)
            assert user.trimtab("next")["pick"]["task"] == "fix-search"
        finally:
            kill_tree(process)
            killed.set()
    assert user.trimtab("next")["pick"]["task"] == "fix-invoices"


def test_a_resumed_session_stays_one_session_and_is_priced_once(user):
    user.run("trimtab", "init", "--hook", "claude-code")
    CLAUDE_CODE.work(user, "invoices")
    user.wait_for_refresh()
    user.model.script = [CLAUDE_CODE.shell("make test TOPIC=invoices"), "It still passes."]
    user.run(*CLAUDE_CODE.command(user, "Test it again."), "--continue")
    user.wait_for_refresh()
    [session] = user.trimtab("sessions")
    assert session["tool_calls"] == CLAUDE_CODE.calls + 1
    assert session["cost_usd"] == pytest.approx(CLAUDE_CODE.cost * 7 / 5)


def test_codex_needs_trust_of_both_the_project_and_each_hook(user):
    def is_advised():
        user.run("codex", "exec", "Say hello.", cwd=user.repo / "tests")
        return "Trimtab" in user.model.requests[-1].text

    said = " ".join(user.run("trimtab", "init", "--hook", "codex").split())
    assert "trust the project" in said and "/hooks" in said
    CODEX.trust_project(user)
    assert not is_advised()
    CODEX.trust_hooks(user)
    both = user.codex_config.read_text()
    user.codex_config.write_text(both.replace('trust_level = "trusted"', ""))
    assert not is_advised()
    user.codex_config.write_text(both)
    assert is_advised()
