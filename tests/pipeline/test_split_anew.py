"""When sessions are split or joined, what was said of them stays, or the owner is told."""

import duckdb
import pytest

from tests.fleet import FIX, script
from tests.git.builders import AGENT, ASSISTED, PERSON, Repo
from tests.git.test_boundaries import code, words
from tests.judge.server import JudgeServer, verdict

PAGE = "journal/2026-03-02.md"
JOINED = "Sessions were joined, so 1 {} stopped counting: {} (replaced by that of {})"


@pytest.fixture
def repo(fleet):
    repo = Repo(fleet.root)
    repo.git("init", "-qb", "main")
    return repo


@pytest.fixture
def server(fleet):
    with JudgeServer() as server:
        server.respond = lambda it: verdict(0.9 if it.session["title"] == words(0) else 0.6)
        fleet.configure(server.toml())
        yield server


def two_sessions(fleet, repo):
    repo.commit(0, words(0), code(0), AGENT)
    repo.commit(40, words(1), code(1), AGENT)
    fleet.run()
    return sorted(fleet.sessions)


def join_them(repo):
    repo.commit(20, words(2), code(2), AGENT)


def as_if_upgraded(fleet):
    with duckdb.connect(fleet.state.warehouse) as warehouse:
        warehouse.execute("UPDATE former_keys SET reader = 'older'")


@pytest.mark.parametrize(
    ("command", "noun", "field", "values"),
    [
        ("rate", "rating", "rating", ("high", "churn")),
        ("label", "label", "category", ("research", "cleanup")),
    ],
)
def test_joining_two_sessions_names_what_stops_counting(fleet, repo, command, noun, field, values):
    first, second = two_sessions(fleet, repo)
    for session, value in zip((first, second), values, strict=True):
        fleet.cli(command, session, value)
    join_them(repo)
    assert JOINED.format(noun, first, second) in fleet.run()
    assert [row[field] for row in fleet.sessions.values()] == [values[1]]
    fleet.cli(command, first, values[0])
    assert "were joined" not in fleet.run()
    assert [row[field] for row in fleet.sessions.values()] == [values[0]]


def test_a_rating_is_named_though_its_session_had_another_id_when_it_was_given(fleet, repo):
    first, second = two_sessions(fleet, repo)
    fleet.cli("rate", second, "churn")
    repo.git("commit", "-q", "--amend", "-m", words(5))
    fleet.run()
    fleet.cli("rate", first, "high")
    join_them(repo)
    assert JOINED.format("rating", second, first) in fleet.run()


def test_rating_one_session_under_two_names_is_no_join(fleet):
    fleet.configure()
    file = fleet.transcript(script("sound", FIX))
    fleet.run()
    fleet.cli("rate", file, "high")
    fleet.cli("rate", "sound", "churn")
    assert "were joined" not in fleet.run()
    assert fleet.sessions["sound"]["rating"] == "churn"


def test_a_joined_session_keeps_its_own_verdict_and_the_other_is_named_once(fleet, repo, server):
    first, second = two_sessions(fleet, repo)
    as_if_upgraded(fleet)
    join_them(repo)
    assert JOINED.format("verdict", second, first) in fleet.run()
    assert (fleet.sessions[first]["judge_score"], len(server.requests)) == (0.9, 2)
    assert "were joined" not in fleet.run("--force")


def test_a_joined_session_takes_the_only_verdict_that_its_parts_had(fleet, repo, server):
    fleet.configure(server.toml() + "max_per_run = 1\n")
    first, _ = two_sessions(fleet, repo)
    as_if_upgraded(fleet)
    join_them(repo)
    assert "Warning" not in fleet.run()
    assert (fleet.sessions[first]["judge_score"], len(server.requests)) == (0.6, 1)


def test_a_verdict_is_named_once_if_its_session_no_longer_steers(fleet, repo, server):
    repo.commit(0, words(0) + ASSISTED, code(0), PERSON)
    fleet.run()
    [assisted] = fleet.sessions
    as_if_upgraded(fleet)
    repo.commit(100, words(1), code(1), AGENT)
    repo.commit(101, words(2), code(2), AGENT)
    assert f"No session matches 1 verdict: {assisted}" in fleet.run()
    assert "No session matches" not in fleet.run("--force")


def day(*hours, headings=("Inbox",)):
    lines = "".join(f"- {hour:02}:15 {words(hour)}\n" for hour in hours)
    return "# 2026-03-02\n\n" + "".join(f"## {heading}\n\n{lines}\n" for heading in headings)


@pytest.mark.parametrize("headings", [("Inbox",), ("Inbox", "Garden", "Kitchen")])
def test_a_page_that_is_split_anew_loses_no_session(fleet, headings):
    fleet.write(PAGE, day(1, headings=headings))
    fleet.run()
    before = set(fleet.sessions)
    fleet.write(PAGE, day(1, 5, 9, 13, headings=headings))
    assert "Lost" not in fleet.run()
    assert len(before) == len(headings)
    assert len(fleet.sessions.keys() - before) == 4 * len(headings)


def test_an_entry_that_is_deleted_is_lost_though_its_page_gains_others(fleet):
    fleet.write(PAGE, day(1, 5, 9, 13))
    fleet.run()
    fleet.write(PAGE, day(5, 9, 13, 17, 21))
    assert f"Lost 1 session that the last advice had: {PAGE}#01-15" in fleet.run()
