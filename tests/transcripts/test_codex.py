import json

import pytest

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Raw, Run, Say, Write, save, session_of, sessions_in
from trimtab.core.evidence import Commit

FORK = "7b1e0c52-0000-4000-8000-00000000000b"
COMMIT = 'text(await tools.exec_command({cmd: "git commit -qm Mend"}))'


def event(kind, **fields):
    return Raw({"type": "event_msg", "payload": {"type": kind, **fields}})


def user(*texts, **fields):
    content = [{"type": "input_text", "text": text} for text in texts]
    message = {"type": "message", "role": "user", "content": content, **fields}
    return Raw({"type": "response_item", "payload": message})


def reported(lines, kind, **fields):
    """The lines, with an event before the last call's output."""
    return [*lines[:-1], {"type": "event_msg", "payload": {"type": kind, **fields}}, lines[-1]]


def bare_items(*events):
    return [line["payload"] for line in b.codex(*events) if line["type"] == "response_item"]


def test_an_early_rollout_has_its_id_and_folder_but_no_length(tmp_path):
    context = user(f"<environment_context>\nCurrent working directory: {b.CWD}\n")
    items = bare_items(context, Ask("Go."), Write(f"{b.CWD}/a.py"))
    session = session_of(tmp_path, [{"id": b.SESSION, "timestamp": b.stamp(0)}, *items])
    assert (session.id, session.cwd, session.duration_seconds) == (b.SESSION, b.CWD, None)
    assert (session.evidence.files, session.unknown_events) == (("a.py",), {})


def test_the_first_rollouts_were_one_document(tmp_path):
    header = {"id": b.SESSION, "timestamp": b.stamp(0), "instructions": ""}
    items = bare_items(Ask("Go."), Run("make", code=2), Say("No."))
    session = session_of(tmp_path, {"session": header, "items": items})
    assert (session.id, session.start, session.signals.tool_failures) == (b.SESSION, b.START, 1)


@pytest.mark.parametrize(
    "message",
    [
        user("<environment_context></environment_context>", "Mend it."),
        user("<image name=[Image #1]>", "</image>", "Mend it."),
        user(
            "A new kind of context.",
            "Mend it.",
            internal_chat_message_metadata_passthrough={"content_item_kinds": ["x.y", "user.text"]},
        ),
    ],
)
def test_a_prompt_is_found_among_injected_blocks_and_counts_once(tmp_path, message):
    echo = event("user_message", message="Mend it.")
    for events in ((message,), (message, echo)):
        session = session_of(tmp_path, b.codex(*events, Say("Done.")))
        assert (session.prompt, session.signals.messages) == ("Mend it.", 2)


@pytest.mark.parametrize(
    ("output", "failures", "refusals"),
    [
        ('exec_command failed for `a\nb`: X { message: "Rejected(\\"rejected by user\\")" }', 0, 1),
        ("user cancelled MCP tool call", 0, 1),
        ("Command blocked by PreToolUse hook: not on Fridays", 1, 0),
        ("This action was rejected due to its risk.", 1, 0),
        ("`git commit` rejected: not by this policy", 1, 0),
        ('Total output lines: 9\n\n{"output":"a\n…\nb","metadata":{"exit_code":2,"x":0.1}}', 1, 0),
    ],
)
def test_a_commit_that_never_ran_or_failed_is_not_made(tmp_path, output, failures, refusals):
    session = session_of(tmp_path, b.codex(("shell", {"command": "git commit -qm x"}, output)))
    assert (session.signals.tool_failures, session.signals.refusals) == (failures, refusals)
    assert session.evidence.commits == ()


