"""Where a broken grader and a real fall both fit, the grades steer until that is settled."""

import random
from dataclasses import replace

import pytest

from tests.alerts.builders import NOW, SETTINGS, check, fleet, graded, noisy, only_alert, spoil
from trimtab.steering.heartbeat import checked_heartbeat, withhold
from trimtab.steering.selector.waiting import advise_wait

SOUND = fleet(400)
FALLEN, FELL = spoil(SOUND, lambda s, _: graded(s, round(s.grade - 0.28, 3)), start=320)


def heartbeat(sessions):
    found = check(sessions)
    return checked_heartbeat(sessions, found.set_aside, found.disputed, SETTINGS.steering, NOW)


def judged(sessions, truth):
    """After as many runs as it takes for a judge that sees `truth` to answer what is asked."""
    rng = random.Random(3)
    while wanted := check(sessions).to_judge:
        sessions = [
            replace(s, judge="own", own_verdict=True, judge_score=noisy(rng, true.grade, 0.08))
            if s.id in wanted
            else s
            for s, true in zip(sessions, truth, strict=True)
        ]
    return sessions


def test_a_disputed_fall_steers_and_gives_both_means():
    beat, alert = heartbeat(FALLEN), only_alert(FALLEN)
    assert (beat.status, beat.disputed, alert.disputed) == ("drift", True, True)
    assert beat.mean_without_disputed == pytest.approx(0.68, abs=0.05)
    assert f"{beat.mean:.3f}" in alert.message
    assert f"{beat.mean_without_disputed:.3f}" in alert.message


def test_the_judge_is_asked_for_disputed_and_earlier_sessions_in_turn():
    assert [wanted in FELL for wanted in check(FALLEN).to_judge] == [True, False] * 12


def test_a_judge_that_sees_the_fall_too_ends_the_dispute():
    sessions = judged(FALLEN, truth=FALLEN)
    assert (only_alert(sessions).check, heartbeat(sessions).disputed) == ("quality_fall", False)


def test_a_judge_that_sees_no_fall_has_the_grades_withheld():
    sessions = judged(FALLEN, truth=SOUND)
    assert only_alert(sessions).set_aside
    assert check(sessions).set_aside == FELL


def test_a_judge_that_scores_everything_alike_settles_nothing():
    sessions = [replace(s, judge="own", own_verdict=True, judge_score=0.7) for s in FALLEN]
    assert (check(sessions).set_aside, check(sessions).disputed) == (frozenset(), FELL)


def test_a_rating_is_never_disputed():
    sessions = [*FALLEN[:-2], replace(FALLEN[-2], grade_source="rating"), FALLEN[-1]]
    assert check(sessions).disputed == FELL - {FALLEN[-2].id}


def test_work_whose_grade_is_withheld_still_shows_that_the_fleet_is_busy():
    idle = [replace(s, kind="restraint") for s in SOUND[:-20]]
    sessions = withhold(idle + SOUND[-20:], {s.id for s in SOUND[-20:]})
    assert advise_wait(idle, [], True, SETTINGS.selector, idle[-1].time)
    assert not advise_wait(sessions, [], True, SETTINGS.selector, idle[-1].time)
