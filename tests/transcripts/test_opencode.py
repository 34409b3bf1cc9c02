import json
import sqlite3
from contextlib import closing

import pytest

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Run, Say, Write, save, session_of, sessions_in
from trimtab.inputs.inventory import Inventory, Sources
from trimtab.inputs.transcripts.locations import harness_folders
from trimtab.inputs.transcripts.parse import read_transcript

WORK = (Ask("Add a cart."), Write("cart.py"), Run("pytest", "1 failed", code=1), Say("It is in."))
LAYOUTS = [
    ("storage/session/a1b2", "storage/message/ses_one", "storage/part"),
    tuple(
        f"project/shop/storage/session/{end}" for end in ("info", "message/ses_one", "part/ses_one")
    ),
]


def store(root, layout):
    sessions, messages, parts = (root / "opencode" / folder for folder in layout)
    export = b.opencode(*WORK, time={"created": 1})
    for index, message in enumerate(export["messages"]):
        name = f"msg_{9 - index}"
        save(messages / f"{name}.json", message["info"])
        save(parts / name / "prt_1.json", message["parts"][0])
    return save(sessions / "ses_one.json", export["info"])


def discovered(root):
    folders = harness_folders({"HOME": str(root), "XDG_DATA_HOME": str(root)})
    return Inventory(Sources([], [], [], list(map(str, folders)), [], [], "")).transcripts.stamps


def summary(session):
    signals = session.signals
    counts = (signals.tool_calls, signals.tool_failures)
    return (*counts, session.evidence.files, session.last_message, session.unknown_events)


EXPECTED = (2, 1, ("cart.py",), "It is in.", {})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_storage_folder_is_found_read_and_watched(tmp_path, layout):
    path = store(tmp_path, layout)
    before = discovered(tmp_path)
    assert list(before) == [str(path)]
    assert summary(*sessions_in(path)) == EXPECTED
    save(tmp_path / "opencode" / layout[1] / "msg_a.json", {"role": "user"})
    assert discovered(tmp_path) != before


def test_the_database_replaces_the_storage_folder(tmp_path):
    store(tmp_path, LAYOUTS[0])
    (tmp_path / "opencode/opencode-dev.db").touch()
    assert list(discovered(tmp_path)) == [str(tmp_path / "opencode/opencode-dev.db")]


def test_a_damaged_part_is_counted(tmp_path):
    path = store(tmp_path, LAYOUTS[0])
    (tmp_path / "opencode/storage/part/msg_8/prt_1.json").write_text("{")
    assert sessions_in(path)[0].unknown_events == {"part/damaged": 1}


def tool(name, given, **state):
    state = {"status": "completed", "input": given, **state}
    return {"type": "tool", "id": name, "name": name, "state": state}


def test_a_version_2_database_is_read_but_for_a_session_it_does_not_understand(tmp_path):
    content = [
        tool("write", {"path": "cart.py"}),
        tool("shell", {"command": "pytest"}, metadata={"exit": 1}),
        tool("edit", {"path": "b.py"}, status="error", error={"type": "aborted"}),
        {"type": "text", "text": "It is in."},
    ]
    rows = [
        ("ses_one", "user", {"text": "Add a cart.", "time": {"created": 1772442000000}}),
        ("ses_one", "compaction", {"status": "failed"}),
        ("ses_one", "compaction", {"status": "completed"}),
        ("ses_one", "assistant", {"content": content, "model": {"id": "kimi"}}),
        ("ses_two", "user", {"text": "Go."}),
        ("ses_two", "novelty", {"text": "?"}),
    ]
    with closing(sqlite3.connect(tmp_path / "opencode.db")) as database, database:
        database.executescript(
            "CREATE TABLE session_v2 (id); INSERT INTO session_v2 VALUES ('ses_one'), ('ses_two');"
            "CREATE TABLE session_message (seq, session_id, type, data);"
        )
        database.executemany(
            "INSERT INTO session_message VALUES (?, ?, ?, ?)",
            [(seq, name, kind, json.dumps(data)) for seq, (name, kind, data) in enumerate(rows)],
        )
    (session,) = sessions_in(tmp_path / "opencode.db")
    assert summary(session) == (3, *EXPECTED[1:])
    assert (session.prompt, session.model) == ("Add a cart.", "kimi")
    assert (session.signals.compactions, session.signals.refusals) == (1, 1)
    (skipped,) = read_transcript(tmp_path / "opencode.db").skipped
    assert (skipped.reason, "ses_two" in skipped.detail) == ("unreadable", True)


def test_a_runs_stream_is_read_and_counts_once_beside_its_export(tmp_path):
    export, tokens = b.opencode(*WORK), {"input": 90, "output": 10}
    export["messages"][-1]["info"]["tokens"] = tokens
    about = {"sessionID": "ses_one", "timestamp": 1772442001500}
    lines = [{"type": "x", "part": each["parts"][0], **about} for each in export["messages"][1:]]
    lines.append({"type": "step_finish", "part": {"reason": "stop", "tokens": tokens}, **about})
    stream = save(tmp_path / "run.log", lines)
    for paths in ([stream], [stream, save(tmp_path / "export.json", export)]):
        (session,) = sessions_in(*paths)
        assert (summary(session), session.finished, session.tokens) == (EXPECTED, True, 100)


def test_a_command_killed_for_its_time_failed(tmp_path):
    note = "<shell_metadata>\nshell tool terminated command at its limit\n</shell_metadata>"
    session = session_of(tmp_path, b.opencode(Run("git commit -qm x", note, code=None)))
    assert (session.signals.tool_failures, session.evidence.commits) == (1, ())
