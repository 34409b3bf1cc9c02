"""The demo's workspace, as it is written."""

import re
import subprocess
from datetime import UTC, datetime

import pytest

from trimtab.cli.sample.fleet import MARKER, write_fleet
from trimtab.core.errors import UsageError

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True)


def test_a_second_demo_replaces_the_first_and_its_transcripts_name_real_commits(tmp_path):
    folder = tmp_path / "demo"
    write_fleet(folder, NOW.replace(year=2025))
    (folder / "notes.md").write_text("mine")
    write_fleet(folder, NOW)

    assert git(folder, "status", "--short") == "?? notes.md\n"
    assert not list(folder.glob("journal/2025-*"))
    logs = "".join(path.read_text() for path in folder.glob("transcripts/*/*"))
    printed = set(re.findall(r"\[main (\w+)\]", logs))
    assert printed and printed <= {it[:7] for it in git(folder, "rev-list", "HEAD").split()}


def test_the_users_git_configuration_is_not_used(tmp_path, monkeypatch):
    hook = tmp_path / "hooks" / "reference-transaction"
    hook.parent.mkdir()
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    hook.chmod(0o755)
    settings = f"[core]\nhooksPath = {hook.parent}\n[commit]\ngpgSign = true\n"
    (tmp_path / ".gitconfig").write_text(settings)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / ".gitconfig"))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "theirs"))
    write_fleet(tmp_path / "demo", NOW)

    assert (tmp_path / "demo/.git/refs/heads/main").exists()
    assert not (tmp_path / "ran").exists() and not (tmp_path / "theirs").exists()


def test_without_git_there_is_all_but_the_history(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    write_fleet(tmp_path / "demo", NOW)
    assert not (tmp_path / "demo/.git").exists()
    assert len(list(tmp_path.glob("demo/transcripts/*/*"))) > 200


def test_a_repository_that_the_user_made_in_an_older_demo_is_left_alone(tmp_path):
    (tmp_path / MARKER).write_text("An earlier release listed nothing here.\n")
    (tmp_path / ".git").mkdir()
    with pytest.raises(UsageError, match=r"\.git is not the demo's"):
        write_fleet(tmp_path, NOW)
    assert (tmp_path / ".git").exists()
