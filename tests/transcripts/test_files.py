import gzip
import io
import lzma
import os

import orjson
import pytest
import zstandard

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Raw, Run, Say, save, session_of, sessions_in
from trimtab.core import limits
from trimtab.core.errors import InputError
from trimtab.inputs.transcripts.locations import companions, harness_folders, is_candidate
from trimtab.inputs.transcripts.parse import MAX_SKIPPED, read_transcript
from trimtab.inputs.transcripts.source import records_in

LINES = b.claude(Ask("Tidy the café."), Run("ls"), Run("make"), Say("Done."))


def refusal(path):
    with pytest.raises(InputError) as caught:
        read_transcript(path)
    return caught.value


@pytest.mark.parametrize(
    "resave",
    [
        bytes.rstrip,
        lambda data: data + b'{"type": "assistant", "mess',
        lambda data: data.replace(b"\n", b"\r\n\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.decode().encode("utf-16"),
        lambda data: data.replace(b"}\n{", b"}{", 2),
        lambda data: data.replace(b"Done.", b"Done \\ud83d \xff"),
        lambda data: b"[" + data.strip().replace(b"\n", b",\n") + b"]",
        gzip.compress,
        lzma.compress,
        zstandard.compress,
    ],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, resave):
    path = save(tmp_path / "any.name", LINES)
    path.write_bytes(resave(path.read_bytes()))
    (session,) = sessions_in(path)
    assert (session.signals.tool_calls, session.signals.ending) == (2, "reply")
    assert read_transcript(path).skipped == ()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ['{"a": "café"}\n', '{\n  "a": "café"\n}'])
def test_a_transcript_spells_a_word_as_a_journal_does(text, encoding):
    assert list(records_in(io.BytesIO(text.encode(encoding)))) == [(1, {"a": "café"})]


def test_a_bad_line_is_named_and_the_rest_is_read(tmp_path):
    path = save(tmp_path / "log.jsonl", LINES)
    first, rest = path.read_text().split("\n", 1)
    path.write_text(f"{first}\n{{torn\n{rest}")
    assert [(each.line, each.detail) for each in read_transcript(path).skipped] == [
        (2, "not valid JSON")
    ]
    assert sessions_in(path)[0].signals.tool_calls == 2


def test_only_the_first_bad_lines_are_listed(tmp_path):
    lines = b.claude(Ask("Go."), *[Run("ls")] * 50) + [7] * 50
    assert len(read_transcript(save(tmp_path / "log.jsonl", lines)).skipped) == MAX_SKIPPED


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("empty.jsonl", "", "not_a_transcript"),
        ("config.json", '{\n  "model": "x"\n}', "not_a_transcript"),
        ("records.jsonl", '{"session_id": "a", "outcome": "noop"}\n', "not_a_transcript"),
        ("titles.jsonl", '{"type": "summary", "leafUuid": "a"}\n', "not_a_transcript"),
        ("events.jsonl", '{"seq": 1, "payload": {"role": "user"}}\n', "not_a_transcript"),
        ("build.log", "compiling\nlinking\n", "not_a_transcript"),
        ("other.jsonl", '{"speaker": "user", "words": "hi"}\n', "unreadable"),
        ("noise.jsonl", "\x01\x02\nnot json\n", "unreadable"),
        ("cut.json", '{\n  "sessionId": "a",\n  "messages": [{"ty', "unreadable"),
        ("bad.db", "SQLite format 3\0 and then nothing", "unreadable"),
    ],
)
def test_a_file_that_is_not_read_has_a_reason(tmp_path, name, text, reason):
    (tmp_path / name).write_text(text)
    assert refusal(tmp_path / name).reason == reason


def test_a_changed_format_is_unreadable_rather_than_a_dead_session(tmp_path):
    lines = b.claude(Ask("Go."), Raw({"type": "agent-step", "tool": "Bash"}))
    error = refusal(save(tmp_path / "log.jsonl", lines))
    assert (error.reason, "agent-step" in error.detail) == ("unreadable", True)


def test_a_reply_does_not_vouch_for_a_log_whose_calls_have_a_new_name(tmp_path):
    call = Raw({"type": "response_item", "payload": {"type": "terminal_call"}})
    error = refusal(save(tmp_path / "log.jsonl", b.codex(Ask("Go."), call, Say("Done."))))
    assert (error.reason, "terminal_call" in error.detail) == ("unreadable", True)


def test_unknown_events_are_counted_by_type(tmp_path):
    novelty = Raw({"type": "event_msg", "payload": {"type": "telepathy"}})
    session = session_of(tmp_path, b.codex(Ask("Go."), novelty, novelty, Say("Done.")))
    assert session.unknown_events == {"event_msg/telepathy": 2}


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("MAX_TRANSCRIPT_LINE_BYTES", LINES),
        ("MAX_TRANSCRIPT_BYTES", LINES),
        ("MAX_TRANSCRIPT_DOCUMENT_BYTES", b.atif(Ask("Go."), Run("ls"))),
    ],
)
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 200)
    assert refusal(save(tmp_path / "log.json", content)).reason == "too_large"


def test_a_pipe_a_cut_archive_and_endless_nesting_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe.jsonl")
    packed = gzip.compress(save(tmp_path / "cut.jsonl", LINES).read_bytes())
    (tmp_path / "cut.jsonl").write_bytes(packed[:-20])
    (tmp_path / "deep.jsonl").write_text('{"a":' * 100_000 + "\n")
    assert {refusal(path).reason for path in tmp_path.iterdir()} == {"unreadable"}


def test_no_credential_or_tool_output_is_kept(tmp_path):
    key = "ghp_" + "a1" * 18
    lines = b.claude(
        Ask(f"Use {key}"),
        Run(f"git commit -m 'Add {key}'", f"[main 1a2b3c4] Add {key}\nprivate output"),
        Say("Long. " * 300 + key),
    )
    stored = orjson.dumps(read_transcript(save(tmp_path / "log.jsonl", lines)).parts, default=tuple)
    assert b"a1a1" not in stored
    assert b"private output" not in stored


def test_each_harness_folder_follows_its_own_variable(tmp_path):
    (tmp_path / "g/.gemini/tmp/shop/chats").mkdir(parents=True)
    (tmp_path / "g/.cache/.gemini/tmp/shop/chats").mkdir(parents=True)
    moved = {
        "CLAUDE_CONFIG_DIR": "~/c", "CODEX_HOME": "/x", "XDG_DATA_HOME": "/data",
        "COPILOT_HOME": "",
        "GEMINI_CLI_HOME": str(tmp_path / "g"), "PI_CODING_AGENT_DIR": "/p", "HOME": "/nobody",
    }  # fmt: skip
    assert [str(folder) for folder in harness_folders(moved)] == [
        "/nobody/c/projects",
        "/x/sessions",
        "/x/archived_sessions",
        "/data/gptme/logs",
        "/nobody/Library/Application Support/gptme/logs",
        "/nobody/.copilot/session-state",
        f"{tmp_path}/g/.gemini/tmp/shop/chats",
        f"{tmp_path}/g/.cache/.gemini/tmp/shop/chats",
        "/data/opencode/opencode.db",
        "/p/sessions",
    ]


def test_sidecars_are_not_candidates():
    wanted = ["/a/b.jsonl", "/a/rollout.jsonl.zst", "/a/opencode.db", "/a/run.log"]
    others = ["/a/views/1.jsonl", "/a/agent-1.meta.json", "/a/opencode.db-wal", "/a/notes.md"]
    assert list(filter(is_candidate, wanted + others)) == wanted
    assert companions("/a/opencode.db") == ("/a/opencode.db-wal",)