@pytest.mark.parametrize(
    ("result", "opened"), [({"Ok": {}}, 1), ({"Ok": {"isError": True}}, 0), ({"Err": "down"}, 0)]
)
def test_a_servers_error_is_taken_from_its_event(tmp_path, result, opened):
    lines = b.codex(("_create_pull_request", {}, "Wall time: 1 seconds\nOutput:\n{}"))
    call_id = lines[-1]["payload"]["call_id"]
    session = session_of(
        tmp_path, reported(lines, "mcp_tool_call_end", call_id=call_id, result=result)
    )
    assert (session.evidence.prs_opened, session.signals.tool_failures) == (opened, 1 - opened)


@pytest.mark.parametrize(("status", "opened"), [("completed", 1), ("failed", 0)])
def test_a_script_may_open_a_pull_request(tmp_path, status, opened):
    lines = b.codex(("exec", "await tools.mcp__github_create_pull_request({})", "Script completed"))
    item = {"type": "McpToolCall", "id": "inner", "status": status}
    session = session_of(tmp_path, reported(lines, "item_completed", item=item))
    assert session.evidence.prs_opened == opened


def test_a_background_commands_exit_does_not_fail_a_patch(tmp_path):
    item = {"type": "CommandExecution", "id": "an-earlier-call", "exit_code": 1}
    session = session_of(tmp_path, reported(b.codex(Write("a.py")), "item_completed", item=item))
    assert (session.signals.tool_failures, session.evidence.files) == (0, ("a.py",))


def printed(**result):
    return f"Script completed\nOutput:\n{json.dumps({'output': '', **result})}"


@pytest.mark.parametrize(
    ("running", "poll"),
    [
        ("Script running with cell ID 4\nOutput:\n", ("wait", {"cell_id": "4"})),
        (printed(session_id=81), ("exec", "text(await tools.write_stdin({session_id: 81}))")),
    ],
)
def test_a_slow_scripts_commit_is_proven_only_when_it_ends(tmp_path, running, poll):
    def commits(*later):
        return session_of(tmp_path, b.codex(("exec", COMMIT, running), *later)).evidence.commits

    assert commits() == commits((*poll, "Script terminated\nOutput:\n")) == ()
    assert commits((*poll, printed(exit_code=0))) == (Commit("Mend"),)


def test_a_fork_that_names_its_parent_only_by_copying_it_is_linked(tmp_path):
    original = b.codex(Ask("Go."), Run("ls"))
    fork = b.codex(Ask("More."), Run("pwd"), session=FORK)
    fork[1:1] = original
    first, second = sessions_in(save(tmp_path / "a", original), save(tmp_path / "b", fork))
    (part,) = b.read_transcript(tmp_path / "b").parts
    assert b.SESSION in part.links
    assert (first.signals.tool_calls, second.signals.tool_calls) == (1, 1)


def test_a_fork_does_not_spend_its_parents_tokens(tmp_path):
    info = {"total_token_usage": {"input_tokens": 9000}, "last_token_usage": {"input_tokens": 700}}
    lines = b.codex(Say("Done."), event("token_count", info=info), forked_from_id=FORK)
    assert session_of(tmp_path, lines).tokens == 700


def test_a_full_context_window_is_no_outage(tmp_path):
    error = event("task_complete", error={"message": "No room in the model's context window."})
    assert session_of(tmp_path, b.codex(Ask("Go."), error)).signals.ending == "error"


def stream(opening="thread.started", key="thread_id"):
    item = {"id": "item_0", "type": "command_execution", "command": "make", "exit_code": 0}
    return [{"type": opening, key: b.SESSION}, {"type": "item.completed", "item": item}]


def test_a_resumed_stream_may_repeat_a_command(tmp_path):
    lines = stream("session.created", "session_id") + stream()
    assert session_of(tmp_path, lines).signals.tool_calls == 2


def test_a_stream_and_a_trajectory_of_one_run_count_once(tmp_path):
    trajectory = save(tmp_path / "trajectory.json", b.atif(Ask("Go."), Run("make")))
    (session,) = sessions_in(trajectory, save(tmp_path / "codex.txt", stream()))
    assert session.signals.tool_calls == 1
