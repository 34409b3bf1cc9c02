"""Which agent is weakest: in `stats`, the filters and the report."""

import csv
import random

import pytest

from tests.report.builders import HOSTILE, cells, publish, session, titles

ODD_NAMES = [HOSTILE, "a, b", "x' OR 1=1 --", "=1+1", "İŞ & #1 %", "[red]\x1b[2Jtwo\nlines"]


def staffed(*groups):
    """Each group is an agent, its grades, and optionally more fields."""
    rows = [(agent, grade, dict(*more)) for agent, grades, *more in groups for grade in grades]
    return [session(n, grade, agent=agent, **more) for n, (agent, grade, more) in enumerate(rows)]


TEAM = staffed(
    ("builder", [0.7, 0.8] * 10),
    ("scribe", [0.3, 0.4] * 5),
    ("watcher", [0.65] * 3),
    ("watcher", [0.35] * 30, {"kind": "restraint"}),
    ("newcomer", [0.1]),
    (None, [0.6] * 2),
)


def test_the_weakest_agent_is_named_first_and_neither_idling_nor_one_bad_session_counts(fleet):
    publish(fleet.state, TEAM)
    rows = fleet.json("stats", "--by", "agent")["by_agent"]
    assert [(r["agent"], r["standing"], r["work_grade"], r["sessions"]) for r in rows] == [
        ("scribe", "weaker", 0.35, 10),
        ("watcher", "unclear", 0.65, 33),
        ("builder", "stronger", 0.75, 20),
        ("newcomer", "too_few", 0.1, 1),
        (None, None, None, 2),
    ]
    printed = fleet.cli("stats", "--by", "agent").output
    assert 'The weakest agent is "scribe", which averages 0.35 over 10 sessions.' in printed
    assert "No agent is known for 2 more sessions." in printed


@pytest.mark.parametrize(
    ("groups", "answer"),
    [
        ([(None, [0.6] * 5)], "No agent is known for these sessions."),
        ([("a", [0.2, 0.2]), ("b", [0.8, None, None])], "too early to say"),
        (
            [("a", [0.6] * 5), ("b", [0.1])],
            'has enough graded work to rank: "a"',
        ),
        (
            [("a", [0.6] * 3), ("b", [0.7] * 3)],
            'No active agent is clearly the weakest. The lowest is "a"',
        ),
        (
            [("b", [0.4] * 40), ("c", [0.8] * 40), ("a", [0.1, 0.1, 0.9])],
            'too large to be chance is "b"',
        ),
    ],
)
def test_the_answer_claims_no_more_than_the_counts_show(fleet, groups, answer):
    publish(fleet.state, staffed(*groups))
    assert answer in fleet.cli("stats", "--by", "agent").output


def test_the_unluckiest_of_many_equal_agents_is_not_called_weaker(fleet):
    gauss = random.Random(0).gauss
    groups = [(f"job-{n}", [gauss(0.6, 0.15) for _ in range(4)]) for n in range(45)]
    publish(fleet.state, staffed(*groups))
    printed = fleet.cli("stats").output
    assert "No active agent is clearly" in printed and "The first 10 of 45 agents" in printed


def test_grades_that_are_set_aside_do_not_make_an_agent_the_weakest(fleet):
    publish(fleet.state, TEAM, status={"set_aside": [s.id for s in TEAM if s.agent == "scribe"]})
    assert "No active agent is clearly the weakest" in fleet.cli("stats", "--by", "agent").output


def test_the_filter_takes_a_list_in_any_case_and_dollars_follow_it(fleet):
    priced = {"cost_usd": 2.0}
    publish(fleet.state, staffed(("A", [0.7] * 2, priced), ("b", [0.7], priced), ("c", [0.7])))
    assert [row["agent"] for row in fleet.json("sessions", "--agent", "a,C")] == ["c", "A", "A"]
    [row] = fleet.json("stats", "--agent", "a", "--since", "2026-03-01")["by_agent"]
    assert (row["agent"], row["cost_usd"]) == ("A", 4)


def test_odd_names_stay_text_in_filters_terminals_and_spreadsheets(fleet, tmp_path):
    publish(fleet.state, staffed(*((name, [0.7] * 3) for name in ODD_NAMES)))
    for name in ODD_NAMES:
        assert [row["agent"] for row in fleet.json("sessions", "--agent", name)] == [name] * 3
    for command in (["stats"], ["sessions"], ["explain", "s017"]):
        assert "[red]two lines" in fleet.cli(*command).output
    fleet.cli("sessions", "--agent", "=1+1", "--export", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert {row["agent"] for row in csv.DictReader(file)} == {"'=1+1"}


def test_commands_show_an_agent_and_commits_only_where_they_are_known(fleet):
    known = session(1, agent="scribe", commit_subjects=("Add a cart", "Test the cart"))
    publish(fleet.state, [session(0), known])
    printed = fleet.cli("explain", "s001").output
    assert "Agent: scribe" in printed and "Commits\n  Add a cart\n  Test the cart" in printed
    assert "scribe" in fleet.cli("sessions").output
    publish(fleet.state, [session(0)])
    for command in (["stats"], ["sessions"], ["explain", "s000"]):
        printed = fleet.cli(*command).output
        assert "agent" not in printed.lower() and "Commits" not in printed


def test_the_report_ranks_agents_and_lists_the_sessions_of_each(show, state):
    page = show(publish(state, TEAM))
    assert page.inner_text("#weakest").startswith('The weakest agent is "scribe"')
    assert cells(page, "#agents", "scribe")[:2] == ["weaker", "10"]
    page.click("#agents a:text('scribe')")
    assert page.inner_text("#found") == "10 sessions by the agent scribe"
    page.select_option("[name=agent]", "newcomer")
    assert titles(page) == ["Session 63"]


def test_odd_names_stay_text_in_the_report(show, state):
    page = show(publish(state, staffed(*((name, [0.7] * 3) for name in ODD_NAMES[:-1]))))
    for name in ODD_NAMES[:-1]:
        page.locator("#agents").get_by_text(name, exact=True).click()
        assert page.inner_text("#found") == f"3 sessions by the agent {name}"
        assert page.input_value("[name=agent]") == name


def test_a_panel_shows_the_first_commit_subjects_and_search_finds_them(show, state):
    subjects = (HOSTILE, *(f"Step {n}" for n in range(9)))
    page = show(publish(state, [session(0), session(1, commit_subjects=subjects)]), "#text=step")
    assert titles(page) == ["Session 1"]
    page.click("#list td.title a")
    assert page.locator("#subjects li").all_inner_texts() == [*subjects[:8], "and 2 more"]


def test_an_agent_that_stopped_weeks_ago_is_not_named_as_the_weakest(fleet):
    publish(fleet.state, staffed(("gone", [0.2] * 9), ("a", [0.7] * 40), ("b", [0.7] * 40)))
    assert "No active agent is clearly the weakest" in fleet.cli("stats", "--by", "agent").output
