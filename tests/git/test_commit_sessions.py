from tests.git.builders import AGENT, ASSISTED, PERSON, Repo, at
from tests.git.changes import code


def test_peoples_and_housekeeping_bots_commits_are_no_sessions(repo):
    repo.commit(0, "Fix", "a.py", PERSON)
    repo.commit(1, "Bump", "lock", "dependabot[bot] <bot@example.com>")
    repo.commit(2, "Release", "version", "Build Agent <ci@example.com>")
    assert repo.read() == {}


def test_a_history_that_gives_no_session_names_its_authors_and_the_setting(repo):
    repo.commit(0, "Begin", "a.py", PERSON)
    for minute in (1, 2):
        repo.commit(minute, "Work", "a.py", "night-shift[bot] <night@example.com>")
    assert repo.read() == {}
    [hint] = repo.warnings
    assert '"night-shift[bot]" (2), "Person" (1)' in hint
    assert "git_authors" in hint
    assert repo.subjects(git_authors=["night-shift[bot]"]) == [["Work", "Work"]]
    assert not repo.warnings


def test_a_setting_names_further_authors(repo):
    repo.commit(0, "Fix", "a.py", PERSON)
    repo.commit(1, "Work", "a.py")
    assert repo.subjects(git_authors=["Runner@Example.com"]) == [["Work"]]
    assert repo.subjects(git_authors=["runner"]) == [["Work"]]


def test_an_agent_that_signs_only_some_commits_is_an_agent_throughout(repo):
    repo.commit(0, "Signed" + ASSISTED, "a.py", "Loop Agent <loop@example.com>")
    repo.commit(1, "Unsigned", "a.py", "Loop Agent <loop@example.com>")
    assert repo.subjects() == [["Signed", "Unsigned"]]


def test_commits_are_grouped_by_trailer_pull_request_and_pause(repo):
    for minute, message in [
        (0, "a1"), (10, "a2"), (60, "b"), (61, "c (#1)"), (62, "d (#2)"),
        (63, "e1\n\nClaude-Session: https://example.com/e"),
        (64, "f\n\nClaude-Session: https://example.com/f"),
        (300, "e2\n\nClaude-Session: https://example.com/e"),
    ]:  # fmt: skip
        repo.commit(minute, message, "a.py", AGENT)
    assert repo.subjects() == [["a1", "a2"], ["b"], ["c (#1)"], ["d (#2)"], ["e1", "e2"], ["f"]]


def test_as_of_hides_later_commits(repo):
    for minute in (0, 10, 100):
        repo.commit(minute, f"At {minute}", "a.py", AGENT)
    assert repo.subjects(as_of=at(5)) == [["At 0"]]


def test_the_owners_assisted_commits_steer_only_until_a_fleet_does_most_of_the_work(repo):
    repo.commit(0, "By hand" + ASSISTED, "a.py", PERSON)
    assert [s["not_steering"] for s in repo.read().values()] == [None]
    repo.commit(100, "One", "a.py", AGENT)
    repo.commit(101, "Two", "a.py", AGENT)
    assert [s["not_steering"] for s in repo.read().values()] == ["interactive", None]


def test_a_repository_with_nothing_but_commits_gets_advice(fleet, tmp_path):
    repo = Repo(fleet.root)
    repo.git("init", "-q")
    fix = repo.commit(0, "fix: accept empty input" + ASSISTED, {"src/parse.py": code("parse", 10)})
    fleet.run()
    assert "up to date" in fleet.run().lower()
    repo.commit(90, "docs: write the install guide" + ASSISTED, {"docs/install.md": "x\n" * 40})
    fleet.run()
    older, newer = sorted(fleet.sessions.values(), key=lambda session: session["time"])
    assert (older["title"], older["commit_ids"]) == ("fix: accept empty input", [fix])
    assert (older["harness"], older["model"]) == ("claude-code", "claude-opus-4-6")
    assert older["category"] == "code" != newer["category"]
    assert older["grade"] > 0.55
    assert fleet.result() == fleet.rebuilt_result(tmp_path / "rebuilt")
    assert fleet.json("run", "--as-of", at(-1).isoformat())["state"] == "published"
