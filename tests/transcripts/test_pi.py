import json
import sqlite3
from contextlib import closing

import zstandard

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Run, Say, save, session_of, sessions_in
from trimtab.core.evidence import Commit
from trimtab.inputs.transcripts.locations import harness_folders

WORK = (Ask("Mend it."), Run("make", code=2), Say("Done."))
SNAPSHOT = {"type": "custom", "customType": "model-snapshot"}


def entry(role, content="", **fields):
    return {"type": "message", "message": {"role": role, "content": content, **fields}}


def use(name, arguments, **details):
    call = {"type": "toolCall", "id": name, "name": name, "arguments": arguments}
    return [entry("assistant", [call]), entry("toolResult", toolCallId=name, details=details)]


def test_pis_json_stream_is_read(tmp_path):
    header, *entries = b.pi(*WORK)
    events = [
        {**each, "type": kind} for each in entries for kind in ("message_start", "message_end")
    ]
    lines = [header, {"type": "agent_start"}, *events, {"type": "agent_end"}]
    session = session_of(tmp_path, lines)
    assert (session.signals.tool_calls, session.signals.tool_failures) == (1, 1)
    assert (session.finished, session.unknown_events) == (True, {})


def test_an_openclaw_database_gives_each_session_with_its_sub_agents(tmp_path):
    path = tmp_path / "agents/main/agent/openclaw-agent.sqlite"
    path.parent.mkdir(parents=True)
    logs = {"old": b.pi(Ask("Hello."), Say("Hi.")), "new": b.pi(*WORK), "child": b.pi(Run("ls"))}
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd,"
            " event_utf8_bytes);"
            "CREATE TABLE session_windows (session_id, session_key, spawned_by, created_at);"
            "INSERT INTO session_windows VALUES"
            " ('old', 'main', NULL, 1), ('new', 'main', NULL, 2), ('child', 'sub', 'main', 3);"
        )
        for name, lines in logs.items():
            for seq, text in enumerate(map(json.dumps, lines)):
                cells = (None, zstandard.compress(text.encode())) if seq % 2 else (text, None)
                row = (name, seq, *cells, len(text))
                database.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)", row)
    found = {
        each.id: (each.harness, each.cwd, each.signals.tool_calls) for each in sessions_in(path)
    }
    assert found == {"old": ("openclaw", b.CWD, 0), "new": ("openclaw", b.CWD, 2)}
    assert path in harness_folders({"HOME": "/nobody", "OPENCLAW_STATE_DIR": str(tmp_path)})


def test_an_openclaw_cold_archive_is_read(tmp_path):
    rows = [{"kind": "event", "row": {"event_json": json.dumps(line)}} for line in b.pi(*WORK)]
    (session,) = sessions_in(save(tmp_path / "a1.jsonl", [{"kind": "header"}, *rows]))
    assert (session.id, session.harness, session.signals.tool_failures) == (
        b.SESSION,
        "openclaw",
        1,
    )


def test_the_gateways_own_messages_are_neither_turns_nor_replies(tmp_path):
    lines = [
        *b.pi(*WORK),
        entry("user", "Look again.", provenance={"kind": "internal_system"}),
        entry("assistant", stopReason="error", errorMessage="429", model="kimi"),
        entry("assistant", "Sorry.", provider="openclaw", model="delivery-mirror"),
        {"type": "leaf"},
    ]
    session = session_of(tmp_path, lines)
    assert (session.harness, session.model, session.interactive) == ("openclaw", "kimi", False)
    assert (session.evidence.outage, session.unknown_events) == ("429", {})


def test_a_chat_message_loses_its_envelope(tmp_path):
    text = 'Sender:\n```json\n{"id": 7}\n```\n\n[Mon 2026-03-02 09:00 UTC] Mend it.'
    greeting = entry("user", "A new session was started via /new.")
    lines = [*b.pi(), SNAPSHOT, greeting, entry("assistant", "Hi."), entry("user", text)]
    assert session_of(tmp_path, lines).prompt == "Mend it."


def test_an_openclaw_commit_is_proven_only_by_its_exit(tmp_path):
    def commits(*entries):
        return session_of(tmp_path, [*b.pi(), *entries]).evidence.commits

    commit = ("exec", {"command": "git commit -qm Mend"})
    started, poll = use(*commit, status="running", sessionId="elk"), {"sessionId": "elk"}
    assert commits(*use(*commit, status="approval-pending")) == ()
    assert commits(*use(*commit, status="failed")) == ()
    assert commits(*started, *use("process", poll, status="completed")) == ()
    assert commits(*started, *use("process", poll, exitCode=0)) == (Commit("Mend"),)
