"""A real fall must steer, and a sound fleet must be left in peace."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.alerts.builders import (
    LANES,
    START,
    check,
    failed,
    fleet,
    graded,
    names,
    noisy,
    noop,
    only_alert,
    spoil,
    steering,
)

COLLAPSES = {
    "poor output": lambda s, rng: graded(s, noisy(rng, 0.28, 0.08)),
    "very poor output": lambda s, rng: graded(s, noisy(rng, 0.2, 0.06)),
    "no output": lambda s, _: noop(s, 0.25),
    "failures": lambda s, _: failed(s, 0.1),
    "quick failures": lambda s, _: failed(s, 0.1, duration_seconds=5),
    "the judge agrees": lambda s, rng: graded(s, 0.1, judge_score=noisy(rng, 0.15, 0.05)),
}


@pytest.mark.parametrize("collapse", COLLAPSES)
@pytest.mark.parametrize("size", [120, 600])
def test_a_real_collapse_in_one_lane_gets_that_lane_avoided(collapse, size):
    healthy = fleet(size, mean=0.58, spread=0.06, lanes=LANES[:3])
    sessions, _ = spoil(healthy, COLLAPSES[collapse], start=size - 70, category="code")
    findings = check(sessions)
    assert not findings.set_aside
    assert [alert.subject["category"] for alert in findings.alerts] == ["code"]
    assert steering(sessions).avoid == ["code"]


@pytest.mark.parametrize("spread", [0, 0.1])
@pytest.mark.parametrize("shuffled", [False, True])
def test_low_lanes_that_nothing_contradicts_steer(spread, shuffled):
    rng = random.Random(1)
    lanes = {"infrastructure": (36, 0.585), "content": (24, 0.539), "cleanup": (11, 0.492)}
    lanes["triage"] = (20, 0.318)
    work = [(lane, mean) for lane, (count, mean) in lanes.items() for _ in range(count)]
    if shuffled:
        rng.shuffle(work)
    sessions = [
        graded(s, noisy(rng, mean, spread), category=lane)
        for s, (lane, mean) in zip(fleet(91), work, strict=True)
    ]
    sessions, _ = spoil(
        sessions, lambda s, _: replace(s, model="haiku"), share=0.65, category="triage"
    )
    assert not check(sessions).set_aside
    assert steering(sessions).avoid[0] == "triage"


def test_a_vendor_regression_well_above_the_threshold_while_the_judge_rises():
    healthy = [
        replace(s, deliverables=12) for s in fleet(1900, mean=0.712, spread=0.15, judged=True)
    ]
    sessions, _ = spoil(
        healthy,
        lambda s, rng: graded(
            s, noisy(rng, 0.655, 0.15), deliverables=6, judge_score=noisy(rng, 0.8)
        ),
        start=1400,
    )
    alert = only_alert(sessions)
    assert (alert.check, alert.kind, alert.subject) == ("quality_fall", "quality", {})
    assert "Deliverables went from 12.0 to 6." in alert.message


@pytest.mark.parametrize(("spread", "seed"), [(0.15, 4), (0.15, 11), (0.25, 4), (0.25, 8)])
def test_a_small_fall_that_lasts_a_week_in_a_large_fleet_is_not_ended_by_a_good_day(spread, seed):
    steady = [
        replace(session, time=START + timedelta(weeks=number / 800))
        for number, session in enumerate(fleet(2400, seed=seed, spread=spread))
    ]
    fallen, ids = spoil(steady, lambda s, _: graded(s, max(s.grade - 0.06, 0)), start=1600)
    alert = only_alert(fallen)
    assert (alert.check, alert.subject) == ("quality_fall", {})
    assert len(ids & set(alert.session_ids)) > 700
    assert names(steady) == []


def test_a_small_fall_that_lasted_ends_once_grades_have_recovered():
    sessions, _ = spoil(fleet(2400), lambda s, _: graded(s, s.grade - 0.06), start=1400, stop=2200)
    assert (names(sessions[:2200]), names(sessions)) == (["quality_fall"], [])


def test_halved_output_exposes_a_fall_too_small_to_show_in_the_grades_yet():
    healthy = [replace(s, deliverables=s.deliverables + 9) for s in fleet(150, spread=0.15)]
    slightly_lower, _ = spoil(healthy, lambda s, _: graded(s, s.grade - 0.05), start=110)
    halved, _ = spoil(
        slightly_lower, lambda s, _: replace(s, deliverables=s.deliverables // 2), start=110
    )
    assert (names(slightly_lower), names(halved)) == ([], ["quality_fall"])


def test_a_fall_on_one_model_names_it():
    sessions, _ = spoil(fleet(800), lambda s, _: graded(s, s.grade - 0.1), start=600, model="gpt")
    assert only_alert(sessions).subject["model"] == "gpt"


def test_a_fall_everywhere_is_not_blamed_on_the_model_that_fell_most():
    sessions, _ = spoil(
        fleet(800),
        lambda s, _: graded(s, s.grade - (0.16 if s.model == "gpt" else 0.06)),
        start=700,
    )
    assert only_alert(sessions).subject == {}


def test_more_of_a_low_lane_is_a_change_of_mix_and_no_fall():
    sessions, _ = spoil(
        fleet(600), lambda s, _: replace(s, category="cleanup"), start=500, share=0.7
    )
    sessions, _ = spoil(sessions, lambda s, _: graded(s, s.grade - 0.2), category="cleanup")
    alert = only_alert(sessions)
    assert (alert.kind, alert.subject) == ("mix", {"category": "cleanup"})


@pytest.mark.parametrize("weights", [(1, 1, 1), (1, 6, 3), (1, 7, 2)])
def test_a_coarse_ladder_of_grades_is_not_flat(weights):
    rng = random.Random(2)
    sessions = [graded(s, rng.choices((0.55, 0.6, 0.7), weights)[0]) for s in fleet(1000)]
    assert all("flat_grades" not in names(sessions[:size]) for size in range(60, 1000, 94))


@pytest.mark.parametrize(("swing", "expected"), [(0, ["quality_fall"]), (0.04, [])])
def test_one_bad_day_is_news_only_where_days_used_to_be_alike(swing, expected):
    def on_its_day(session, _):
        day = (session.time.date() - START.date()).days
        return graded(session, session.grade + (-0.06 if day == 12 else swing * (-1) ** day))

    assert names(spoil(fleet(1210), on_its_day)[0]) == expected


@pytest.mark.parametrize(("usual_failures", "expected"), [(0, ["quality_fall"]), (0.13, [])])
def test_a_few_failures_in_a_row_are_news_only_where_failure_is_rare(usual_failures, expected):
    sessions, _ = spoil(fleet(600), lambda s, _: failed(s, 0.1), stop=580, share=usual_failures)
    assert names(spoil(sessions, lambda s, _: failed(s, 0.1), start=595)[0]) == expected


def test_a_new_model_that_mostly_fails_is_named():
    sessions = fleet(150)
    for number, at in enumerate(range(100, 150, 5)):
        trial = replace(sessions[at], harness="gptme", model="trial")
        sessions[at] = failed(trial, 0.1) if number > 3 else trial
    alert = only_alert(sessions)
    assert (alert.check, alert.subject["model"]) == ("failing_model", "trial")


def test_a_lane_that_improves_is_no_fault():
    sessions, _ = spoil(
        fleet(500, mean=0.55), lambda s, _: graded(s, s.grade + 0.22), start=300, category="code"
    )
    assert names(sessions) == []


@pytest.mark.parametrize("source", ["judge", "rating", "git"])
def test_grades_from_another_source_are_not_compared_with_earlier_ones(source):
    own = [replace(s, grade_source="journal", has_record=False) for s in fleet(400)]
    lower, _ = spoil(
        own, lambda s, _: replace(s, grade=s.grade - 0.2, grade_source=source), start=300
    )
    assert names(lower) == []
