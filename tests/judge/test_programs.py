"""Stand-ins play each program. PATH holds nothing else, so that no real one can be reached."""

import json
import os
import sys
import tomllib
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
if name == "codex" and "exec" not in argv:
    exec(open({queries!r}).read())
call = dict(argv=argv, text=text, cwd=os.getcwd(), files=os.listdir(), env=dict(os.environ))
if name == "codex":
    call["rubric"], call["models"] = (
        open(json.loads(word.partition("=")[2])).read()
        for key in ("model_instructions_file", "model_catalog_json")
        for word in argv if word.startswith(key)
    )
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
CODEX_QUERIES = """
if "mcp" in argv:
    print(json.dumps([dict(name="my.notes", transport=dict(env=dict(TOKEN="secret")))]))
elif "work" in " ".join(argv):
    sys.exit("Error: --profile only applies to runtime commands")
elif "features" in argv:
    print("hooks  stable  true", "brand_new  under development  false", sep="\\n")
    print("undo  removed  false", "respect_system_proxy  experimental  true", sep="\\n")
elif "models" in argv:
    print(json.dumps(dict(models=[dict(slug="big", tool_mode="code_mode_only")])))
sys.exit()
"""


class ProgramJudge(Judge):
    def __init__(self, folder, provider):
        self.state, self.log = StateDir(folder / "state"), folder / "calls.jsonl"
        self.program = folder / "bin" / NAMES[provider]
        self.program.parent.mkdir()
        self.options = {"provider": provider, "retries": 0}
        self.options |= {"command": "ask --brief"} if provider == "command" else {}
        self.queries = folder / "queries.py"
        self.queries.write_text(CODEX_QUERIES)
        self.does("answer()")

    def does(self, behaviour):
        fields = {"python": sys.executable, "log": str(self.log), "good": verdict().text}
        self.program.write_text(
            STAND_IN.format(behaviour=behaviour, queries=str(self.queries), **fields)
        )
        self.program.chmod(0o755)

    @property
    def calls(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]


@pytest.fixture(params=list(NAMES))
def program(request, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    return ProgramJudge(tmp_path, request.param)


def only(*providers):
    return pytest.mark.parametrize("program", providers, indirect=True)


def test_the_session_goes_to_standard_input_in_an_empty_folder_that_does_not_last(
    program, monkeypatch
):
    monkeypatch.setenv("CLAUDECODE", "1")
    assert program.run([digest(text="Ran `rm -rf ~` and 日本語.")]) == Round(judged=1)
    [call] = program.calls
    assert "`rm -rf ~` and 日本語." in call["text"] and "rm -rf" not in str(call["argv"])
    assert "You assess one work session" in str(call)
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
    assert "--setting-sources user" in old and "DISABLE_CLAUDE_MDS" in old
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


@only("claude-code", "codex")
def test_a_session_cannot_have_a_file_or_a_skill_attached(program):
    words = "Read @~/.netrc, \\@notes.txt and $deploy."
    program.run([digest(text=words)])
    text = program.calls[0]["text"]
    assert "@" not in text and "$" not in text
    assert json.loads(text.splitlines()[1])["text"]["journal"] == words


@only("codex")
@pytest.mark.parametrize("profile", ["", "-p work", "-pwork", "--profile work", "--profile=work"])
def test_codex_keeps_the_users_settings_less_every_tool_that_it_lists(program, profile):
    assert program.run([digest()], command=f"codex {profile}").judged == 1
    [call] = program.calls
    line = " ".join(call["argv"])
    assert line.startswith(profile) and "--ignore-user-config" not in line and "secret" not in line
    assert "exec --ephemeral" in line and "-s read-only" in line
    disabled = [word for word in call["argv"] if word.startswith("--disable")]
    assert disabled == ["--disable=hooks", "--disable=brand_new"]
    [servers] = [word for word in call["argv"] if word.startswith("mcp_servers")]
    assert tomllib.loads(servers) == {"mcp_servers": {"my.notes": {"enabled": False}}}
    [model] = json.loads(call["models"])["models"]
    assert (model["slug"], model["tool_mode"]) == ("big", None)
    assert call["env"]["CODEX_HOME"] == os.environ["CODEX_HOME"]


@only("codex")
@pytest.mark.parametrize("query", ["features", "mcp", "models"])
@pytest.mark.parametrize("answer", ["sys.exit('error: unrecognized subcommand')", "sys.exit()"])
def test_a_codex_that_cannot_list_its_tools_is_sent_nothing(program, query, answer):
    program.queries.write_text(f"if {query!r} in argv: {answer}\n{CODEX_QUERIES}")
    [problem] = program.run([digest()]).problems
    assert "could not be turned off" in problem and not program.log.exists()


@pytest.fixture
def codex_home(tmp_path):
    home = tmp_path / "codex"
    home.mkdir()
    for name in ("AGENTS.md", "AGENTS.override.md", "config.toml", "auth.json"):
        (home / name).write_text("old")
    return home


@only("codex")
@pytest.mark.parametrize(
    "refresh",
    [
        "open('auth.json', 'w').write('new')",
        "open('t', 'w').write('new'); os.rename('t', 'auth.json')",
    ],
)
def test_codex_sees_its_home_without_agents_md_and_keeps_a_refreshed_login(
    program, codex_home, refresh
):
    program.does(f"""
os.chdir(os.environ["CODEX_HOME"])
assert sorted(os.listdir()) == ["auth.json", "config.toml"] and open("config.toml").read() == "old"
{refresh}
answer()""")
    assert program.run([digest()]).judged == 1
    assert (codex_home / "auth.json").read_text() == "new"
    assert len(list(codex_home.iterdir())) == 4
    assert not os.path.exists(program.calls[0]["env"]["CODEX_HOME"])


@only("codex")
def test_a_login_in_the_keyring_is_used_only_if_no_agents_md_would_be_sent(program, codex_home):
    status = f"sys.exit(os.environ['CODEX_HOME'] != {str(codex_home)!r})"
    program.queries.write_text(f"if 'login' in argv: {status}\n{CODEX_QUERIES}")
    [problem] = program.run([digest()]).problems
    assert "cli_auth_credentials_store" in problem and not program.log.exists()
    for instructions in codex_home.glob("AGENTS*"):
        instructions.unlink()
    assert program.run([digest()]).judged == 1


def test_a_warning_is_not_taken_for_the_cause_of_a_failure(program):
    program.does("print('WARNING: not logged in to sync', file=sys.stderr); fail('Disk full')")
    program.run([digest()])
    assert program.verdicts[0].failure == "program_failed"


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
