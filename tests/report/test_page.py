"""The report in Chromium."""

import json
import subprocess
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.fleet import AS_OF, TRIMTAB, journal
from tests.report.builders import (
    HOSTILE,
    START,
    cells,
    change,
    edit_that_stopped,
    problem,
    publish,
    session,
    titles,
)
from trimtab.recommendation import Alert, FollowThrough, Pick
from trimtab.settings import Settings
from trimtab.state import StateDir

ROUGH = {
    "id": "notes/a b&c#1%+é.md",
    "title": "Mend the importer",
    "harness": "codex",
    "outcome": "errored",
    "outcome_confidence": "high",
    "health_score": 57,
    "health_grade": "D",
    "tool_calls": 20,
    "tool_failures": 5,
    "compactions": 2,
    "mid_task_compactions": 1,
    "penalties": {"outcome_errored": 30, "mid_task_compactions": 8, "compactions": 5},
    "basis": ("outcome", "context_pressure"),
    "category_source": "rules",
    "category_reasons": ('title: "Mend"',),
    "grade_reasons": ("Only bookkeeping (0.25)",),
    "evidence_grade": 0.25,
    "judge_score": 1.0,
}
SMOOTH = {"harness": "pi", "outcome": "completed", "health_score": 100, "health_grade": "A"}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    sessions = [
        *(session(n, 0.8, model="large", tool_calls=1, **SMOOTH) for n in range(30)),
        *(session(n, 0.3, category="triage", model="small") for n in range(30, 42)),
        session(42, 0.6, **ROUGH),
        session(43, None, ungraded_reason="outage", outcome="unknown", outcome_confidence="low"),
        session(44, 0.9, not_steering="interactive"),
        session(45, 0.1),
    ]
    alert = Alert(kind="measurement", check="floor", message="Low", session_ids=["s003", "s045"])
    return publish(
        StateDir(tmp_path_factory.mktemp("state")),
        sessions,
        status={"set_aside": ["s003", "s045"]},
        alerts=[alert],
        follow_through=FollowThrough(
            advised=8, followed=6, follow_rate=0.75, mean_grade_followed=0.71
        ),
    )


def test_the_figures_are_those_of_the_recommendation(show, report):
    advice = json.loads((report.parent / "recommendation.json").read_text())
    beat, page = advice["heartbeat"], show(report)

    assert (beat["status"], page.inner_text("h1")) == ("drift", "Too little of the work is useful")
    assert page.inner_text("#mean") == page.inner_text("#line-end") == f"{beat['mean']:.3f}"
    assert page.inner_text("#w7") == f"{beat['w7']:.3f}"
    assert [int(page.inner_text(f"#{n}")) for n in ("low", "high")] == [beat["low"], beat["high"]]
    assert page.locator(".window a").count() == beat["n"]
    assert page.locator("#heartbeat .drift path").first.is_visible()
    assert "It does well" in page.inner_text("#next")
    for name, lane in advice["categories"].items():
        state, n, mean, *_ = cells(page, "#lanes", name)
        assert state == lane["state"].replace("drag", "poor")
        assert (int(n), mean[:4]) == (lane["n"], f"{lane['mean']:.2f}")
    assert [page.inner_text(f"#{n}") for n in ("follow-rate", "grade-followed")] == ["75%", "0.71"]


def test_health_is_summed_over_the_sessions_that_have_it(show, report):
    page = show(report)
    figures = ("health-score", "completion", "failure-rate", "compactions")
    assert [page.inner_text(f"#{name}") for name in figures] == ["99", "94%", "10.0%", "2"]
    assert cells(page, "#by-harness", "codex") == ["1", "57", "0%", "25%"]
    assert cells(page, "#letters", "unscored")[1] == "1"


def test_the_list_is_searched_filtered_and_sorted(show, report):
    page = show(report)
    assert titles(page)[:2] == ["Session 45", "Session 44"]
    page.click("#more")
    assert len(titles(page)) == 46

    for field, value, expected in [
        ("category", "triage", 12),
        ("harness", "pi", 30),
        ("outcome", "errored", 1),
        ("band", "low", 13),
        ("band", "none", 1),
        ("health", "D", 1),
    ]:
        page.select_option(f"[name={field}]", value)
        assert page.inner_text("#found").startswith(f"{expected} session")
        page.select_option(f"[name={field}]", "")
    page.fill("[name=text]", "IMPORTER codex")
    assert titles(page) == ["Mend the importer"]
    page.click("text=Clear filters")
    page.fill("[name=from]", "2026-03-12")
    page.fill("[name=to]", "2026-03-12")
    assert titles(page) == ["Mend the importer", "Session 41", "Session 40", "Session 39"]

    page.click("text=Clear filters")
    page.click("[data-sort=grade]")
    assert titles(page)[0] == "Session 45"
    page.click("[data-sort=grade]")
    assert titles(page)[0] == "Session 44"


def test_a_panel_opens_by_keyboard_explains_its_session_and_has_its_own_link(show, report):
    page = show(report)
    badge = page.get_by_role("link", name="Grade 0.60: Mend the importer")
    badge.press("Enter")
    panel = page.inner_text("#panel")
    for fact in (
        *("D 57", "errored, high confidence", "context pressure", "2 compactions", "1 mid-task"),
        *("−30 outcome errored", "−8 mid task", 'title: "Mend"', "Only bookkeeping"),
        "1.00 is far from the 0.25",
    ):
        assert fact in panel
    link = "#" + page.url.partition("#")[2]
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()
    expect(badge).to_be_focused()

    page.goto("about:blank")
    expect(show(report, link).locator("#panel-title")).to_have_text("Mend the importer")


