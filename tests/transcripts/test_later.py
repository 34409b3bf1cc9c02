"""Results that come after their call has returned."""

import pytest

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Raw, Run, Say, session_of

COMMIT = "git commit -am Mend"
REPORT = "[main 1a2b3c4] Mend\n 1 file changed"
STARTED = ("Bash", {"command": COMMIT}, "Command running in background with ID: b1.", False)


def notice(code):
    status = "failed" if code else "completed"
    return (
        f"<task-notification>\n<task-id>b1</task-id>\n<status>{status}</status>\n"
        f'<summary>Background command "commit" {status} (exit code {code})</summary>'
    )


def claude_poll(code):
    shown = f"<status>completed</status>\n\n<exit_code>{code}</exit_code>\n\n<output>\n"
    return "TaskOutput", {"task_id": "b1"}, shown + ("" if code else REPORT), False


def claude_queued(code):
    queued = {"type": "queued_command", "commandMode": "task-notification", "prompt": notice(code)}
    return b.claude(Ask("Go."), STARTED, Raw({"type": "attachment", "attachment": queued}))


def gptme_promoted(code):
    lines = b.gptme(Ask("Go."), Run(COMMIT))
    lines[-1]["content"] = f"Promoted to background shell job #4 after 120s: `{COMMIT}`"
    ended = f"Background shell job #4 finished (exit code {code}): `{COMMIT}`\n\nNo output."
    return [*lines, {"role": "system", "content": ended}]


def gptme_waited(code):
    lines = b.gptme(Ask("Go."), Run(COMMIT), Run("wait 4 10m"))
    lines[-3]["content"] = f"Started background shell job #4: `{COMMIT}`"
    lines[-1]["content"] = f"**Job #4** - Finished (exit code: {code}) (3.0s)\nCommand: `{COMMIT}`"
    return lines


def copilot_told(code):
    lines = b.copilot(Ask("Go."), Run(COMMIT))
    lines[-1]["data"]["result"]["content"] = "<command started in background with shellId: 3>"
    kind = {"type": "shell_completed", "shellId": "3", "exitCode": code}
    return [*lines, {"type": "system.notification", "data": {"kind": kind}}]


def gemini_listed(code):
    lines = b.gemini_lines(Ask("Go."), Run(COMMIT), Run("list"))
    started, listed = lines[3]["toolCalls"][0], lines[6]["toolCalls"][0]
    started["result"] = "Command moved to background (PID: 41). Output hidden."
    listed |= {"name": "list_background_processes", "args": {}}
    listed["result"] = f"- [PID 41] EXITED: `{COMMIT}` (Exit Code: {code})"
    return lines


def openclaw_told(code):
    told = Ask(f"System: [2026-03-02 09:05:00 UTC] Exec completed (calm-har, code {code})")
    lines = b.pi(Ask("Go."), Run(COMMIT), told)
    lines[3]["message"]["details"] = {"status": "running", "sessionId": "calm-harbor"}
    return lines


ENDINGS = {
    "claude notice": lambda code: b.claude(Ask("Go."), STARTED, Ask(notice(code))),
    "claude poll": lambda code: b.claude(Ask("Go."), STARTED, claude_poll(code)),
    "claude both": lambda code: b.claude(
        Ask("Go."), STARTED, Ask(notice(code)), claude_poll(code), claude_poll(code)
    ),
    **{
        build.__name__: build
        for build in (
            claude_queued, gptme_promoted, gptme_waited, copilot_told, gemini_listed, openclaw_told
        )
    },
}  # fmt: skip


@pytest.mark.parametrize("build", ENDINGS.values(), ids=ENDINGS)
@pytest.mark.parametrize("code", [0, 1])
def test_a_background_commit_counts_once_if_it_ends_well_and_fails_once_if_not(
    tmp_path, build, code
):
    session = session_of(tmp_path, build(code))
    assert (len(session.evidence.commits), session.signals.tool_failures) == (1 - code, code)
    assert not session.interactive


def test_a_job_whose_end_is_never_seen_proves_nothing(tmp_path):
    assert not session_of(tmp_path, b.claude(Ask("Go."), STARTED, Say("Done."))).evidence.commits


def running(output=""):
    return f"Chunk ID: 1\nProcess running with session ID 7\nOutput:\n{output}"


def test_what_is_typed_into_an_open_shell_counts_on_its_receipts(tmp_path):
    def typing(chars, output=""):
        return "write_stdin", {"session_id": 7, "chars": chars}, running(chars + output)

    shell = ("exec_command", {"cmd": "bash"}, running())
    late = typing(f"{COMMIT}\n"), typing("", REPORT)
    unproven = typing("npm publish --tag published\n")
    ended = ("write_stdin", {"session_id": 7}, "Process exited with code 0\nOutput:\n")
    found = session_of(tmp_path, b.codex(shell, *late, unproven, ended)).evidence
    assert ([commit.id for commit in found.commits], found.published) == (["1a2b3c4"], 0)


def test_what_is_typed_at_a_programs_question_lets_that_program_finish(tmp_path):
    asked = ("exec_command", {"cmd": "npm publish"}, running("Code:"))
    ended = "Process exited with code 0\nOutput:\n"
    answer = ("write_stdin", {"session_id": 7, "chars": "123456\n"}, ended)
    assert session_of(tmp_path, b.codex(asked, answer)).evidence.published == 1


def test_each_call_nested_in_a_pi_script_counts_by_its_own_status(tmp_path):
    nested = [
        {"name": "write", "arguments": {"path": "a.py"}, "status": "ok"},
        {"name": "write", "arguments": {"path": "b.py"}, "status": "error"},
        {"name": "bash", "arguments": {"command": COMMIT}, "status": "ok"},
        {"name": "bash", "arguments": {"command": "npm publish"}, "status": "error"},
    ]
    lines = b.pi(Ask("Go."), Run("", f"Script completed\nOutput:\n{REPORT}"))
    lines[2]["message"]["content"][0] |= {"name": "codemode", "arguments": {"code": "run()"}}
    lines[3]["message"]["nestedCalls"] = {"calls": nested, "complete": True}
    found = session_of(tmp_path, lines).evidence
    assert (found.files, len(found.commits), found.published) == (("a.py",), 1, 0)


def test_gits_report_in_a_jobs_log_file_proves_its_commit(tmp_path):
    read = ("Read", {"file_path": "/tmp/tasks/b1.output"}, f"     1\t{REPORT}", False)
    assert len(session_of(tmp_path, b.claude(Ask("Go."), STARTED, read)).evidence.commits) == 1


def test_gptmes_pane_proves_a_commit_once_however_often_it_is_looked_at(tmp_path):
    lines = b.gptme(Ask("Go."))
    for keys in (f'send-keys gptme_1 "{COMMIT}" Enter', "inspect-pane gptme_1"):
        lines.append({"role": "assistant", "content": f"```tmux\n{keys}\n```"})
        lines.append({"role": "system", "content": f"```output\n$ {COMMIT}\n{REPORT}\n```"})
    assert len(session_of(tmp_path, lines).evidence.commits) == 1
