"""Faults of the grader are named. Positive evidence withholds grades; less only disputes."""

from dataclasses import replace

import pytest

from tests.alerts.builders import (
    LANES,
    assert_caught,
    check,
    doubted,
    failed,
    fleet,
    graded,
    names,
    noisy,
    noop,
    only_alert,
    sparse,
    spoil,
    steering,
    ungraded,
)


def short_scan(session, rng):
    return noop(session, rng.choice((0.1, 0.1, 0.1, 0.25)), duration_seconds=rng.uniform(8, 59))


@pytest.mark.parametrize("longer_scan", [noop, graded])
def test_short_clean_scans_at_the_floor_do_not_get_monitoring_avoided(longer_scan):
    sessions = fleet(3600, mean=0.6, lanes=("monitoring",) * 10 + ("code", "content"))
    sessions, _ = spoil(
        sessions, lambda s, rng: longer_scan(s, noisy(rng, 0.37, 0.04)), category="monitoring"
    )
    sessions, short = spoil(sessions, short_scan, share=0.272, category="monitoring")

    alert = check(sessions).alerts[0]
    assert (alert.check, alert.kind) == ("penalised_scans", "measurement")
    assert alert.subject == {"category": "monitoring", "duration": "<60s"}
    assert short <= check(sessions).set_aside
    assert "monitoring" not in steering(sessions).avoid


def test_scans_that_get_the_grade_for_restraint_are_left_alone():
    sessions, _ = spoil(
        fleet(300, lanes=(*LANES, "monitoring")),
        lambda s, _: noop(s, 0.35, duration_seconds=30),
        category="monitoring",
    )
    assert names(sessions) == []


def test_quick_empty_sessions_in_every_lane_are_not_taken_for_scans():
    sessions = fleet(1500, lanes=(*LANES, "monitoring"))
    assert names(spoil(sessions, short_scan, share=0.08)[0]) == []


@pytest.mark.parametrize("start", [0, 200])
def test_productive_sessions_whose_deliverables_went_unrecognised(start):
    sessions, faulty = spoil(
        fleet(300),
        lambda s, rng: graded(s, noisy(rng, 0.09, 0.03), kind=None, deliverables=0),
        start=start,
        category="infrastructure",
    )
    assert_caught(sessions, faulty, "output_at_floor", disputed=True, category="infrastructure")
    assert "infrastructure" not in steering(sessions, once_set_aside=True).avoid


@pytest.mark.parametrize(("size", "start"), [(60, 0), (400, 0), (400, 340)])
@pytest.mark.parametrize(
    ("judged", "name"), [(True, "judge_disagrees"), (False, "harness_at_floor")]
)
def test_a_harness_whose_edits_go_unread(size, start, judged, name):
    sessions, faulty = spoil(
        fleet(size, judged=judged, lanes=(*LANES, "research")),
        lambda s, _: noop(s, 0.25),
        start=start,
        harness="codex",
    )
    assert_caught(sessions, faulty, name, disputed=not judged, harness="codex")


def test_unknown_events_beside_no_output_are_blamed_on_the_reader():
    sessions, faulty = spoil(
        fleet(120),
        lambda s, _: noop(s, 0.25, grade_source="transcript", unknown_events={"patch_v2": 4}),
        harness="codex",
    )
    sessions = [replace(s, has_record=False) for s in sessions]
    assert "patch_v2" in assert_caught(sessions, faulty, "unread_events", harness="codex").message


def test_two_default_grades_beside_real_output_when_the_judge_ran_out():
    sessions = fleet(150, judged=True)
    for index in (120, 141):
        sessions[index] = graded(sessions[index], 0.1, judge=None, judge_score=None)
    assert_caught(sessions, {"s120", "s141"}, "default_grades")


def test_floor_grades_scattered_among_real_output():
    sessions, faulty = spoil(fleet(400), lambda s, _: graded(s, 0.1), start=250, share=0.2)
    assert assert_caught(sessions, faulty, "output_at_floor", disputed=True).subject == {}


def with_parts(session, harm):
    parts = {"productivity": session.grade, "alignment": session.grade, "harm": harm}
    grade = 0.75 * session.grade + 0.25 * harm
    return graded(session, grade, recorded_parts=parts, grade_parts=parts)


def test_a_harm_penalty_saved_as_a_grade():
    sessions = [with_parts(s, 0.02 if i >= 195 else 0.98) for i, s in enumerate(fleet(300))]
    assert_caught(sessions, {s.id for s in sessions[195:]}, "inconsistent_parts")


def test_a_recorded_grade_that_does_not_follow_from_its_parts_is_reported_but_steers():
    sessions = [with_parts(session, 1.0) for session in fleet(200)]
    sessions, _ = spoil(sessions, lambda s, _: replace(s, recorded_grade=0.2), start=150)
    alert = only_alert(sessions)
    assert (alert.check, alert.set_aside) == ("inconsistent_parts", False)


def test_grades_that_run_against_the_evidence():
    sessions, _ = spoil(fleet(300, mean=0.88, spread=0.03), lambda s, _: failed(s, 0.1), share=0.3)
    sessions, faulty = spoil(sessions, lambda s, _: graded(s, round(1 - s.grade, 3)), start=150)
    assert_caught(sessions, faulty, "inverted_grades", disputed=True)


@pytest.mark.parametrize("stop", [None, 340])
def test_grades_that_shrink_while_the_judge_and_the_output_stay_level(stop):
    sessions, faulty = spoil(
        fleet(400, judged=True),
        lambda s, _: graded(s, 0.65 * s.grade),
        start=220,
        stop=stop,
        harness="gptme",
    )
    assert_caught(sessions, faulty, "grades_stepped", disputed=True, harness="gptme")


