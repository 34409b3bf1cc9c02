"""The real `claude` and `codex` complete a review against the scripted model."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.real.agents import CLAUDE_CODE, CODEX
from tests.real.model import Call
from tests.real.user import write

PRIVATE = "for-my-eyes-only"
QUOTATION = "The sync timed out again, as @kit feared"
ITEM = {"title": "The sync keeps timing out", "fix": "Page it.", "needs": "agent", "id": ""}
REPLY = {
    "problems": [
        ITEM | {"quotes": [QUOTATION]},
        ITEM | {"title": "No", "quotes": ["a made up lie"]},
    ],
    "open_work": [],
    "done": [],
    "inputs": {"journals": [], "records": [], "tasks": [], "agents": []},
}


def give_review(request):
    is_structured = "StructuredOutput" in request.tools
    return Call("StructuredOutput", REPLY) if is_structured else json.dumps(REPLY)


@pytest.mark.parametrize("agent", [CLAUDE_CODE, CODEX], ids=lambda agent: agent.name)
def test_an_agents_cli_reviews_in_one_call_with_no_tools_and_leaves_no_session(user, agent):
    notes = write(user.home / "notes.txt", PRIVATE)
    page = f"journal/{datetime.now(UTC) - timedelta(days=2):%Y-%m-%d}.md"
    write(user.repo / page, f"# Fix the sync\n\n{QUOTATION}. See @{notes} now.\n")
    user.run("trimtab", "init", "--hook", agent.name)
    agent.allow_hooks(user)
    user.model.reply = give_review

    review = user.trimtab("review", "--judge", agent.name)
    [request] = user.model.requests
    assert "The sync timed out again" in request.text and PRIVATE not in request.text
    # For some models Claude Code adds a placeholder, which has no input and does nothing.
    assert set(request.tools) <= {"StructuredOutput", "DeferredToolPlaceholder"}
    assert review["dropped"] == ["No"]
    [problem] = user.trimtab("problems")
    assert (problem["title"], problem["session_ids"]) == (ITEM["title"], [page])

    user.run("trimtab", "run", "--discover")
    assert [session["id"] for session in user.trimtab("sessions")] == [page]
    assert len(user.model.requests) == 1
