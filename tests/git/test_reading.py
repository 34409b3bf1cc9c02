import os
import shutil

import pytest

from tests.git.builders import AGENT, PERSON, Repo, at, entry
from trimtab.inputs.git.marks import read_marks
from trimtab.inputs.workspace import Workspace
from trimtab.request import Request


def files_under(folder):
    return {p: (p.stat().st_mtime_ns, p.stat().st_size) for p in [folder, *folder.rglob("*")]}


def test_every_commit_is_kept_with_its_author_files_and_lines(repo):
    odd = "a\tb\n\x01 :é *.py"
    first = repo.commit(0, "Begin\n\n\x01 1\t2\tx", {odd: "1\n2\n", "x.png": "\0"}, PERSON)
    repo.git("mv", "x.png", "y.png")
    repo.commit(1, "Move", {odd: "1\n3\n4\n"}, AGENT)
    repo.read()
    begin, move = repo.commits
    assert (begin["id"], begin["author"], begin["time"]) == (first, PERSON, at(0))
    assert (begin["subject"], begin["paths"], begin["lines"]) == ("Begin", [odd, "x.png"], [2, 0])
    assert (move["paths"], move["lines"], move["moved_from"]) == ([odd, "y.png"], [3, 0], ["x.png"])


def test_only_new_commits_are_read_and_a_rewrite_drops_the_old_ones(repo):
    repo.commit(0, "One", "a.py", AGENT)
    repo.commit(60, "Two", "a.py", AGENT)
    before = list(repo.read())
    repo.read()
    assert repo.commits_read == 0
    repo.git("commit", "--amend", "--no-edit", "-q", minute=90)
    assert list(repo.read()) == before
    assert repo.commits_read == 1
    assert [c["id"] for c in repo.commits] == repo.git("rev-list", "--reverse", "HEAD").split()


def test_a_workspace_in_a_sub_folder_sees_only_its_own_part(repo):
    repo.commit(0, "Both", {"ada/a.py": "1\n", "bea/b.py": "1\n"}, AGENT)
    repo.commit(60, "Other", "bea/b.py", AGENT)
    [session] = repo.read("ada").values()
    assert [(c.subject, c.paths) for c in session["git"].commits] == [("Both", ("a.py",))]
    assert len(repo.commits) == 1


def test_a_sub_folder_keeps_a_merged_branch_that_left_it_as_it_was(repo):
    repo.commit(0, "Begin", {"ada/a.py": "1\n"}, PERSON)
    for branch, minute, path in [("tried", 60, "ada/a.py"), ("other", 180, "bea/b.py")]:
        repo.git("checkout", "-qb", branch)
        repo.commit(minute, "Try", {path: "2\n"}, AGENT)
        repo.commit(minute + 1, "Undo", {path: "1\n"}, AGENT)
        repo.git("checkout", "-q", "main")
        repo.git("merge", "-q", "--no-ff", "--no-edit", branch, minute=minute + 2)
    assert repo.subjects(folder="ada") == [["Try", "Undo"]]
    assert [commit["subject"] for commit in repo.commits] == ["Begin", "Try", "Undo"]


def test_a_linked_worktree_reads_its_own_branch(repo):
    repo.commit(0, "Shared", "a.py", AGENT)
    repo.git("worktree", "add", "-q", "../linked")
    linked = Repo(repo.root.with_name("linked"))
    assert linked.subjects() == [["Shared"]]
    linked.commit(60, "Own", "a.py", AGENT)
    assert linked.subjects() == [["Shared"], ["Own"]]
    repo.read()
    assert [commit["is_merged"] for commit in repo.commits] == [True, False]


def test_no_commit_yet_is_no_fault(repo):
    assert (repo.read(), repo.warnings) == ({}, [])


def test_the_setting_turns_git_off(repo):
    repo.commit(0, "One", "a.py", AGENT)
    assert repo.read()
    assert repo.read(git=False) == {}


def test_without_git_what_was_read_is_kept_and_the_user_is_told(repo, monkeypatch):
    repo.commit(0, "One", "a.py", AGENT)
    repo.read()
    repo.commit(60, "Two", "a.py", AGENT)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert repo.subjects() == [["One"]]
    assert "git could not be started" in repo.warnings[0]
    assert repo.subjects() == [["One"], ["Two"]]


def test_a_shallow_clone_credits_nobody_with_the_whole_tree_until_it_is_deepened(repo):
    repo.commit(0, "Everything", {"big.py": "x\n" * 99}, PERSON)
    repo.commit(60, "Small", "a.py", AGENT)
    clone = repo.clone("--depth=1")
    [session] = clone.read().values()
    assert (session["git"].commits[0].paths, session["git"].is_complete) == ((), False)
    assert "lacks part of the history" in clone.warnings[0]
    clone.git("fetch", "-q", "--unshallow")
    [session] = clone.read().values()
    assert (session["git"].commits[0].paths, clone.warnings) == (("a.py",), [])


