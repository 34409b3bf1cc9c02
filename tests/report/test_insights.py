"""Problems, changes, cost and doubts, in Chromium."""

from playwright.sync_api import expect

from tests.report.builders import (
    START,
    cells,
    change,
    edit_that_stopped,
    problem,
    publish,
    session,
    titles,
)
from trimtab.recommendation import Alert, Coverage, Pick
from trimtab.settings import Settings
from trimtab.steering.heartbeat import measure_heartbeat

SESSIONS = [session(n) for n in range(41)]
PRICED = [
    session(0, 0.8, cost_usd=4.0, model="large", project="harbour"),
    session(1, 0.7, cost_usd=2.0, model="large", project="harbour"),
    session(2, 0.25, cost_usd=1.0, model="small", category="triage", kind="bookkeeping"),
    session(3, 0.1, cost_usd=0.75, model="small", kind="dead"),
    session(4, 0.35, cost_usd=0.25, model="small", category="monitoring", kind="restraint"),
    session(5, 0.9, model="private"),
]


def heartbeat(**fields):
    return measure_heartbeat(SESSIONS, Settings().steering, START).model_copy(update=fields)


def test_the_digest_is_on_the_first_screen(show, state):
    problems = [problem("The token expired", 1, 2, 3, cost_usd=3.75), problem("A lesser one", 4)]
    page = show(publish(state, PRICED, problems=problems))
    for part in ("needs_owner", "done", "wasted", "agents", "changed", "next"):
        expect(page.locator(f"#digest-{part}")).to_be_in_viewport(ratio=1)
    assert "The token expired" in page.inner_text("#digest-wasted")
    page.click("#digest-wasted li:has-text('$0.75') a")
    assert titles(page) == ["Session 3"]


def test_every_use_of_the_dollars_has_a_figure_that_leads_to_its_sessions(show, state):
    page = show(publish(state, [*PRICED, session(6, 0.45, cost_usd=0.5)]))
    assert [page.inner_text(f"#usd-{use}") for use in ("useful", "minor")] == ["$6.00", "$0.50"]
    page.click("#usd-useful a")
    assert titles(page) == ["Session 0", "Session 1", "Session 5"]
    page.click("#usd-churn a")
    assert titles(page) == ["Session 2"]


def test_a_problem_says_what_to_try_and_leads_to_its_sessions(show, state):
    problems = [problem("First", 5), problem("The token expired", 1, 2, 30, cost_usd=3.75, id="1")]
    settings = Settings(report={"listed_sessions": 5})
    page = show(publish(state, SESSIONS, problems=problems, settings=settings))
    for fact in (
        "make: no rule",
        "Mend the Makefile.",
        "3 sessions, $3.75",
        "first seen 2 Mar 2026",
    ):
        assert fact in page.inner_text("#problem-1")
    page.click("#problem-1 >> text=See its 3 sessions")
    assert titles(page) == ["Session 30", "Session 2", "Session 1"]
    page.click("#list a.badge")
    assert "The token expired" in page.inner_text("#panel")


def test_cost_is_split_by_use_lane_model_project_and_day(show, state):
    page = show(publish(state, PRICED))
    figures = ("per-useful", "usd-churn", "usd-failed", "usd-idle")
    assert [page.inner_text(f"#{n}") for n in figures] == ["$4.00", "$1.00", "$0.75", "$0.25"]
    assert "leaving out 1 of unknown cost. These are list prices" in page.inner_text("#cost-reach")
    page.click("#cost summary")
    for table, name, expected in [
        ("lane", "code", ["$6.75", "$0.75", "$3.38"]),
        ("model", "small", ["$2.00", "$2.00", "–"]),
        ("model", "private", ["–", "–", "–"]),
        ("project", "harbour", ["$6.00", "$0.00", "$3.00"]),
        ("day", "2026-03-03", ["$1.00", "$1.00", "–"]),
    ]:
        assert cells(page, f"#cost-by-{table}", name)[1:] == expected
    heights = [bar.bounding_box()["height"] for bar in page.locator(".days i").all()]
    assert [round(6 * height / heights[0], 1) for height in heights[:2]] == [6, 1]
    page.click("[data-sort=cost_usd]")
    assert titles(page) == [f"Session {n}" for n in range(6)]


def test_the_cheapest_are_pooled_and_a_fleet_that_costs_nothing_still_shows(show, state):
    sessions = [session(n, cost_usd=float(n), project=f"p{n}") for n in range(12)]
    page = show(publish(state, sessions))
    assert cells(page, "#cost-by-project", "all others")[1] == "$10.00"
    assert show(publish(state, [session(0, cost_usd=0.0)])).inner_text("#usd-useful") == "$0.00"