def test_a_panel_says_why_a_session_has_no_score_or_does_not_steer(show, report):
    for name, explanation in [
        ("s043", "Unscored: the outcome is unknown"),
        ("s043", "never got to work"),
        ("s030", "this session has none"),
        ("s044", "A person was at the keyboard"),
        ("s045", "keeps it out of the heartbeat"),
        ("%zz", "Not in this list"),
    ]:
        expect(show(report, f"#session={name}").locator("#panel")).to_contain_text(explanation)


def test_an_alert_leads_to_its_sessions_even_those_older_than_the_list(show, state):
    alert = Alert(kind="quality", check="fall", message="It fell", session_ids=["s001", "s029"])
    settings = Settings(report={"listed_sessions": 5})
    page = show(publish(state, [session(n) for n in range(30)], alerts=[alert], settings=settings))
    assert "newest 5 of 30 sessions, back to 2026-03-08 15:00" in page.inner_text("#reach")
    page.fill("[name=text]", "left over from an earlier search")
    page.click("text=See its 2 sessions")
    assert titles(page) == ["Session 29", "Session 1"]


def test_text_from_sessions_stays_text_everywhere(show, state):
    text = f"{HOSTILE}<!--<script>\"'`<b>`{{{{ 7 * 7 }}}}"
    names = ("title", "category", "harness", "model", "project", "journal_path", "judge_reason")
    fields = ROUGH | dict.fromkeys(names, text) | {"grade_reasons": (text,), "duration_seconds": 9}
    fields |= {"cost_usd": 1.0, "commit_ids": (text,)}
    sessions = [session(n, **fields | {"id": f"{text}{n}"}) for n in range(8)]
    alert = Alert(kind="mix", check=text, message=text, action=text, subject={text: text})
    status = {
        "state": "held",
        "hold": {"check": text, "message": text, "command": text},
        "skipped": [{"path": text, "line": 1, "reason": text, "detail": text}],
        "looked_in": [text],
        "warnings": [text],
    }
    pick = Pick(tier=1, task=text, title=text, category=text, score=1, reasons=[text])
    found = {
        "problems": [problem(text, 0, example=text, action=text, session_ids=[f"{text}0"])],
        "changes": [change(text, 3, commit=text, **edit_that_stopped(text))] * 2,
    }
    page = show(publish(state, sessions, status=status, alerts=[alert], picks=[pick] * 2, **found))

    page.click("#lanes a")
    assert page.inner_text("#found") == f"8 sessions in the category {text}"
    page.click("#list a.badge")
    assert titles(page)[0] == page.inner_text("#panel-title") == page.inner_text(".pick") == text
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 3)


def test_a_journal_with_a_hostile_title_goes_through_a_whole_run_as_text(show, state):
    journals = state.root.parent / "journal"
    journals.mkdir()
    for day in range(1, 7):
        (journals / f"2026-03-0{day}.md").write_text(journal(f"{HOSTILE} {day}"))
    subprocess.check_output([*TRIMTAB, "run", "-w", journals.parent, "--as-of", AS_OF])

    page, mean = (
        show(state.report),
        json.loads(state.recommendation.read_text())["heartbeat"]["mean"],
    )
    assert page.inner_text("#mean") == page.inner_text("#line-end") == f"{mean:.3f}"
    page.fill("[name=text]", "onerror 2026-03-04")
    page.click("#list a.badge")
    assert titles(page) == [page.inner_text("#panel-title")] == [f"{HOSTILE} 4"]
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("width", [340, 700, 940])
def test_long_names_make_nothing_wider_than_the_screen(show, state, width):
    long = "unbroken" * 14
    fields = ROUGH | {"title": long, "project": long, "journal_path": long, "duration_seconds": 9}
    fields |= {"category": long, "harness": long, "cost_usd": 1234.5}
    sessions = [session(n, **fields | {"id": f"s{n}", "model": f"{n}{long}"}) for n in range(9)]
    alert = Alert(kind="mix", check="mix", message=long, action=f"`{long}`", subject={"a": long})
    pick = Pick(tier=1, task=long, category="code", score=1, reasons=[long])
    found = {
        "problems": [problem(long, 0, example=long, action=long)],
        "changes": [change(long, 3, commit=long, **edit_that_stopped(long))],
    }
    page = show(publish(state, sessions, alerts=[alert], picks=[pick] * 2, **found))
    page.set_viewport_size({"width": width, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("#list td.title").first.bounding_box()["width"] > 150
    page.click("#list a.badge")
    assert page.eval_on_selector("#panel", "panel => panel.scrollWidth") == min(width, 520)


def test_the_page_follows_the_system_theme_and_can_be_switched(show, report):
    page = show(report)

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 60

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()


def test_a_page_opened_days_later_says_that_its_advice_ran_out(show, state):
    page = show(publish(state, [session(0)]))
    assert page.locator("#expired").is_hidden()
    page.clock.set_fixed_time(START + timedelta(days=3))
    page.reload()
    assert page.locator("#expired").is_visible()


def test_a_page_with_no_sessions_still_loads_cleanly(show, state):
    assert show(publish(state, [])).inner_text("h1") == "Too few sessions to say"