@pytest.mark.parametrize(("lacking", "paths"), [("blob:none", ("a.py",)), ("tree:0", ())])
def test_a_partial_clone_is_read_without_fetching(repo, lacking, paths):
    repo.commit(0, "One", "a.py", AGENT)
    repo.commit(60, "Two", "a.py", AGENT)
    clone = repo.clone(f"--filter={lacking}")
    before = files_under(clone.root)
    commits = [session["git"].commits[0] for session in clone.read().values()]
    assert [(c.subject, c.paths, c.lines) for c in commits] == [
        ("One", paths, ()),
        ("Two", paths, ()),
    ]
    assert files_under(clone.root) == before


def test_a_partial_clone_has_lines_wherever_it_has_the_content(repo):
    repo.commit(0, "Large", {"a.py": "x\n" * 999}, AGENT)
    repo.commit(1, "Small", {"b.py": "x\n"}, AGENT)
    repo.git("rm", "-q", "a.py")
    repo.git("commit", "-qm", "Remove", minute=2)
    clone = repo.clone("--filter=blob:limit=500")
    clone.read()
    assert [commit["lines"] for commit in clone.commits] == [[], [1], []]


def test_a_copy_that_lost_one_file_keeps_every_commit(repo):
    repo.commit(0, "Large", "a.bin", AGENT)
    repo.commit(1, "Small", {"b.py": "x\n"}, AGENT)
    blob = repo.git("rev-parse", "HEAD:a.bin")
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    repo.read()
    assert [(c["paths"], c["lines"]) for c in repo.commits] == [(["a.bin"], []), (["b.py"], [1])]


def test_nothing_is_written_and_no_configured_program_runs(repo, tmp_path):
    repo.commit(0, "One", {".gitattributes": "* diff=own filter=own\n"})
    repo.commit(1, "Entry", {"journal/log.md": entry("Day 1") + entry("Day 2")})
    repo.commit(60, "Entry", {"journal/log.md": entry("Day 1") + entry("Day 2") + entry("Day 3")})
    signed = repo.git("cat-file", "commit", "HEAD").replace(
        "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n", 1
    )
    (tmp_path / "signed").write_text(signed + "\n")
    repo.git("update-ref", "HEAD", repo.git("hash-object", "-wt", "commit", tmp_path / "signed"))
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    for hook in ("post-index-change", "reference-transaction", "pre-auto-gc"):
        shutil.copy(program, repo.root / ".git/hooks" / hook)
    for key in (
        "core.fsmonitor", "core.pager", "pager.diff-tree", "pager.rev-list", "gpg.program",
        "diff.external", "diff.own.command", "diff.own.textconv", "filter.own.clean",
        "filter.own.smudge", "core.alternateRefsCommand",
    ):  # fmt: skip
        repo.git("config", key, str(program))
    repo.git("config", "log.showSignature", "true")
    before = files_under(repo.root)
    assert [session["time_source"] for session in repo.read().values()] == ["git"] * 3
    assert not (tmp_path / "ran").exists()
    assert files_under(repo.root) == before
    repo.git("log", "-1")
    assert (tmp_path / "ran").exists(), "an ordinary `git log` does spring the trap"


def test_a_hooks_variables_do_not_lead_to_another_repository(repo, tmp_path, monkeypatch):
    repo.commit(0, "One", "a.py", AGENT)
    monkeypatch.setenv("GIT_DIR", os.fspath(Repo(tmp_path / "other").root / ".git"))
    assert repo.subjects() == [["One"]]


@pytest.mark.parametrize("packed", [False, True])
def test_a_new_commit_is_a_change_of_input(repo, packed):
    def seen():
        return list(Workspace.load(Request(repo.root, repo.state, {})).inventory.digests())

    repo.commit(0, "One", "a.py")
    repo.git("pack-refs", "--all")
    before = seen()
    assert seen() == before
    repo.commit(1, "Two", "a.py")
    if packed:
        repo.git("pack-refs", "--all")
    assert seen() != before


@pytest.mark.parametrize(
    ("author", "trailer", "harness", "by_agent"),
    [
        (PERSON, "co-authored-by: Claude <NoReply@Anthropic.com>", "claude-code", False),
        (PERSON, "Co-authored-by: C <223556219+Copilot@example.com>", "copilot-cli", False),
        (PERSON, "Co-authored-by: aider (gpt-5) <aider@aider.chat>", "aider", False),
        ("Person (aider) <person@example.com>", "", "aider", True),
        ("Cursor Agent <cursoragent@cursor.com>", "", "cursor", True),
        ("google-labs-jules[bot] <1+google-labs-jules[bot]@example.com>", "", "jules", True),
        (PERSON, "Co-authored-by: factory-droid[bot] <1+d@example.com>", "droid", False),
        (PERSON, "Co-authored-by: copilot-swe-agent[bot] <1+c@example.com>", "copilot", True),
        (PERSON, "Co-Authored-By: Warp <agent@warp.dev>", "warp", False),
        ("Claude <claude@example.com>", "", None, False),
        ("dependabot[bot] <support@example.com>", "", None, False),
        (PERSON, "Stop mailing <noreply@anthropic.com>", None, False),
    ],
)  # fmt: skip
def test_agents_are_known_by_their_addresses(author, trailer, harness, by_agent):
    marks = read_marks(author, f"Subject\n\n{trailer}\n")
    assert (marks.harness, marks.by_agent) == (harness, by_agent)
