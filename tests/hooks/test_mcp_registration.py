import json
import tomllib

import pytest

from tests.fleet import Fleet

THEIRS = {
    ".mcp.json": '{\n    "mcpServers": {\n        "db": {\n            "command": "db"\n        }\n    }\n}\n',  # noqa: E501
    ".codex/config.toml": '# Mine\nmodel = "large"\n\n[mcp_servers.db]\ncommand = "db"\n',
    "gptme.toml": '# Mine\nfiles = ["A.md"]\n\n[mcp]\nenabled = true\n\n[[mcp.servers]]\nname = '
    '"db"\n',
}


@pytest.fixture
def workspace(tmp_path):
    return Fleet(tmp_path / "agent")


def servers(workspace):
    claude, codex, gptme = ((workspace.root / file).read_text() for file in THEIRS)
    by_name = {it.pop("name"): it for it in tomllib.loads(gptme)["mcp"]["servers"]}
    return [json.loads(claude)["mcpServers"], tomllib.loads(codex)["mcp_servers"], by_name]


def test_it_is_registered_in_each_program_once(workspace):
    assert "--mcp" in workspace.cli("init").output and not (workspace.root / ".mcp.json").exists()
    assert all(it["changed"] for it in workspace.json("init", "--mcp", "all")["mcp"].values())
    assert not any(it["changed"] for it in workspace.json("init", "--mcp", "all")["mcp"].values())
    for listed in servers(workspace):
        assert listed["trimtab"]["command"].endswith("trimtab")
        assert listed["trimtab"]["args"] == ["mcp"]
    assert tomllib.loads((workspace.root / "gptme.toml").read_text())["mcp"]["enabled"]


def test_other_servers_and_comments_stay_and_removal_restores_the_files(workspace, tmp_path):
    for file, text in THEIRS.items():
        workspace.write(file, text)
    workspace.cli("init", "--mcp", "all", "--state-dir", tmp_path / "state")
    for listed in servers(workspace):
        assert list(listed) == ["db", "trimtab"]
        assert listed["trimtab"]["args"] == ["mcp", "--state-dir", str(tmp_path / "state")]
    workspace.cli("init", "--remove-mcp", "all")
    for file, text in THEIRS.items():
        assert (workspace.root / file).read_text().strip() == text.strip()


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"mcpServers": []}', '{"mcpServers": {"trimtab": 1}}']
)
def test_a_file_that_cannot_be_edited_is_named_and_left_and_the_others_are_done(workspace, text):
    file = workspace.write(".mcp.json", text)
    assert str(file) in workspace.cli("init", "--mcp", "all", expect=1).output
    assert file.read_text() == text and (workspace.root / ".codex/config.toml").exists()


def test_a_link_out_of_the_workspace_is_not_written_through(workspace, tmp_path):
    (outside := tmp_path / "own.json").write_text("{}")
    (workspace.root / ".mcp.json").symlink_to(outside)
    workspace.cli("init", "--mcp", "claude-code", expect=1)
    assert outside.read_text() == "{}"
