"""Work on branches that HEAD does not hold."""

import shutil

import pytest

from tests.git.builders import AGENT, PERSON, RUNNER, entry
from tests.git.changes import code
from trimtab.core.repository import find_repository


@pytest.fixture
def repo(repo):
    repo.commit(-2000, "Begin", {"a.py": code("a")}, PERSON)
    return repo


def on_branch(repo, name, *commits, author=AGENT):
    repo.git("checkout", "-qb", name)
    for minute, subject, files in commits:
        repo.commit(minute, subject, files, author)
    repo.git("checkout", "-q", "main")


def squash(repo, branch, subject, author=AGENT, minute=300):
    repo.git("merge", "-q", "--squash", branch)
    repo.git("commit", "-qm", subject, f"--author={author}", minute=minute)


def journals_on_main(repo, count):
    for n in range(count):
        work = (40 * n, f"Part {n}", {f"part{n}.py": code(n, 40)})
        on_branch(repo, f"work/{n}", work, author=RUNNER)
        repo.commit(40 * n + 5, "Journal", {f"journal/2026-03-02-{n}.md": entry(f"Part {n}")})


@pytest.mark.parametrize("remote", [False, True])
def test_sessions_that_write_up_on_main_get_their_branches(repo, remote):
    journals_on_main(repo, 6)
    sessions = (repo.clone() if remote else repo).grades()
    assert [session.git_lines for session in sessions] == [120] * 6
    assert min(session.grade for session in sessions) > 0.7


def test_they_keep_them_when_the_branch_is_squashed_later(repo):
    journals_on_main(repo, 2)
    squash(repo, "work/0", "Land it (#1)")
    assert repo.subjects() == [["Part 0", "Journal"], ["Part 1", "Journal"]]


TWO = (0, "Add the pager", "pager.py"), (1, "Add the index", "index.py")


@pytest.mark.parametrize(
    "subject", ["Paging (#4)", "Paging", "Paging (#4)\n\n* Add the pager\n* Add the index"]
)
def test_a_stale_branch_that_was_squashed_counts_once(repo, subject):
    on_branch(repo, "old", *TWO)
    squash(repo, "old", subject)
    assert repo.subjects() == [[subject.partition("\n")[0]]]


def test_so_does_one_whose_files_main_had_changed_meanwhile(repo):
    on_branch(repo, "old", (0, "Extend it", {"a.py": code("a") + "x = 1\n"}))
    repo.commit(100, "Head it", {"a.py": "y = 1\n" + code("a")}, PERSON)
    squash(repo, "old", "Another title")
    assert repo.subjects() == [["Another title"]]


def test_a_persons_squash_leaves_the_agent_its_session(repo):
    on_branch(repo, "old", *TWO)
    before = list(repo.read())
    squash(repo, "old", "Paging (#4)", PERSON)
    assert list(repo.read()) == before != []


@pytest.mark.parametrize("onto", ["main", "rebased"])
def test_a_rebased_branch_counts_once(repo, onto):
    on_branch(repo, "old", *TWO)
    repo.commit(100, "Other", "other.py", PERSON)
    repo.git("checkout", "-qB", onto)
    repo.git("cherry-pick", "main..old", minute=200)
    repo.git("checkout", "-q", "main")
    assert repo.subjects() == [["Add the pager", "Add the index"]]


def test_work_after_the_squash_is_still_read(repo):
    on_branch(repo, "old", *TWO)
    squash(repo, "old", "Paging (#4)")
    repo.git("checkout", "-q", "old")
    repo.commit(600, "Go on", "pager.py", AGENT)
    repo.git("checkout", "-q", "main")
    assert repo.subjects() == [["Paging (#4)"], ["Go on"]]


def test_an_unrelated_branch_a_stash_and_a_broken_branch_are_not_read(repo):
    repo.git("checkout", "-q", "--orphan", "gh-pages")
    repo.commit(0, "Deploy", "index.html", AGENT)
    repo.commit(1, "Deploy", "index.html", AGENT)
    repo.git("checkout", "-q", "main")
    repo.write("a.py", "")
    repo.git("stash", "-q")
    repo.write(".git/refs/heads/broken", "1" * 40)
    repo.read()
    assert [commit["subject"] for commit in repo.commits] == ["Begin"]


@pytest.mark.parametrize("command", [("merge", "-q", "--ff-only", "old"), ("branch", "-qD", "old")])
def test_a_merge_or_a_deletion_gives_what_a_rebuild_would(repo, command):
    on_branch(repo, "old", *TWO)
    repo.read()
    assert [commit["is_merged"] for commit in repo.commits] == [True, False, False]
    repo.git(*command)
    incremental = repo.read(), repo.commits
    assert repo.commits_read == 0
    shutil.rmtree(repo.state.root)
    assert (repo.read(), repo.commits) == incremental


def test_an_entry_is_dated_by_head_alone(repo):
    path = "journal/pager.md"
    repo.commit(0, "Journal", {path: entry("Pager")})
    repo.git("checkout", "-qb", "other", "HEAD~")
    repo.commit(500, "Other", "b.py")
    repo.commit(501, "The same name", {path: entry("Index")})
    repo.git("checkout", "-q", "main")
    assert repo.subjects() == [["Journal"]]


@pytest.mark.parametrize("ref", ["refs/heads/work/deep", "refs/remotes/origin/work"])
def test_the_idle_check_notices_a_commit_on_any_branch(repo, ref):
    repository = find_repository(repo.root)
    repo.git("update-ref", ref, "HEAD")
    before = repository.stamp()
    repo.git("update-ref", ref, repo.git("commit-tree", "-p", "HEAD", "-mNew", "HEAD^{tree}"))
    assert repository.stamp() != before


@pytest.mark.parametrize("minute", [0, 30])
def test_a_session_that_brought_its_own_work_does_not_get_a_parallel_branch(repo, minute):
    on_branch(repo, "other", (minute, "Another task", "other.py"))
    repo.commit(15, "Pager", {"pager.py": "x\n", "journal/a.md": entry("Pager")}, AGENT)
    assert ["Pager"] in repo.subjects()
