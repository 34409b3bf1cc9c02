"""Outages, imports, labels and waste."""

from dataclasses import replace
from datetime import timedelta

import pytest

from tests.alerts.builders import (
    LANES,
    SETTINGS,
    START,
    assert_caught,
    check,
    failed,
    fleet,
    graded,
    names,
    noop,
    only_alert,
    spoil,
    steering,
    ungraded,
)
from trimtab.alerts.watch import watch


def test_launches_that_stood_down_have_their_own_rate():
    sessions, faulty = spoil(fleet(228), lambda s, _: ungraded(s, "refused"), share=0.32)
    assert_caught(sessions, faulty, "refused_launches", "operational")


def test_provider_errors_are_reported_by_backend():
    sessions, faulty = spoil(fleet(200), lambda s, _: ungraded(s, "outage"), start=170, model="gpt")
    assert_caught(sessions, faulty, "outage", "operational", harness="codex", model="gpt")


@pytest.mark.parametrize("dying", [failed, noop])
def test_a_run_of_instant_failures_on_one_backend_is_an_outage(dying):
    sessions, faulty = spoil(
        fleet(300, lanes=(*LANES, "triage")),
        lambda s, rng: dying(s, 0.1, duration_seconds=rng.uniform(1, 8)),
        start=240,
        harness="gptme",
    )
    assert_caught(sessions, faulty, "outage", "operational", dying is noop, harness="gptme")
    assert steering(sessions, once_set_aside=True).heartbeat.status == "healthy"


def test_a_harness_that_has_gone_silent():
    sessions = fleet(400)
    alert = only_alert([s for i, s in enumerate(sessions) if i < 300 or s.harness != "codex"])
    assert (alert.check, alert.subject) == ("silent_harness", {"harness": "codex"})


def test_a_harness_that_works_in_shifts_is_not_silent():
    sessions = [replace(s, harness="b" if i % 100 < 20 else "a") for i, s in enumerate(fleet(400))]
    assert names(sessions) == []


def stamped(sessions, seconds_apart):
    step = timedelta(seconds=seconds_apart)
    return [replace(s, time=START + number * step) for number, s in enumerate(sessions)]


def test_a_bulk_import_is_named_with_what_it_lacks_and_does_not_steer():
    rows = [
        replace(
            s, recorded_grade=None, grade_source="record", category="unknown" if i % 10 else "code"
        )
        for i, s in enumerate(fleet(1200))
    ]
    sessions = stamped(rows, 0.06)
    alert = only_alert(sessions)
    assert (alert.check, alert.session_count, len(alert.session_ids)) == ("bulk_import", 1200, 1000)
    assert "1,200 have no grade of their own and 1,080 have no category" in alert.message
    assert steering(sessions).heartbeat.status == "insufficient_data"


def test_sessions_after_an_import_steer():
    sessions = stamped(fleet(400), 0.01) + fleet(430)[400:]
    assert steering(sessions).heartbeat.session_ids == [s.id for s in sessions[-20:]]
    assert len(check(sessions).set_aside) == 400


@pytest.mark.parametrize(
    ("size", "seconds_apart"), [(13, 0), (100, 0), (120, 0.1), (1000, 1), (500, 60)]
)
def test_parallel_launches_and_regular_stamps_are_no_import(size, seconds_apart):
    assert names(stamped(fleet(size), seconds_apart)) == []


def test_a_jump_in_sessions_without_a_category():
    sessions, _ = spoil(
        fleet(300), lambda s, _: replace(s, category="unknown"), start=220, share=0.5
    )
    alert = only_alert(sessions)
    assert (alert.check, alert.set_aside) == ("unknown_categories", False)


@pytest.mark.parametrize(
    ("name", "twin"), [("infrastucture", "infrastructure"), ("code-work", "code")]
)
def test_another_spelling_of_a_lane_is_pointed_out(name, twin):
    alert = only_alert(fleet(100, lanes=(*LANES, name)))
    assert alert.subject == {"category": name}
    assert f'"{name}" = "{twin}"' in alert.action


def test_lanes_of_the_users_own_are_no_fault():
    assert names(fleet(100, lanes=("code", "code-review", "novelty", "phase-1", "phase-2"))) == []


def bookkeeping(grade):
    return lambda s, _: graded(s, grade, kind="bookkeeping", deliverables=0)


