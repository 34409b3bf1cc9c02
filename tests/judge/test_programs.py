"""Stand-ins play each program. PATH holds nothing else, so that no real one can be reached."""

import json
import os
import sys
from datetime import timedelta

import psutil
import pytest
from pydantic import ValidationError

from tests.fleet import wait_for
from tests.judge.builders import NOW, Judge, digest, digests
from tests.judge.server import verdict
from trimtab.grading.judge.judging import Round
from trimtab.grading.judge.verdicts import judge_id
from trimtab.settings import Settings, load_settings
from trimtab.settings.judge import JudgeSettings
from trimtab.state import StateDir

NAMES = {"claude-code": "claude", "codex": "codex", "command": "ask"}
STAND_IN = """#!{python} -IS
import json, os, subprocess, sys, time
argv, text, name = sys.argv[1:], sys.stdin.read(), os.path.basename(sys.argv[0])
call = dict(argv=argv, text=text, cwd=os.getcwd(), files=os.listdir(), env=dict(os.environ))
with open({log!r}, "a") as log:
    print(json.dumps(call), file=log)
if name == "codex":
    print("user", text, sep="\\n", file=sys.stderr)

def answer(reply={good!r}):
    if name == "claude":
        usage = dict(input_tokens=9, cache_read_input_tokens=691, output_tokens=60)
        reply = json.dumps(dict(type="result", is_error=False, result=reply, usage=usage))
    if name == "codex":
        open(argv[argv.index("-o") + 1], "w").write(reply)
    print(reply)

def fail(message, status=1):
    if name == "claude":
        print(json.dumps(dict(type="result", is_error=True, result=message)))
    else:
        print(message, file=sys.stderr if status else sys.stdout)
    sys.exit(status)

{behaviour}
"""


class ProgramJudge(Judge):
    def __init__(self, folder, provider):
        self.state, self.log = StateDir(folder / "state"), folder / "calls.jsonl"
        self.program = folder / "bin" / NAMES[provider]
        self.program.parent.mkdir()
        self.options = {"provider": provider, "retries": 0}
        self.options |= {"command": "ask --brief"} if provider == "command" else {}
        self.does("answer()")

    def does(self, behaviour):
        fields = {"python": sys.executable, "log": str(self.log), "good": verdict().text}
        self.program.write_text(STAND_IN.format(behaviour=behaviour, **fields))
        self.program.chmod(0o755)

    @property
    def calls(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]


