import json
import sqlite3
from contextlib import closing
from functools import partial
from zoneinfo import ZoneInfo

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Raw, Run, Say, Write, save, session_of, sessions_in
from trimtab.core.errors import InputError
from trimtab.core.evidence import Commit
from trimtab.inputs.transcripts.combine import combine
from trimtab.inputs.transcripts.parse import read_transcript
from trimtab.inputs.transcripts.part import Part
from trimtab.inputs.transcripts.transcript import Transcript

FORMATS = [
    ("claude-code", b.claude),
    ("claude-code", lambda *events: b.as_stream(b.claude(*events))),
    ("codex", b.codex),
    *(("gptme", partial(b.gptme, style=style)) for style in ("markdown", "xml", "tool")),
    ("copilot-cli", b.copilot),
    ("gemini-cli", b.gemini_lines),
    ("gemini-cli", b.gemini_document),
    ("opencode", b.opencode),
    ("pi", b.pi),
    ("harbor-atif", b.atif),
]
WORK = (
    Ask("Add a cart."),
    Run("grep -rn cart src", code=1),
    Write("src/locked.py", failed=True),
    Write("src/cart.py"),
    Run("pytest", "1 failed", code=1),
    Run("git add src/cart.py && git commit -m 'Add a cart'", "[main 1a2b3c4] Add a cart"),
    Say("The cart is in."),
)


@pytest.mark.parametrize(("harness", "build"), FORMATS)
def test_the_same_session_reads_alike_in_every_format(tmp_path, harness, build):
    session = session_of(tmp_path, build(*WORK))
    signals = session.signals
    assert session.harness == harness
    assert (signals.tool_calls, signals.tool_failures, signals.no_matches) == (5, 2, 1)
    assert session.evidence.files == ("src/cart.py",)
    assert session.evidence.commits == (Commit("Add a cart", ("src/cart.py",), "1a2b3c4"),)
    assert (session.last_message, signals.ending) == ("The cart is in.", "reply")
    assert not session.interactive
    assert session.unknown_events == {}


@pytest.mark.parametrize(("harness", "build"), FORMATS)
def test_what_is_stored_survives_json(tmp_path, harness, build):
    (part,) = read_transcript(save(tmp_path / "log.json", build(*WORK))).parts
    (session,) = combine([part])
    assert TypeAdapter(Part).validate_json(orjson.dumps(part, default=tuple)) == part
    assert TypeAdapter(Transcript).validate_json(orjson.dumps(session)) == session


