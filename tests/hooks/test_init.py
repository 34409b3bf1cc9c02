import json
import re
import subprocess
import tomllib

import pytest
from click.testing import CliRunner

from tests.hooks.harnesses import FILES as JSON_HOOKS
from tests.selector.builders import HEALTHY, advise, publish, task
from trimtab.cli import main
from trimtab.settings import Settings, load_settings
from trimtab.settings.root import setting_keys
from trimtab.settings.template import settings_template

RELEASED_START = (
    "/gone/bin/trimtab next --state-dir '/my state' --hook -w \"${CLAUDE_PROJECT_DIR:-.}\" || true"
)
RELEASED_SCRIPT = """#!/bin/sh
# Written by `trimtab init`: the context that gptme's sessions start with.
/gone/bin/python -m trimtab next -w "$(dirname "$0")/.." || true
echo
# The context_cmd that was here before:
echo theirs "$@"
"""


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "the agent's $home"
    folder.mkdir()
    publish(folder, advise(HEALTHY, [task("mend-sync")]))
    return folder


def init(workspace, *flags):
    return CliRunner().invoke(main, ["init", "-w", str(workspace), *flags], catch_exceptions=False)


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def shell(command, cwd, **options):
    return subprocess.run(command, cwd=cwd, shell=True, capture_output=True, text=True, **options)


def json_hook(workspace, name):
    groups = json.loads((workspace / JSON_HOOKS[name]).read_text())["hooks"]["SessionStart"]
    return groups[-1]["hooks"][0]["command"]


def test_the_template_shows_every_setting_and_its_real_default(tmp_path):
    template = settings_template()
    for key in setting_keys():
        assert f"[{key}]" in template or f"\n# {key.rpartition('.')[2]} =" in template
    for text in (template, re.sub(r"(?m)^# (?=\w+ = )", "", template)):
        write(tmp_path / "trimtab.toml", text)
        assert load_settings(tmp_path) == Settings()


def test_what_is_found_is_written_live_and_no_hook_is_installed_unasked(workspace):
    (workspace / "worklog").mkdir()
    write(workspace / "gptme.toml", "")
    assert json.loads(init(workspace, "--json").stdout)["hooks"] == {}
    assert load_settings(workspace).inputs.journals == ("worklog",)
    assert (workspace / "gptme.toml").read_text() == ""


def test_doing_it_twice_changes_nothing(workspace):
    write(workspace / "trimtab.toml", "# mine\n")
    init(workspace, "--hook", "all")
    before = contents(workspace)
    assert init(workspace, "--hook", "all").stdout.count("already") == 4
    assert contents(workspace) == before
    assert before[workspace / "trimtab.toml"] == b"# mine\n"


@pytest.mark.parametrize("name", JSON_HOOKS)
def test_a_json_hook_keeps_what_the_file_holds(workspace, name):
    theirs = {"hooks": [{"type": "command", "command": "echo héllo"}]}
    original = {"model": "m", "hooks": {"Stop": [theirs], "SessionStart": [theirs]}}
    path = write(workspace / JSON_HOOKS[name], json.dumps(original, indent=4))
    path.chmod(0o600)
    init(workspace, "--hook", name)
    edited = json.loads(path.read_text())
    edited["hooks"]["SessionStart"].pop()
    del edited["hooks"]["SessionEnd"]
    assert edited == original
    assert path.read_text().startswith('{\n    "model"')
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", JSON_HOOKS)
def test_a_json_hook_delivers_the_advice_from_a_subfolder(workspace, name):
    init(workspace, "--hook", name)
    environment = {"CLAUDE_PROJECT_DIR": str(workspace)} if name == "claude-code" else {}
    done = shell(json_hook(workspace, name), workspace / ".trimtab", env=environment)
    assert "mend-sync" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_a_hook_does_not_fail_once_trimtab_is_gone(workspace):
    init(workspace, "--hook", "codex")
    assert shell("/absent" + json_hook(workspace, "codex"), workspace).returncode == 0


def test_a_hook_remembers_a_state_folder_of_its_own(workspace, tmp_path):
    (workspace / ".trimtab").rename(tmp_path / "elsewhere")
    init(workspace, "--hook", "codex", "--state-dir", str(tmp_path / "elsewhere"))
    assert "mend-sync" in shell(json_hook(workspace, "codex"), workspace).stdout


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", '{"a": 1,}'),
        (".claude/settings.json", '{"hooks": []}'),
        ("gptme.toml", "[prompt"),
        ("scripts/trimtab-context.sh", "echo mine"),
    ],
)
def test_a_file_that_cannot_be_edited_is_named_and_left_alone(workspace, name, text):
    path = write(workspace / name, text)
    result = init(workspace, "--hook", "all")
    assert result.exit_code == 1
    assert name in result.stderr
    assert path.read_text() == text
    assert (workspace / JSON_HOOKS["codex"]).exists()


