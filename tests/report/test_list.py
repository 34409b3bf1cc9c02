"""The session list in Chromium: its links, its filters and its panel."""

import pytest
from playwright.sync_api import expect

from tests.report.builders import START, cells, publish, session, titles, write_snapshot
from trimtab.report.render import write_report
from trimtab.settings import Settings
from trimtab.state import StateDir

HEALTH = [("A", 95), ("B", 80), ("C", 65), ("D", 45), ("F", 20), (None, None)]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    sessions = [
        session(
            n,
            category=("code", "triage")[n % 2],
            outcome="completed",
            health_grade=HEALTH[n % 6][0],
            health_score=HEALTH[n % 6][1],
            grade_reasons=("A long reason",) * 60,
        )
        for n in range(36)
    ]
    return publish(StateDir(tmp_path_factory.mktemp("state")), sessions)


def test_a_lane_leads_to_the_very_sessions_of_its_window_worst_first(show, state):
    triage = {"category": "triage"}
    sessions = [
        session(0, 0.1, **triage),
        *(session(n, grade, **triage) for n, grade in [(1, 0.6), (2, 0.2), (3, 0.4), (4, 0.0)]),
        session(5, 0.35, kind="restraint", **triage),
        session(6, 0.1, not_steering="interactive", **triage),
        session(7, None, **triage),
        session(8),
    ]
    settings = Settings(steering={"lane_window": 5}, report={"listed_sessions": 2})
    page = show(publish(state, sessions, settings=settings, status={"set_aside": ["s004"]}))

    page.click("#lanes >> text=triage")
    assert titles(page) == ["Session 2", "Session 3", "Session 1"]
    assert page.inner_text("#found") == "3 sessions in the category triage"
    expect(page.locator("#list")).to_be_in_viewport()
    page.click("#lanes td a")
    assert titles(page) == ["Session 5"]


def test_a_lane_is_no_link_while_a_hold_has_moved_its_sessions(show, state):
    hold = {"check": "regrade", "message": "Grades moved", "command": "trimtab regrade"}
    sessions = [session(0, category="triage"), session(1)]
    publish(state, sessions, status={"state": "held", "hold": hold})
    write_snapshot([session(0, category="social"), session(1), session(2)], state.snapshot)
    page = show(write_report(state, Settings(), START))
    assert page.locator("#lanes a").all_inner_texts() == ["code"]


def test_without_transcripts_the_list_has_no_empty_columns(show, state):
    page = show(publish(state, [session(0, harness="codex")]))
    headings = page.locator("#list th:visible").all_inner_texts()
    assert headings == ["Grade", "Session", "Category", "Harness", "Time"]
    assert page.locator("#list td:visible").count() == len(headings)


def test_c_or_worse_is_c_d_and_f_but_not_the_unscored(show, report):
    page = show(report)
    page.select_option("[name=health]", label="C or worse")
    badges = page.locator("#list td:nth-child(2)").all_inner_texts()
    assert sorted(badge[0] for badge in badges) == sorted("CDF" * 6)


def test_filters_and_order_survive_reload_back_a_panel_and_a_jump(show, report):
    page = show(report)
    page.select_option("[name=category]", "triage")
    page.fill("[name=text]", "sess")
    page.click("[data-sort=title]")
    expected = titles(page)
    assert expected == sorted(f"Session {n}" for n in range(1, 36, 2))

    def leave_and_return():
        page.goto("about:blank")
        page.go_back()

    def open_a_panel_and_go_back():
        page.click("#list a.badge")
        page.go_back()

    def open_a_panel_reload_and_close_it():
        page.click("#list a.badge")
        page.reload()
        page.click("#panel form button")

    def follow_a_lane_and_go_back():
        page.click("#lanes >> text=code")
        assert page.input_value("[name=category]") == ""
        page.go_back()

    def jump_and_reload():
        page.click("nav >> text=Trends")
        expect(page.locator("#why-title")).to_be_in_viewport()
        page.reload()

    for detour in (
        page.reload,
        leave_and_return,
        open_a_panel_and_go_back,
        open_a_panel_reload_and_close_it,
        follow_a_lane_and_go_back,
        jump_and_reload,
    ):
        detour()
        expect(page.locator("#panel")).to_be_hidden()
        expect(page.locator("#list td.title a")).to_have_text(expected)
        assert page.input_value("[name=category]") == "triage"


def test_an_address_from_an_older_page_sets_no_filter_that_cannot_be_seen(show, report):
    page = show(report, "#category=gone&sort=%22")
    assert page.inner_text("#found") == "36 sessions"


def test_the_header_never_covers_the_focus(show, report):
    page = show(report)
    header = page.locator(".masthead").bounding_box()
    page.locator("#list a.badge").last.focus()
    for _ in range(45):
        page.keyboard.press("Shift+Tab")
        top = page.evaluate("document.activeElement.getBoundingClientRect().top")
        assert top >= header["height"]
    # A link that is already under the header counts as in view, unless the page says otherwise.
    link = page.locator("#list a.badge").first
    link.evaluate("link => scrollBy(0, link.getBoundingClientRect().top - 10)")
    link.focus()
    assert link.bounding_box()["y"] >= header["height"]


def test_on_a_phone_the_close_button_stays_in_reach(show, report):
    page = show(report, "#session=s001")
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.eval_on_selector("#panel", "panel => (panel.scrollTop = 9999, panel.scrollTop)")
    button = page.get_by_label("Close the panel")
    expect(button).to_be_in_viewport(ratio=1)
    assert button.bounding_box()["height"] >= 44


def test_a_grade_just_under_the_threshold_is_never_shown_as_the_threshold(show, state):
    sessions = [session(n, 0.549, model="large", duration_seconds=90) for n in range(6)]
    page = show(publish(state, sessions))
    assert page.inner_text("#list a.badge") == "▾ 0.549"
    state_text, _, mean, *_ = cells(page, "#lanes", "code")
    assert (state_text, mean.split()[0]) == ("a little low", "0.549")
    for table in ("#by-model", "#durations"):
        assert "0.549" in page.inner_text(table) and "0.55" not in page.inner_text(table)


def test_the_page_has_no_jargon_and_one_word_for_a_harness(show, report):
    page = show(report)
    text = page.text_content("main").lower()
    assert not [word for word in ("tier", "sampled at", "subcritical", "w7") if word in text]
    labels = " ".join(page.locator("h3, th, label").all_text_contents()).lower()
    assert "by harness" in labels and "agent" not in labels


def test_a_panel_gives_the_commits_the_cost_and_the_earlier_session_behind_a_grade(show, state):
    repeat = session(
        1,
        grade_reasons=(
            "80% of the wording of its notes and commit subjects repeats earlier sessions, most of "
            "all s000 (-0.11)",
        ),
        commit_ids=tuple(f"{n}abcdef0123" for n in range(10)),
        git_lines=61,
        cost_usd=1.5,
        cost_source="partial",
        unpriced_tokens=900,
    )
    page = show(publish(state, [session(0), repeat]), "#session=s001")
    for fact in ("0abcdef", "and 2 more", "61 lines of new work", "at least $1.50", "900 tokens"):
        assert fact in page.inner_text("#panel")
    page.click("#panel .reasons a")
    assert page.inner_text("#panel-title") == "Session 0"
    assert "Cost\nunknown" in page.inner_text("#panel")
