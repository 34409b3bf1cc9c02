"""Getting about the report in Chromium: by link, Back, keyboard and phone."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.report.builders import START, problem, publish, session, titles
from trimtab.state import StateDir

SESSIONS = [
    session(n, category=("code", "infrastructure")[n % 2], agent=("ada", "scout")[n % 2])
    for n in range(40)
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    problems = [problem("The token expired", 1, 2, id="a1b2c3")]
    return publish(StateDir(tmp_path_factory.mktemp("state")), SESSIONS, problems=problems)


@pytest.mark.parametrize("kind", ["problem", "alert", "lane", "digest", "agent"])
def test_a_link_to_something_that_has_gone_says_so_and_lists_nothing(show, report, kind):
    page = show(report, f"#{kind}=0")
    assert titles(page) == []
    assert page.inner_text("#found") == f"The {kind} in this link is no longer in the report."
    page.click("text=Clear filters")
    assert page.inner_text("#found") == "40 sessions"


def test_a_link_to_a_problem_follows_it_when_the_order_changes(show, state):
    problems = [problem("New", 7, id="d4e5f6"), problem("The token expired", 1, 2, id="a1b2c3")]
    page = show(publish(state, SESSIONS, problems=problems), "#problem=a1b2c3")
    assert titles(page) == ["Session 2", "Session 1"]


def test_closing_a_panel_that_a_link_opened_lands_on_its_row(show, report):
    page = show(report, "#session=s037")
    page.keyboard.press("Escape")
    row = page.locator("#list a.badge[href$=s037]")
    expect(row).to_be_focused()
    expect(row).to_be_in_viewport()


def test_after_a_panel_is_closed_the_first_back_goes_somewhere(show, report):
    page = show(report)
    page.click("#problems >> text=See its 2 sessions")
    page.click("#list a.badge")
    page.keyboard.press("Escape")
    page.wait_for_url("**#problem=a1b2c3")
    expect(page.locator("#list a.badge").first).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#found")).to_have_text("40 sessions")


def test_the_theme_outlasts_a_reload(show, report):
    page = show(report)
    page.click("#theme")
    page.reload()
    assert page.evaluate("document.documentElement.style.colorScheme") == "dark"


def test_the_last_7_days_are_one_click_away(show, report):
    page = show(report)
    page.click("#last-week")
    page.reload()
    assert page.inner_text("#found") == "29 sessions found"
    assert "29 of 29 sessions" in page.inner_text("#summary")


def test_the_first_result_is_near_the_search_box(show, report):
    page, first = show(report), "#list tbody tr:first-child a.badge"
    page.fill("[name=text]", "scout")
    for _ in range(3):
        page.keyboard.press("Tab")
    expect(page.locator(first)).to_be_focused()
    page.press("[name=text]", "Enter")
    expect(page.locator(first)).to_be_focused()
    page.press("[data-sort=grade]", "ArrowRight")
    expect(page.locator("[data-sort=title]")).to_be_focused()


def test_on_a_phone_no_table_is_cut_and_the_filters_leave_room_for_results(show, report):
    page = show(report)
    page.set_viewport_size({"width": 360, "height": 640})
    page.reload()
    for table in ("#lanes", "#agents"):
        overflow = "it => it.parentNode.scrollWidth - it.parentNode.clientWidth"
        assert page.locator(table).evaluate(overflow) == 0
    page.click("nav >> text=Search")
    expect(page.locator("#list tbody tr").first).to_be_in_viewport(ratio=1)


def test_the_command_that_renews_expired_advice_has_no_old_clock(show, state, tmp_path):
    request = {"workspace": str(tmp_path), "inputs": {}, "as_of": "2026-03-01T00:00:00Z"}
    expired = {"status": {"request": request}, "valid_until": START - timedelta(days=1)}
    page = show(publish(state, SESSIONS, **expired))
    assert page.inner_text("#expired code") == f"trimtab run -w {tmp_path}"


def test_a_quiet_fleet_is_shown_its_last_week_of_work(show, state):
    page = show(publish(state, SESSIONS, status={"as_of": START + timedelta(days=90)}))
    assert "7 days to 2026-03-12" in page.inner_text("#summary")
    assert "That is the last week in which Trimtab found a session." in page.inner_text("#summary")
