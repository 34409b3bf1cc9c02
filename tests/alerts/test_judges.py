from dataclasses import replace

from tests.alerts.builders import (
    accepting,
    assert_caught,
    check,
    fleet,
    graded,
    names,
    noisy,
    noop,
    only_alert,
    sparse,
    spoil,
    steering,
)


def rejudged(judge, step):
    def change(session, _):
        score = round(min(session.grade + step, 1), 3)
        return graded(session, score, judge=judge, judge_score=score)

    return change


def judge_graded(size):
    return [rejudged("first", 0)(session, None) for session in fleet(size)]


def test_grades_that_step_with_a_new_judge_are_not_read_as_a_fall_in_quality():
    sessions, faulty = spoil(judge_graded(300), rejudged("second", -0.2), start=240)
    assert_caught(sessions, faulty, "judge_changed", judge="second")


def test_three_judges_on_three_scales_are_not_pooled_until_accepted(state):
    sessions, _ = spoil(judge_graded(600), rejudged("harsh", -0.15), share=0.25)
    sessions, _ = spoil(sessions, rejudged("kind", 0.1), share=0.3, judge="first")
    alerts = check(sessions).alerts
    assert {(a.check, a.subject["judge"]) for a in alerts} == {
        ("judge_changed", "harsh"),
        ("judge_changed", "kind"),
    }
    assert names(sessions, accepting(sessions, state)) == []


def test_a_new_judge_that_has_no_say_in_the_grades_sets_nothing_aside():
    sessions, _ = spoil(
        fleet(300, judged=True),
        lambda s, _: replace(s, judge="second", judge_score=s.judge_score - 0.15),
        start=200,
    )
    alert = only_alert(sessions)
    assert (alert.check, alert.set_aside) == ("judge_changed", False)


def test_a_new_judge_on_the_same_scale_is_mentioned_for_a_while():
    sessions, _ = spoil(judge_graded(400), rejudged("second", 0), start=200)
    assert not only_alert(sessions[:250]).set_aside
    assert names(sessions) == []


def test_an_accepted_judge_is_the_baseline_and_a_further_change_is_caught(state):
    sessions, _ = spoil(judge_graded(500), rejudged("second", -0.2), start=200)
    accepted = accepting(sessions[:230], state)
    assert names(sessions[:230], accepted) == names(sessions, accepted) == []

    sessions, _ = spoil(sessions, rejudged("third", 0.2), start=450)
    assert only_alert(sessions, accepted).subject == {"judge": "third"}


def test_scores_that_step_under_the_same_name():
    sessions, _ = spoil(
        fleet(400, judged=True),
        lambda s, _: replace(s, judge_score=s.judge_score - 0.15),
        start=300,
    )
    assert only_alert(sessions).check == "judge_stepped"


def test_a_judge_that_scores_everything_alike():
    sessions = [replace(s, judge="tiny", judge_score=0.8) for s in fleet(25)]
    alert = only_alert(sessions)
    assert (alert.check, alert.subject, alert.set_aside) == ("flat_judge", {"judge": "tiny"}, False)

    parts = {"productivity": 0.6, "alignment": 0.8}
    assert only_alert([replace(s, grade_parts=parts) for s in sessions]).disputed


def test_a_flat_judge_cannot_excuse_a_collapse():
    sessions, _ = spoil(
        fleet(300), lambda s, rng: noop(s, noisy(rng, 0.25, 0.05)), start=200, category="code"
    )
    sessions = [replace(s, judge="tiny", judge_score=0.8) for s in sessions]
    assert "quality_fall" in names(sessions)
    assert not check(sessions).set_aside


def test_top_marks_for_a_session_without_output():
    sessions = fleet(60, judged=True)
    parts = {"productivity": 0.25, "alignment": 1.0}
    sessions[50] = noop(sessions[50], 0.6, judge_score=1.0, grade_parts=parts)
    assert_caught(sessions, {"s50"}, "unfounded_verdict", disputed=True)


def test_a_judge_that_marks_down_upkeep_for_earning_no_revenue():
    sessions = [replace(s, judge_reason="Sound, tested work.") for s in fleet(300, judged=True)]
    sessions, _ = spoil(
        sessions,
        lambda s, rng: replace(
            s, judge_score=noisy(rng, 0.45, 0.05), judge_reason="Sound work, but earns no revenue."
        ),
        share=0.75,
        harness="gptme",
    )
    alert = only_alert(sessions)
    assert (alert.check, alert.subject["harness"]) == ("recurring_reason", "gptme")
    assert "revenue" in alert.message


def test_a_judge_that_stopped_answering():
    sessions, _ = spoil(
        fleet(200, judged=True),
        lambda s, _: replace(s, judge_score=None, judge_failure="quota"),
        start=170,
    )
    alert = only_alert(sessions)
    assert (alert.check, alert.set_aside) == ("missing_grades", False)


def test_a_judge_known_only_by_name_is_compared_by_its_grades():
    sessions, faulty = spoil(judge_graded(300), rejudged("second", -0.2), start=240)
    sessions = [replace(s, judge_score=None, judge_failure="no score") for s in sparse(sessions)]
    assert_caught(sessions, faulty, "judge_changed", judge="second")


def test_of_three_judges_the_middle_one_steers_though_the_harshest_is_the_busiest():
    sessions, _ = spoil(judge_graded(600), rejudged("harsh", -0.23), share=0.6)
    sessions, _ = spoil(sessions, rejudged("kind", 0.08), share=0.5, judge="first")
    assert {alert.subject["judge"] for alert in check(sessions).alerts} == {"harsh", "kind"}
    assert steering(sessions).avoid == []


def test_a_recurring_reason_is_found_without_deliverables():
    sessions, _ = spoil(
        [replace(s, judge_reason="Sound work.") for s in sparse(fleet(300, judged=True))],
        lambda s, rng: replace(s, judge_score=noisy(rng, 0.45, 0.05), judge_reason="No revenue."),
        category="cleanup",
    )
    assert only_alert(sessions).check == "recurring_reason"


def test_a_judge_with_a_few_favourite_marks_is_no_fault():
    def favourite(session, rng):
        score = rng.choices((0.5, 0.7, 0.8), (1, 7, 2))[0]
        return graded(session, score, judge="first", judge_score=score)

    sessions, _ = spoil(fleet(900), favourite)
    assert all(names(sessions[:size]) == [] for size in range(100, 1000, 100))


def test_a_fall_long_after_a_change_of_judge_is_not_blamed_on_the_judge():
    sessions, _ = spoil(judge_graded(600), rejudged("second", 0), start=200)
    assert not check(spoil(sessions, rejudged("second", -0.25), start=400)[0]).set_aside