def places_in(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


@pytest.mark.parametrize(("harness", "build"), FORMATS)
@given(data=st.data())
def test_a_field_of_any_type_is_read_or_refused_by_name(tmp_path_factory, harness, build, data):
    content = json.loads(json.dumps(build(*WORK)))
    places = list(places_in(content))
    for _ in range(3):
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        holder[key] = data.draw(st.sampled_from([None, -1, 1e300, True, "", "\ud83d", [[]], {}]))
    try:
        parts = read_transcript(save(tmp_path_factory.getbasetemp() / "odd.jsonl", content)).parts
    except InputError:
        return
    assert TypeAdapter(tuple[Part, ...]).validate_json(orjson.dumps(parts, default=tuple)) == parts
    assert orjson.dumps(combine(parts))


def test_a_streamed_claude_reply_counts_its_tokens_and_its_call_once(tmp_path):
    prompt, call, result, reply = b.claude(Ask("Go."), Run("ls"), Say("Done."))
    early = json.loads(json.dumps(call)) | {"uuid": "an-earlier-line-of-the-same-reply"}
    early["message"]["usage"]["output_tokens"] = 1
    session = session_of(tmp_path, [prompt, early, call, result, reply])
    assert (session.signals.tool_calls, session.tokens) == (1, 2100)
    assert (session.model, session.cwd, session.duration_seconds) == ("claude-sonnet-4-5", b.CWD, 3)


@pytest.mark.parametrize(
    "text",
    [
        "<command-name>/exit</command-name>",
        "<system-reminder>Files.</system-reminder>\n<command-name>/compact</command-name>",
        "<local-command-stdout>Bye</local-command-stdout>",
        "<task-notification>Done</task-notification>",
    ],
)
def test_what_the_harness_says_in_the_users_role_is_not_a_turn(tmp_path, text):
    session = session_of(tmp_path, b.claude(Ask("Go."), Run("ls"), Say("Done."), Ask(text)))
    assert (session.signals.ending, session.interactive) == ("reply", False)


def test_a_slash_command_that_starts_work_is_the_prompt(tmp_path):
    command = "<command-name>/review</command-name><command-args>41</command-args>"
    session = session_of(tmp_path, b.claude(Ask(command), Say("Fine."), Ask("And 42"), Say("Too.")))
    assert (session.prompt, session.interactive) == ("/review 41", True)


def test_a_stream_with_no_timestamps_has_its_stated_length_and_an_end(tmp_path):
    session = session_of(tmp_path, b.as_stream(b.claude(*WORK)))
    assert (session.duration_seconds, session.finished) == (42, True)


@pytest.mark.parametrize(
    ("output", "failures"),
    [
        (json.dumps({"output": "no", "metadata": {"exit_code": 2}}), 1),
        ("Exit code: 1\nWall time: 0 seconds\nOutput:\nno", 1),
        ("Exit code: 0\nWall time: 0 seconds\nOutput:\nProcess exited with code 1", 0),
        ([{"type": "input_text", "text": "Script failed\nWall time 1 seconds\nOutput:\n"}], 1),
        ([{"text": "Script completed\nOutput:\n"}, {"text": '{"exit_code":3,"output":""}'}], 1),
        ("write_stdin failed: stdin is closed", 1),
        ("aborted by user after 2.0s", 0),
        ("exec command rejected by user", 0),
    ],
)
def test_codex_failures_are_found_in_each_versions_framing(tmp_path, output, failures):
    lines = b.codex(Ask("Go."), ("shell", {"command": ["bash", "-lc", "make"]}, output))
    assert session_of(tmp_path, lines).signals.tool_failures == failures


def test_a_codex_script_is_one_call_whose_commands_and_patches_count(tmp_path):
    script = (
        'await tools.apply_patch("*** Begin Patch\\n*** Update File: a.py\\n+x\\n'
        '*** Add File: b.py\\n+y\\n*** End Patch");\n'
        'text((await tools.exec_command({cmd: "git commit -am \\"Mend\\""})).output)'
    )
    output = [{"text": "Script completed\nOutput:\n"}, {"text": "[main 1a2b3c4] Mend"}]
    session = session_of(tmp_path, b.codex(Ask("Go."), ("exec", script, output)))
    assert session.signals.tool_calls == 1
    assert session.evidence.files == ("a.py", "b.py")
    assert [commit.subject for commit in session.evidence.commits] == ["Mend"]


def test_a_codex_script_fails_with_a_command_whose_exit_it_did_not_print(tmp_path):
    lines = b.codex(Ask("Go."), ("exec", 'tools.exec_command({cmd:"make"})', "Script completed\n"))
    ran = {"type": "item_completed", "item": {"type": "CommandExecution", "exit_code": 2}}
    lines.insert(-1, {"type": "event_msg", "payload": ran})
    assert session_of(tmp_path, lines).signals.tool_failures == 1


def test_a_slow_codex_commit_is_proven_by_the_poll_that_sees_it_end(tmp_path):
    running = "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n"
    ended = "Chunk ID: 2\nProcess exited with code 0\nOutput:\n[main 1a2b3c4] Mend"
    commit = ("exec_command", {"cmd": "git commit -m Mend"}, running)
    poll = ("write_stdin", {"session_id": 7, "chars": ""}, ended)
    assert session_of(tmp_path, b.codex(commit)).evidence.commits == ()
    assert session_of(tmp_path, b.codex(commit, poll)).evidence.commits == (
        Commit("Mend", id="1a2b3c4"),
    )


def test_the_first_codex_rollouts_had_no_envelope(tmp_path):
    items = [line["payload"] for line in b.codex(*WORK) if line["type"] == "response_item"]
    header = {"id": b.SESSION, "timestamp": b.stamp(0), "instructions": None}
    session = session_of(tmp_path, [header, {"record_type": "state"}, *items])
    assert (session.id, session.signals.tool_calls, session.unknown_events) == (b.SESSION, 5, {})


def test_the_stream_of_codex_exec_is_read(tmp_path):
    items = [
        {"id": "item_0", "type": "command_execution", "command": "make", "exit_code": 2},
        {"id": "item_1", "type": "file_change", "changes": [{"path": "a.py"}]},
        {"id": "item_2", "type": "agent_message", "text": "Done."},
    ]
    lines = [
        {"type": "thread.started", "thread_id": b.SESSION},
        *({"type": "item.completed", "item": item} for item in items),
        {"type": "turn.completed", "usage": {"input_tokens": 90, "output_tokens": 10}},
    ]
    session = session_of(tmp_path, lines)
    assert (session.signals.tool_calls, session.signals.tool_failures) == (2, 1)
    assert (session.evidence.files, session.tokens, session.finished) == (("a.py",), 100, True)


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        ("Like this:\n```python\nprint(1)\n```", 0),
        ("<think>\n```shell\nrm x\n```\n</think>\nNo need.", 0),
        ("````markdown\n```shell\nls\n```\n````", 0),
        ("```save README.md\n# Use\n```shell\nmake\n```\n```", 1),
        ("```shell\nls\n```\n\n```ipython\n1 + 1\n```", 2),
    ],
)
def test_only_a_gptme_tool_fence_is_a_call(tmp_path, reply, calls):
    assert session_of(tmp_path, b.gptme(Ask("Go."), Say(reply))).signals.tool_calls == calls


