import random

import pytest

from tests.selector.builders import HEALTHY, advise, did, first, idle, rounds
from trimtab.steering.selector.bandit import split_at_last_change
from trimtab.steering.selector.hedges import chance_that_repeating_costs


def test_graded_rewards_keep_lanes_apart_where_pass_or_fail_would_not():
    result = advise(rounds(10, code=0.9, content=0.75, social=0.6))
    means = [result.estimates[lane].mean for lane in ("code", "content", "social")]
    assert means == pytest.approx([0.9, 0.75, 0.6], abs=0.04)
    assert result.notes == []


def test_grades_stuck_on_one_value_are_reported():
    [note] = advise(rounds(10, code=0.3, content=0.3, social=0.3)).notes
    assert "30 of the last 30 are 0.30" in note


def test_other_lanes_sessions_do_not_wear_a_lanes_evidence_away():
    fresh = advise(rounds(40, triage=0.3)).estimates["triage"]
    old = advise([*rounds(40, triage=0.3), *HEALTHY * 10]).estimates["triage"]
    assert (old.mean, old.effective_n) == (fresh.mean, fresh.effective_n)
    assert old.effective_n > 20
    assert (old.stale, old.age_sessions, fresh.stale) == (True, 300, False)


def test_old_evidence_is_shown_as_stale_and_never_makes_a_poor_lane_good():
    result = advise([did("triage", 0.45), *HEALTHY * 10], lanes=["triage"])
    [pick] = (pick for pick in result.picks if pick.category == "triage")
    assert result.estimates["triage"].mean < 0.55
    assert any("none is graded since 2026-02-28" in reason for reason in pick.reasons)


def test_credit_goes_to_the_work_done_and_not_to_the_work_advised():
    strayed = [did("code", 0.9, recommended_category="content")] * 10
    result = advise([*rounds(5, content=0.4), *strayed])
    assert result.estimates["content"].observed_mean == 0.4
    assert result.estimates["code"].observed_mean == 0.9
    assert result.follow_through.follow_rate == 0


def test_one_very_low_grade_is_noise_but_a_run_of_them_dethrones_a_lane():
    good = rounds(30, code=0.8, content=0.65, social=0.6)
    failure = [did("code", 0.1, kind="dead"), did("content", 0.65), did("social", 0.6)]
    assert first(good + failure) == "code"
    result = advise(good + failure * 2)
    assert result.picks[0].category == "content"
    assert (result.estimates["code"].n, result.estimates["code"].previous_mean) == (2, 0.8)


def test_a_lane_is_taken_up_again_once_it_recovers():
    def phase(count, grade):
        return rounds(count, code=grade, content=0.62, social=0.6)

    assert first(phase(30, 0.8) + phase(8, 0.3)) != "code"
    assert first(phase(30, 0.8) + phase(8, 0.3) + phase(3, 0.8)) == "code"


def test_one_good_visit_to_a_fallen_lane_earns_a_second_look():
    fallen = rounds(20, code=0.8, content=0.65) + rounds(6, code=0.3, content=0.65)
    since = rounds(2, content=0.65, social=0.6)
    assert first([*fallen, did("code", 0.3), *since]) != "code"
    pick = advise([*fallen, did("code", 0.8), *since]).picks[0]
    assert (pick.category, pick.probe) == ("code", True)


def test_idle_scans_lower_how_often_monitoring_runs_but_not_its_quality():
    result = advise([*rounds(4, monitoring=0.8), *[idle(), idle(), did("code", 0.5)] * 15])
    assert result.heartbeat.status == "drift"
    assert "monitoring" not in result.avoid
    assert result.estimates["monitoring"].observed_mean == 0.8
    assert result.estimates["monitoring"].idle_rate > 0.9


def test_ungraded_sessions_are_not_zeroes():
    unreadable = [did("code", None, kind=None, ungraded_reason="unreadable")] * 5
    assert advise(HEALTHY + unreadable).estimates["code"].observed_mean == 0.75


def test_the_arms_are_rebuilt_from_the_sessions_whatever_came_before():
    before = advise(HEALTHY)
    advise(rounds(50, code=0.1))
    assert advise(HEALTHY) == before
    assert [estimate.n for estimate in before.estimates.values()] == [10, 10, 10]


def test_lanes_that_grade_alike_share_the_picks():
    tied = rounds(20, code=0.7, content=0.7, social=0.7)
    assert {first(tied[:count]) for count in range(30, 60)} == {"code", "content", "social"}


@pytest.mark.parametrize("spread", [0.15, 0.3])
def test_noise_alone_is_seldom_taken_for_a_change(spread):
    chance = random.Random(0)
    series = [[chance.gauss(0.6, spread) for _ in range(60)] for _ in range(200)]
    assert sum(bool(split_at_last_change(grades, 3)[0]) for grades in series) < 30


def test_a_lane_is_drawn_first_about_as_often_as_it_may_be_the_best():
    def firsts(grade):
        work = rounds(4, code=0.7, content=grade, social=0.56, research=0.56, strategic=0.56)
        return [first([*[did("unknown")] * count, *work]) for count in range(60)].count("content")

    assert 20 <= firsts(0.7) <= 40
    assert 2 <= firsts(0.63) <= 15
    assert firsts(0.52) == 0


def test_the_draw_narrows_as_grades_come_in():
    few, many = (advise(rounds(count, code=0.7)).picks[0].spread for count in (5, 50))
    assert few > 1.5 * many > 0


def in_spells(cost):
    """Lanes are worked for ten sessions at a time, and each repeat loses `cost`."""
    chance, lanes = random.Random(0), ("code", "content", "social", "research") * 6
    return [did(it, chance.gauss(0.75 - cost * n, 0.1)) for it in lanes for n in range(10)]


def test_the_hedges_fade_where_repeating_a_lane_has_cost_nothing():
    def hedges(sessions):
        terms = {pick.category: pick.terms for pick in advise(sessions).picks}
        return terms["research"]["crowding"], terms["code"]["rest"]

    assert hedges(in_spells(0)) == (0, 0)
    assert hedges(in_spells(0.03)) == (-2.5, pytest.approx(0.38, abs=0.01))


def test_finding_nothing_to_do_after_much_use_is_a_cost_of_repeating():
    spells = ([did(lane)] * 5 + [idle(lane)] * 5 for lane in ("code", "content", "social") * 4)
    assert chance_that_repeating_costs([s for spell in spells for s in spell]) > 0.99


@pytest.mark.parametrize("source", ["transcript", "judge", "rating"])
def test_many_commits_cast_no_doubt_on_a_grade_that_does_not_count_them(source):
    work = [
        did("code", 0.8, grade_source=source, deliverables=9),
        did("content", 0.7, grade_source=source, deliverables=1),
    ]
    assert not any("padding" in pick.terms for pick in advise(work * 10).picks)