def test_changes_are_judged_in_groups_and_marked_where_they_came(show, state):
    worse = {"verdict": "worse", "effect": -0.2, "interval": (-0.3, -0.1), "observation": "Lower."}
    together = worse | {"group": 30, "group_size": 2}
    changes = [change("Be brief", 32, **together), change("Be quick", 30, **together)]
    page = show(publish(state, SESSIONS, changes=[*changes, change("Begin", 0)]))

    for fact in ("Be brief", "worse −0.20", "Lower.", "Be quick"):
        assert fact in page.inner_text("#change-1")
    assert "Begin" in page.inner_text("#change-2")
    assert page.inner_text("#last-change") == "Be brief worse"
    assert page.locator("#heartbeat .pin").count() == 2
    line, pin = (page.locator(f"#heartbeat {it}") for it in (".mean path", ".pin circle"))
    line, pin = (it.evaluate("it => it.getBoundingClientRect().toJSON()") for it in (line, pin))
    assert round((pin["x"] + pin["width"] / 2 - line["x"]) / line["width"] * 40) == 32
    page.click("#heartbeat .pin a")
    expect(page.locator("#change-1")).to_be_in_viewport()


def test_an_old_verdict_is_not_crowded_out_by_unclear_changes(show, state):
    better = change("Test first", 1, verdict="better", effect=0.1, interval=(0.05, 0.15))
    changes = [*(change(f"Tweak {n}", n) for n in range(40, 20, -1)), better]
    text = show(publish(state, SESSIONS, changes=changes)).inner_text("#changes")
    assert "Tweak 40" in text and "Test first" in text and "lists the rest" in text


def test_a_crowd_of_changes_shows_its_edits_and_says_once_why_it_has_no_verdict(show, state):
    crowd = [change(f"Tweak {n}", n, group=1, group_size=20) for n in range(40, 20, -1)]
    crowd[-1] = crowd[-1].model_copy(update=edit_that_stopped("No rule to make"))
    text = show(publish(state, SESSIONS, changes=crowd)).inner_text("#changes")
    assert text.count("no measured effect") == 1 and "unclear" not in text
    for fact in ("Tweak 21", "1 sentence added", "+ No rule to make", "problem stopped"):
        assert fact in text


def test_a_dispute_gives_both_means(show, state):
    alert = Alert(kind="measurement", check="grades_stepped", message="Fell", disputed=True)
    beat = heartbeat(disputed=True, mean=0.4, status="drift", mean_without_disputed=0.71)
    page = show(publish(state, SESSIONS, heartbeat=beat, alerts=[alert]))
    assert [page.inner_text(name) for name in ("#mean", "#undisputed")] == ["0.400", "0.710"]
    assert "disputed" in page.inner_text("#alerts h3")


def test_an_idle_fleet_with_no_pick_is_not_called_healthy(show, state):
    page = show(publish(state, SESSIONS, heartbeat=heartbeat(idle=True), picks=[]))
    assert (
        "healthy" not in page.inner_text("#now") and page.inner_text("h1") == "The agents are idle"
    )
    assert "No task is ready" in page.inner_text("#next")


def test_the_routed_model_is_named_once_with_its_reason(show, state):
    route = {"model": "small", "harness": "codex", "reasons": ["It does well", "the cheapest"]}
    pick = Pick(tier=3, task=None, category="code", score=1, **route)
    page = show(publish(state, SESSIONS, picks=[pick]))
    assert page.inner_text("#route") == "Run it on small in codex, the cheapest."
    assert page.inner_text("#next .reasons") == "It does well"


def test_skipped_lines_are_counted_at_the_top_and_an_idle_check_has_not_passed(show, state):
    checks = [
        {"name": "sound", "passed": True, "message": ""},
        {"name": "flat_judge", "passed": True, "applicable": False, "message": ""},
    ]
    skipped = [{"path": "records.jsonl", "line": 7, "reason": "bad_json", "detail": "cut short"}]
    coverage = Coverage(sessions=41, skipped={"bad_json": 3})
    status = {"checks": checks, "skipped": skipped}
    page = show(publish(state, SESSIONS, coverage=coverage, status=status))

    expect(page.get_by_text("3 lines or files were skipped.")).to_be_in_viewport()
    assert "1 found nothing wrong and 1 had too little data to run" in page.inner_text(
        "#coverage summary"
    )
    page.click("#skipped")
    expect(page.get_by_text("records.jsonl:7")).to_be_in_viewport()
    assert "too little data" in page.inner_text("#not-applicable")


def test_the_audit_says_how_far_to_trust_the_grades(show, state):
    audit = {
        "sources": {"journal": 40, "rating": 1},
        "agreement": {
            "ratings": {"auc": 0.8, "better": 30, "worse": 10},
            "git": {"auc": 1, "better": 30, "worse": 10},  # As release 0.2.0 wrote it.
        },
        "trust": "Trust a trend. See `trimtab rate`.",
    }
    page = show(publish(state, SESSIONS, status={"grade_audit": audit}))
    assert "Trust a trend." in page.inner_text("#trust summary")
    page.click("#trust summary")
    for fact in (
        "80% with your ratings (40 sessions). Guessing",
        "trimtab rate",
        "1\nfrom your ratings",
    ):
        assert fact in page.inner_text("#trust")
