"""Whose session it is, who drove it, and for how long."""

from datetime import timedelta

import pytest

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Raw, Run, Say, Write, save, session_of, sessions_in
from trimtab.inputs.worktrees import project_name

TWO_TURNS = (Ask("Go."), Say("Done."), Ask("Go on."), Say("Done."))
REVIEWER = {"session": "reviewer", "source": {"subagent": {"other": "guardian"}}}


@pytest.mark.parametrize(
    ("lines", "interactive"),
    [
        (b.claude(*TWO_TURNS, entrypoint="cli"), True),
        (b.claude(*TWO_TURNS, entrypoint="sdk-py"), False),
        (b.claude(*TWO_TURNS, entrypoint="sdk-ts"), False),
        (b.codex(*TWO_TURNS), True),
        (b.codex(*TWO_TURNS, originator="codex_sdk_ts"), False),
        (b.codex(*TWO_TURNS, **REVIEWER), False),
    ],
)
def test_a_programs_turns_are_not_a_persons(tmp_path, lines, interactive):
    assert session_of(tmp_path, lines).interactive == interactive


@pytest.mark.parametrize(("sender", "interactive"), [("human", True), ("coordinator", False)])
def test_what_a_person_types_while_a_tool_runs_is_a_turn(tmp_path, sender, interactive):
    queued = {"type": "queued_command", "prompt": "Leave the tax.", "origin": {"kind": sender}}
    lines = b.claude(Ask("Go."), Run("ls"), Raw({"type": "attachment", "attachment": queued}))
    assert session_of(tmp_path, lines).interactive == interactive


@pytest.mark.parametrize("link", ["parent_thread_id", "session_id", "nothing"])
def test_an_approval_reviewer_joins_its_parent_or_else_is_only_an_answer(tmp_path, link):
    parent = save(tmp_path / "parent.jsonl", b.codex(Ask("Go."), Write("a.py")))
    review = b.codex(Ask("Assess this."), Say("allow"), **REVIEWER, **{link: b.SESSION})
    sessions = sessions_in(parent, save(tmp_path / "review.jsonl", review))
    answered = sorted(session.evidence.answered for session in sessions)
    assert answered == ([False, True] if link == "nothing" else [False])


@pytest.mark.parametrize(
    "announcement",
    [
        '[System Message] [sessionId: child] A subagent task "guide" just completed.',
        "[Internal task completion event]\nsource: subagent\nsession_key: a:b\nsession_id: child\n",
    ],
)
def test_a_sub_agent_joins_the_parent_that_announces_it(tmp_path, announcement):
    parent = b.pi(Ask("Go."), Say("Sent."), Ask(announcement), Say("It is written."))
    child = b.pi(Ask("[Subagent Context] Write it."), Write("guide.md"))
    child[0]["id"] = "child"
    (session,) = sessions_in(save(tmp_path / "c.jsonl", child), save(tmp_path / "p.jsonl", parent))
    assert (session.id, session.evidence.files) == (b.SESSION, ("guide.md",))
    assert not session.interactive


def test_waiting_for_a_person_is_no_part_of_the_duration_but_a_slow_command_is(tmp_path):
    lines = b.claude(Ask("Go."), Run("make"), Say("Done."), Ask("Go on."), Say("Done."))
    lines += b.claude(Ask("<command-name>/exit</command-name>"), session=b.SESSION, note="exit")
    night, build = 14 * 3600, 1800
    moments = (0, 1, build, build + 1, night, night + 4, 2 * night)
    for line, second in zip(lines, moments, strict=True):
        line["timestamp"] = b.stamp(second)
    session = session_of(tmp_path, lines)
    assert session.duration_seconds == build + 5
    assert session.end - session.start == timedelta(seconds=2 * night)


@pytest.mark.parametrize(
    "folder",
    [
        "/srv/shop",
        "/srv/shop/.claude/worktrees/brave-otter/src",
        "C:\\code\\shop\\.worktrees\\fix",
        "/srv/shop.worktrees/fix",
        "/home/me/.codex/worktrees/ab12/shop",
        "/home/me/.cursor/worktrees/shop/ab12",
    ],
)
def test_a_worktree_belongs_to_its_project(folder):
    assert project_name(folder) == "shop"