@pytest.fixture(params=list(NAMES))
def program(request, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return ProgramJudge(tmp_path, request.param)


def only(*providers):
    return pytest.mark.parametrize("program", providers, indirect=True)


def test_the_session_goes_to_standard_input_in_an_empty_folder_that_does_not_last(
    program, monkeypatch
):
    monkeypatch.setenv("CLAUDECODE", "1")
    assert program.run([digest(text="Ran $(rm -rf ~) and 日本語.")]) == Round(judged=1)
    [call] = program.calls
    assert "$(rm -rf ~) and 日本語." in call["text"] and "rm -rf" not in str(call["argv"])
    assert "You assess one work session" in call["text"] + str(call["argv"])
    assert call["files"] == [] and not os.path.exists(call["cwd"])
    assert "CLAUDECODE" not in call["env"] and call["env"]["TRIMTAB_JUDGING"]
    assert program.verdicts[0].score == 0.8


@only("claude-code")
def test_claude_runs_without_tools_hooks_or_a_saved_session_in_old_versions_too(program):
    program.does("""
if "--safe-mode" in argv: sys.exit("error: unknown option '--safe-mode'")
answer()""")
    assert program.run(digests(2), model="sonnet").judged == 2
    new, old, again = (" ".join(call["argv"]) for call in program.calls)
    assert "--safe-mode" in new and "disableAllHooks" in old and old == again
    for line in (new, old):
        assert "--tools  --strict-mcp-config --no-session-persistence --model sonnet" in line
    assert program.verdicts[0].input_tokens == 700


@only("claude-code")
def test_claudes_structured_reply_is_read_even_at_the_end_of_a_verbose_list(program):
    result = {"type": "result", "result": "Done.", "structured_output": json.loads(verdict().text)}
    program.does(f"print({json.dumps([{'type': 'system'}, result])!r})")
    assert program.run([digest()]).judged == 1


@only("claude-code")
def test_a_version_that_cannot_turn_off_its_tools_is_not_run_with_them(program):
    program.does("""sys.exit("error: unknown option '--tools'")""")
    assert "up to date" in program.run(digests(3)).problems[0]
    assert len(program.calls) == 1


@only("codex")
def test_codex_runs_sandboxed_and_unsaved_whichever_features_its_version_has(program):
    program.does("""
if "apps" in argv: fail("Error: Unknown feature flag: apps")
json.load(open(argv[argv.index("--output-schema") + 1]))
answer()""")
    assert program.run([digest()]).judged == 1
    line = " ".join(program.calls[-1]["argv"])
    for part in ("exec --ephemeral", "-s read-only", "--disable hooks", "--disable shell_tool"):
        assert part in line


def test_a_program_that_hangs_is_ended_with_its_children(program, tmp_path):
    program.does(f"""
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
open({str(tmp_path / "child")!r}, "w").write(str(child.pid))
time.sleep(600)""")
    assert "(timeout)" in program.run([digest()], timeout_seconds=2).problems[0]
    child = int((tmp_path / "child").read_text())
    wait_for(lambda: not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie", 20)


@pytest.mark.parametrize(
    ("message", "status", "failure"),
    [
        ("Not logged in · Please run /login", 1, "unauthorized"),
        ("Invalid API key", 0, "unauthorized"),
        ("ERROR: unexpected status 401 Unauthorized", 1, "unauthorized"),
        ("You've hit your limit · resets 3pm", 1, "quota"),
        ("ERROR: Quota exceeded.", 1, "quota"),
    ],
)
def test_a_program_that_is_logged_out_or_over_quota_costs_one_call_and_no_verdict(
    program, message, status, failure
):
    program.does(f"fail({message!r}, {status})")
    [problem] = program.run(digests(5), max_per_day=5).problems
    assert f"({failure})" in problem and message.rstrip(".") in problem
    assert len(program.calls) == 1
    program.does("answer()")
    assert program.run(digests(5)).judged == 5


@pytest.mark.parametrize(
    "behaviour",
    [
        "answer('A fine session, 9 out of 10.')",
        "sys.stdout.buffer.write(bytes(range(256)))",
        "pass",
        "answer(); os.abort()",
        "while True: print('y' * 9999)",
    ],
)
def test_garbage_gives_no_score(program, behaviour):
    program.does(behaviour)
    assert program.run([digest(text="Hit the usage limit, and had to log in.")]).failed == 1
    assert program.verdicts[0].failure in ("unparseable", "program_failed")


@only("command")
def test_a_complaint_in_unknown_words_never_costs_a_session_its_verdict(program):
    program.does("fail('Sitzung abgelaufen')")
    for week in range(4):
        assert program.run([digest()], NOW + timedelta(weeks=week)).failed == 1
    program.does("answer()")
    assert program.run([digest()], NOW + timedelta(weeks=4)).judged == 1


def test_a_program_that_is_not_installed_is_named(program):
    program.program.unlink()
    assert f"`{program.program.name}` was not found" in program.run([digest()]).problems[0]


@only("command")
def test_a_command_may_name_files_of_the_workspace_its_model_and_the_schema(program):
    program.does("assert len(json.load(open(argv[1]))['required']) == 5; answer()")
    command = [sys.executable, "bin/ask", "{model}", "{schema}"]
    assert program.run([digest()], command=command, model="small").judged == 1
    assert program.calls[0]["argv"][0] == "small"


def test_another_command_is_another_judge():
    names = {judge_id(JudgeSettings(provider="command", command=f"llm -m {m}")) for m in "ab"}
    assert len(names) == 2


@pytest.mark.parametrize("command", ["llm -s 'be brief'", '["llm", "-s", "be brief"]'])
def test_a_command_can_come_from_the_environment(monkeypatch, command):
    monkeypatch.setenv("TRIMTAB_JUDGE__PROVIDER", "command")
    monkeypatch.setenv("TRIMTAB_JUDGE__COMMAND", command)
    assert Settings().judge.command == ("llm", "-s", "be brief")


@pytest.mark.parametrize(
    "options",
    [{"provider": "command"}, {"command": "llm"}, {"provider": "command", "command": "'"}],
)
def test_half_a_command_is_refused(options):
    with pytest.raises(ValidationError):
        JudgeSettings(**options)


@only("claude-code")
def test_init_says_what_a_judge_sends_and_costs_and_turns_it_on_only_if_asked(program, fleet):
    offer = " ".join(fleet.cli("init").output.split())
    assert all(words in offer for words in ("is sent", "cents", "--judge claude-code"))
    assert not load_settings(fleet.root).judge.enabled
    fleet.cli("init", "--judge", "claude-code")
    assert load_settings(fleet.root).judge.provider == "claude-code"
    assert "cents" not in fleet.cli("init").output and not program.log.exists()