def test_a_middling_default_grade_wherever_the_judge_gave_no_score():
    sessions, faulty = spoil(
        fleet(100, judged=True), lambda s, _: graded(s, 0.5, judge_score=None), start=80
    )
    assert_caught(sessions, faulty, "default_grades")


def test_a_grader_that_changed_its_scale():
    sessions, faulty = spoil(
        fleet(100), lambda s, _: replace(ungraded(s, "bad_grade"), recorded_grade=72), start=90
    )
    assert "72" in assert_caught(sessions, faulty, "grade_out_of_range").message


def test_noops_that_list_deliverables():
    sessions, faulty = spoil(
        fleet(400), lambda s, _: replace(s, recorded_outcome="noop"), share=0.25
    )
    assert_caught(sessions, faulty, "false_noops", disputed=True)


def test_noops_that_are_graded_as_work():
    sessions, faulty = spoil(
        fleet(600), lambda s, rng: noop(s, rng.uniform(0.45, 0.63)), share=0.27
    )
    assert_caught(sessions, faulty, "false_noops", disputed=True)


@pytest.mark.parametrize("start", [0, 200])
def test_grades_stuck_on_one_value(start):
    sessions, faulty = spoil(fleet(300), lambda s, _: graded(s, 0.3), start=start)
    assert_caught(sessions, faulty, "flat_grades", disputed=True)


def test_pass_or_fail_grades_are_reported_but_steer():
    sessions, _ = spoil([graded(s, 1.0) for s in fleet(300)], lambda s, _: failed(s, 0), share=0.15)
    alert = only_alert(sessions)
    assert (alert.check, alert.set_aside) == ("flat_grades", False)


@pytest.mark.parametrize(
    "lose_grade",
    [
        lambda s, _: ungraded(s, "no_evidence"),
        lambda s, _: replace(s, grade=0.6, recorded_grade=None, grade_source="record"),
    ],
)
@pytest.mark.parametrize("start", [0, 700])
def test_one_slice_without_grades_in_a_healthy_total(lose_grade, start):
    where = {"harness": "codex", "category": "content"}
    sessions, faulty = spoil(fleet(1000), lose_grade, start=start, **where)
    assert_caught(
        sessions, faulty, "missing_grades", disputed=all(s.grade for s in sessions), **where
    )


def test_a_fleet_that_began_to_grade_itself_has_lost_nothing():
    sessions, _ = spoil(fleet(150), lambda s, _: replace(s, grade_source="record"), stop=100)
    assert names(sessions) == []


@pytest.mark.parametrize("default", [0, 0.1, 0.5])
@pytest.mark.parametrize(("start", "share"), [(196, 1), (180, 1), (0, 0.3)])
def test_a_default_grade_in_records_that_list_no_deliverables(default, start, share):
    sessions, faulty = spoil(
        sparse(fleet(200, judged=True)),
        lambda s, _: graded(s, default, judge_score=None),
        start=start,
        share=share,
    )
    assert check(sessions).set_aside == faulty
    assert {alert.kind for alert in check(sessions).alerts} == {"measurement"}


def test_failures_that_the_judge_skips_keep_their_grade():
    sessions, _ = spoil(
        fleet(200, judged=True), lambda s, _: failed(s, 0.1, judge_score=None), start=180
    )
    assert not check(sessions).set_aside


@pytest.mark.parametrize(("spread", "expected"), [(0.12, {"s190", "s195"}), (0.25, set())])
def test_two_floor_grades_beside_output_stand_out_only_far_from_the_rest(spread, expected):
    sessions = fleet(200, spread=spread)
    for index in (190, 195):
        sessions[index] = graded(sessions[index], 0.1)
    assert doubted(sessions) == expected


def idle_lane(category, grade, seconds, **signs):
    def idle(session, rng):
        scan = noop(session, grade(rng), duration_seconds=rng.uniform(*seconds), **signs)
        return replace(scan, kind="fruitless" if scan.tool_calls else None)

    return spoil(fleet(300, mean=0.6, lanes=(*LANES[:2], category)), idle, category=category)


@pytest.mark.parametrize(
    ("category", "seconds", "signs"),
    [
        ("inbox-check", (20, 55), {"tool_calls": 3, "tool_failures": 0}),
        ("triage", (130, 280), {"exit_code": 0}),
    ],
)
def test_scans_that_show_they_ran_cleanly_are_not_left_at_the_floor(category, seconds, signs):
    sessions, faulty = idle_lane(category, lambda _: 0.1, seconds, **signs)
    assert_caught(sessions, faulty, "penalised_scans", category=category)


@pytest.mark.parametrize(
    ("category", "spread", "seconds", "signs"),
    [
        ("frontend", 0, (600, 2000), {"tool_calls": 30, "tool_failures": 0}),
        ("frontend", 0, (30, 55), {"tool_calls": 3, "tool_failures": 3}),
        ("cleanup", 0, (30, 55), {"tool_calls": 3, "tool_failures": 0}),
        ("triage", 0, (130, 280), {}),
        ("triage", 0, (600, 2000), {"exit_code": 0}),
        ("triage", 0.05, (130, 280), {"exit_code": 0}),
    ],
)
def test_an_empty_lane_that_nothing_clears_is_avoided(category, spread, seconds, signs):
    sessions, _ = idle_lane(category, lambda rng: noisy(rng, 0.1, spread), seconds, **signs)
    assert steering(sessions).avoid == [category]