def test_a_linked_file_stays_a_link(workspace):
    shared = write(workspace / "shared.toml", "")
    (workspace / "gptme.toml").symlink_to(shared)
    init(workspace, "--hook", "gptme")
    assert (workspace / "gptme.toml").is_symlink()
    assert "context_cmd" in tomllib.loads(shared.read_text())["prompt"]


@pytest.mark.parametrize("earlier", ["echo theirs", "for w in theirs; do echo $w; done # it's"])
def test_gptme_gets_the_advice_and_its_earlier_context(workspace, earlier):
    original = f'# Mine.\r\n[prompt]\r\nfiles = ["A.md"]\r\ncontext_cmd = "{earlier}"  # Keep.\r\n'
    path = write(workspace / "gptme.toml", original)
    assert "approve" in init(workspace, "--hook", "gptme").stdout
    command = tomllib.loads(path.read_text())["prompt"]["context_cmd"]
    assert path.read_bytes().decode().startswith(original.replace(earlier, command))
    done = shell(command, workspace)
    assert done.returncode == 0
    assert "mend-sync" in done.stdout
    assert done.stdout.endswith("\ntheirs\n")
    init(workspace, "--remove-hook", "gptme")
    assert path.read_bytes().decode().rstrip() == original.rstrip()
    assert not (workspace / command).exists()


def test_a_runner_can_call_the_gptme_script_without_a_shell(workspace):
    write(workspace / "gptme.toml", '[prompt]\ncontext_cmd = "echo theirs"\n')
    init(workspace, "--hook", "gptme")
    command = [workspace / "scripts/trimtab-context.sh", "the/workspace"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    assert "mend-sync" in output
    assert output.endswith("theirs the/workspace\n")


def test_gptmes_flat_settings_stay_flat(workspace):
    path = write(workspace / "gptme.toml", 'files = ["A.md"]\n\n[agent]\nname = "a"\n')
    init(workspace, "--hook", "gptme")
    assert tomllib.loads(path.read_text()).keys() == {"files", "context_cmd", "agent", "hooks"}


def claude_settings(workspace, command):
    group = {"matcher": "startup", "hooks": [{"type": "command", "command": command}]}
    return write(
        workspace / JSON_HOOKS["claude-code"], json.dumps({"hooks": {"SessionStart": [group]}})
    )


def test_a_plain_init_upgrades_the_released_hooks_in_place(workspace):
    path = claude_settings(workspace, RELEASED_START)
    script = write(workspace / "scripts/trimtab-context.sh", RELEASED_SCRIPT)
    toml = write(workspace / "gptme.toml", '[prompt]\ncontext_cmd = "scripts/trimtab-context.sh"\n')
    assert json.loads(init(workspace, "--json").stdout)["hooks"].keys() == {"claude-code", "gptme"}

    hooks = json.loads(path.read_text())["hooks"]
    [start], [end] = hooks["SessionStart"], hooks["SessionEnd"]
    assert start["matcher"] == "startup"
    assert " end --state-dir '/my state' " in end["hooks"][0]["command"]
    assert "/gone" not in path.read_text() + script.read_text()
    assert script.read_text().endswith('echo theirs "$@"\n')
    assert [hook["event"] for hook in tomllib.loads(toml.read_text())["hooks"]["scripts"]] == [
        "session.end"
    ]


def test_a_hook_that_the_user_rewrote_is_kept(workspace):
    claude_settings(workspace, mine := "nice trimtab next --hook | tee advice.log")
    init(workspace)
    assert json_hook(workspace, "claude-code") == mine


@pytest.mark.parametrize(
    "theirs",
    [
        "",
        '[[hooks.scripts]]\nevent = "session.end"\ncommand = "save"\n',
        '[hooks]\nscripts = [{event = "session.end", command = "save"}]\n',
    ],
)
def test_removing_the_hooks_leaves_what_was_there(workspace, theirs):
    toml = write(workspace / "gptme.toml", text := f'[prompt]\nfiles = ["A.md"]\n{theirs}')
    path = claude_settings(workspace, "echo mine")
    before = json.loads(path.read_text())
    init(workspace, "--hook", "all")
    assert "trimtab" in tomllib.loads(toml.read_text())["hooks"]["scripts"][-1]["command"]
    assert init(workspace, "--remove-hook", "all").stdout.count("Removed") == 4
    assert json.loads(path.read_text()) == before
    assert tomllib.loads(toml.read_text()) == tomllib.loads(text)
    assert not (workspace / JSON_HOOKS["codex"]).parent.exists()


def test_init_does_not_deny_the_sessions_that_only_git_knows(workspace):
    assert "agents' commits" in init(workspace).output