def test_gptme_results_pair_in_order_past_notices(tmp_path):
    notice, saved, failed = (
        Raw({"role": "system", "content": content})
        for content in (
            "<system_warning>Slow.",
            "Saved to a.py",
            "Ran command: `x`\nReturn code: 2",
        )
    )
    reply = Say("```save a.py\n1\n```\n```shell\nx\n```")
    session = session_of(tmp_path, b.gptme(Ask("Go."), reply, notice, saved, failed))
    assert (session.evidence.files, session.signals.tool_failures) == (("a.py",), 1)


def test_gptme_takes_its_id_zone_and_compactions_from_around_the_file(tmp_path):
    path = save(tmp_path / "brave-otter" / "conversation.jsonl", b.gptme(*WORK))
    save(path.with_name("compaction.jsonl"), [{"timestamp": b.stamp(4 - 2 * 3600)}])
    (session,) = combine(read_transcript(path, ZoneInfo("Europe/Sofia")).parts)
    assert (session.id, session.start.hour, session.signals.compactions) == ("brave-otter", 7, 1)


def test_an_opencode_database_gives_each_session_and_is_left_untouched(tmp_path):
    exports = [
        b.opencode(*WORK),
        b.opencode(Ask("Look."), Run("ls"), session="ses_child", parentID="ses_one"),
        b.opencode(Ask("Tidy the docs."), Say("Done."), session="ses_two"),
    ]
    with closing(sqlite3.connect(tmp_path / "any name?.db")) as database, database:
        database.executescript(
            "PRAGMA journal_mode = wal; CREATE TABLE session (id, parent_id, directory);"
            "CREATE TABLE message (id, session_id, time_created, data);"
            "CREATE TABLE part (id, message_id, data);"
        )
        for export in exports:
            name, parent = export["info"]["id"], export["info"].get("parentID")
            database.execute("INSERT INTO session VALUES (?, ?, ?)", (name, parent, b.CWD))
            for index, message in enumerate(export["messages"]):
                key, info, part = f"{name}{index}", message["info"], message["parts"][0]
                row = (key, name, index, json.dumps(info))
                database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", row)
                database.execute("INSERT INTO part VALUES (1, ?, ?)", (key, json.dumps(part)))
    sessions = sessions_in(tmp_path / "any name?.db")
    assert {each.id: each.signals.tool_calls for each in sessions} == {"ses_one": 6, "ses_two": 0}
    assert [path.name for path in tmp_path.iterdir()] == ["any name?.db"]