def test_bookkeeping_is_waste_and_steers():
    sessions, _ = spoil(fleet(200), bookkeeping(0.25), share=0.6)
    alert = only_alert(sessions)
    assert (alert.check, alert.kind, alert.set_aside) == ("bookkeeping_only", "waste", False)


def test_bookkeeping_that_is_graded_as_work_is_disputed():
    sessions, faulty = spoil(fleet(300), bookkeeping(0.7), start=150, category="content")
    assert names(sessions) == ["unearned_grades", "bookkeeping_only"]
    assert check(sessions).disputed == faulty


def test_a_lane_that_has_run_out_of_work():
    sessions, _ = spoil(
        fleet(400, lanes=(*LANES, "research")),
        lambda s, _: noop(s, 0.35),
        start=300,
        category="research",
    )
    alert = only_alert(sessions)
    assert (alert.check, alert.subject) == ("noop_jump", {"category": "research"})


def test_every_launch_that_died_in_a_patchy_outage_is_set_aside():
    sessions, faulty = spoil(
        fleet(400, lanes=(*LANES, "triage", "research")),
        lambda s, _: failed(s, 0, duration_seconds=2, exit_code=76),
        start=170,
        share=0.32,
    )
    assert check(sessions).set_aside == faulty


def test_a_category_that_takes_over_at_level_grades_is_reported_but_steers():
    sessions, _ = spoil(
        fleet(400), lambda s, _: replace(s, category="infrastructure"), start=300, share=0.7
    )
    alert = only_alert(sessions)
    assert (alert.check, alert.subject) == ("category_takeover", {"category": "infrastructure"})
    assert not alert.set_aside


def test_a_category_that_was_always_most_of_the_fleet_is_no_news():
    assert names(fleet(600, lanes=("code",) * 6 + LANES)) == []


def renamed(session, rng):
    return replace(session, category=rng.choice(("cross-repo", "reasoning")))


def test_a_lane_that_gives_way_to_new_names():
    sessions, _ = spoil(fleet(900), renamed, start=200, category="code")
    alert = only_alert(sessions[:280])
    assert (alert.check, alert.subject) == ("lane_replaced", {"category": "code"})
    assert "cross-repo" in alert.message
    assert not alert.set_aside
    assert names(sessions) == []


def test_a_new_lane_beside_the_old_ones_replaces_nothing():
    assert names(spoil(fleet(400), renamed, start=200, share=0.25)[0]) == []


def test_a_few_provider_errors_name_their_backend():
    sessions = fleet(200)
    for at in [at for at, s in enumerate(sessions) if s.harness == "codex"][-6:]:
        sessions[at] = ungraded(sessions[at], "outage")
    assert only_alert(sessions).subject == {"harness": "codex", "model": "gpt"}


def test_dead_launches_show_though_a_busy_monitoring_lane_outnumbers_them():
    sessions = fleet(1200, lanes=("monitoring",) * 60 + LANES)
    for lane in LANES:
        sessions, _ = spoil(sessions, lambda s, _: ungraded(s, "outage"), start=1000, category=lane)
    assert names(sessions) == ["outage"]


@pytest.mark.parametrize(("hours", "expected"), [(2, []), (16, [("silent_harness", {})])])
def test_a_whole_fleet_that_has_gone_silent(hours, expected):
    sessions = fleet(700)
    alerts = watch(sessions, SETTINGS, sessions[-1].time + timedelta(hours=hours)).alerts
    assert [(alert.check, alert.subject) for alert in alerts] == expected


def test_a_harness_that_rests_at_weekends_is_missed_only_on_monday():
    sessions = [s for s in fleet(740) if s.harness != "codex" or (s.time - START).days < 4]
    sessions += [
        s for s in fleet(740) if s.harness == "codex" and s not in sessions and s.time.day == 6
    ]
    sessions.sort(key=lambda s: s.time)
    assert names([s for s in sessions if s.time.day < 9]) == []
    assert names(sessions) == ["silent_harness"]


@pytest.mark.parametrize(("late", "expected"), [(60, []), (200, ["missing_grades"])])
def test_grades_are_missing_only_once_they_are_over_a_day_late(late, expected):
    sessions, _ = spoil(fleet(500), lambda s, _: ungraded(s, "no_evidence"), start=500 - late)
    assert names(sessions) == expected
