"""Copilot CLI, Gemini CLI, gptme and Harbor, as their other versions and modes write."""

import pytest

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Run, Say, save, session_of, sessions_in
from trimtab.core.evidence import Commit
from trimtab.inputs.transcripts.parse import read_transcript


def are_linked(first, second):
    """Whether a run would put the two parts in one family."""
    return not set(first.links).isdisjoint(second.links)


def test_a_copilot_sub_agent_and_autopilot_do_not_speak_for_the_session(tmp_path):
    lines = [
        *b.copilot(Ask("Go."), Say("Done.")),
        {"type": "user.message", "data": {"content": "Look."}, "agentId": "a"},
        {"type": "assistant.message", "data": {"content": "Seen."}, "agentId": "a"},
        {"type": "session.error", "data": {"message": "429"}, "agentId": "a"},
        {"type": "user.message", "data": {"content": "Go on.", "isAutopilotContinuation": True}},
        {"type": "session.permissions_changed", "data": {}},
    ]
    session = session_of(tmp_path, lines)
    assert (session.last_message, session.signals.ending) == ("Done.", "reply")
    assert (session.interactive, session.unknown_events) == (False, {})


def test_copilots_receipts_give_its_tokens_and_context(tmp_path):
    usage = {"model": "gpt-5", "inputTokens": 900, "outputTokens": 100}
    receipt = {"type": "session.usage_record", "id": "r", "data": {"usage": usage}}
    shutdown = {"type": "session.shutdown", "data": {"modelMetrics": {"gpt-5": {"usage": usage}}}}
    session = session_of(tmp_path, [*b.copilot(Say("Done.")), receipt, shutdown, shutdown])
    assert (session.tokens, session.signals.peaks[0].tokens) == (1000, 900)


def test_a_slow_copilot_commit_is_proven_by_the_read_that_sees_it_end(tmp_path):
    lines = b.copilot(Run("git commit -qm Mend"))
    lines[-1]["data"]["result"]["content"] = "<command with shellId: 3 is still running.>"
    call = {"toolCallId": "r", "toolName": "read_bash", "arguments": {"shellId": "3"}}
    ended = {"toolCallId": "r", "result": {"content": "<shellId: 3 completed with exit code 0>"}}
    read = [
        {"type": "tool.execution_start", "data": call},
        {"type": "tool.execution_complete", "data": ended},
    ]
    assert session_of(tmp_path, lines).evidence.commits == ()
    assert session_of(tmp_path, lines + read).evidence.commits == (Commit("Mend"),)


def gemini_shell(command, output):
    document = b.gemini_document(Run(command))
    (result,) = document["messages"][0]["toolCalls"][0]["result"]
    result["functionResponse"]["response"]["output"] = output
    return document


@pytest.mark.parametrize(
    "output",
    [
        "Command: grep x\nStdout: (empty)\nStderr: (empty)\nError: (none)\nExit Code: 1\nSignal: 0",
        "<untrusted_context>\nOutput: (empty)\nExit Code: 1\n</untrusted_context>",
    ],
)
def test_a_gemini_search_with_no_match_did_not_fail(tmp_path, output):
    assert session_of(tmp_path, gemini_shell("grep x", output)).signals.no_matches == 1


@pytest.mark.parametrize(
    ("output", "failures"),
    [("Command moved to background (PID: 7).", 0), ("Command was automatically cancelled.", 1)],
)
def test_a_gemini_commit_that_did_not_end_is_not_made(tmp_path, output, failures):
    session = session_of(tmp_path, gemini_shell("git commit -qm x", output))
    assert (session.evidence.commits, session.signals.tool_failures) == ((), failures)


def test_a_gemini_compaction_counts_once_and_its_replay_is_no_turn(tmp_path):
    lines = b.gemini_lines(Ask("Go."), Say("Half done."))
    lines[-1]["model"] = "gemini-2.5-pro"
    history = [
        {"id": "x", "type": "user", "content": "<state_snapshot>A cart.</state_snapshot>"},
        {"id": "y", "type": "gemini", "content": "Noted."},
        {"id": "z", "type": "user", "content": "Go."},
    ]
    session = session_of(tmp_path, lines + [{"$set": {"messages": history}}] * 2)
    assert (session.signals.compactions, session.interactive) == (1, False)
    assert session.last_message == "Half done."


def test_geminis_stream_is_read(tmp_path):
    lines = [
        {"type": "init", "session_id": b.SESSION, "model": "gemini-2.5-pro"},
        {"type": "message", "role": "user", "content": "Go."},
        {"type": "tool_use", "tool_id": "a", "tool_name": "replace", "parameters": {"path": "a"}},
        {"type": "tool_result", "tool_id": "a", "status": "error"},
        *({"type": "message", "role": "assistant", "content": word} for word in ("No ", "luck.")),
        {"type": "result", "status": "success", "stats": {"total_tokens": 70}},
    ]
    session = session_of(tmp_path, lines)
    assert (session.signals.tool_failures, session.last_message) == (1, "No luck.")
    assert (session.harness, session.tokens, session.finished) == ("gemini-cli", 70, True)


def test_a_gptme_sub_agent_joins_the_parent_that_lies_beside_it(tmp_path):
    def log(folder, hour, *events):
        lines = b.gptme(*events, start=b.START.replace(hour=hour))
        return save(tmp_path / folder / "conversation.jsonl", lines)

    parent = log("a/otter", 1, Ask("Go."), Run("ls"))
    child = log("a/subagent-1", 2, Ask("Look."), Run("pwd"))
    namesake = log("b/otter", 3, Ask("Stop."), Say("Yes."))
    save(child.with_name("subagent-meta.json"), {"parent_logdir": "/elsewhere/otter"})
    (session,) = sessions_in(parent, child)
    assert (session.id, session.signals.tool_calls) == ("otter", 2)
    parent, child, namesake = (read_transcript(path).parts[0] for path in (parent, child, namesake))
    assert (are_linked(child, parent), are_linked(child, namesake)) == (True, False)


def test_a_trajectory_with_no_id_keeps_its_sub_agents(tmp_path):
    trajectory = b.atif(Run("ls"), session=None) | {"subagent_trajectories": [b.atif(Run("pwd"))]}
    assert session_of(tmp_path, trajectory).signals.tool_calls == 2
    assert are_linked(*read_transcript(tmp_path / "log.jsonl").parts)


@pytest.mark.parametrize(
    ("output", "failures"),
    [
        ("no\n\nCommand exited with code 2", 1),
        ("no\n<exited with exit code 2>", 1),
        ("Output: no\nExit Code: 2\nSignal: 0", 1),
        ("no\n[The command completed with exit code 2.]", 1),
        ('{\n  "returncode": 2,\n  "output": "no"\n}', 1),
        ("worker 3 exited with code 2", 0),
        ("The user doesn't want to go on.\n\n[error] tool reported failure", 0),
    ],
)
def test_a_trajectory_keeps_each_agents_own_mark_of_failure(tmp_path, output, failures):
    assert session_of(tmp_path, b.atif(Run("make", output))).signals.tool_failures == failures
