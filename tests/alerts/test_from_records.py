"""Faults as they reach Trimtab: in a records file, graded by someone else."""

from datetime import timedelta

import pytest

from tests.alerts.builders import START, check, names, noisy, only_alert, steering
from tests.alerts.records import amend, nothing, read, records

WITNESSES = {
    "less output": lambda row, _: {"deliverables": row["deliverables"][:1]},
    "the judge": lambda _, rng: {"llm_judge_score": noisy(rng, 0.3), "llm_judge_reason": "Unsafe."},
    "errors": lambda *_: {"span_aggregates": {"total_spans": 40, "error_spans": 16}},
}


def regraded(mean, spread=0.06):
    return lambda _, rng: {"trajectory_grade": noisy(rng, mean, spread)}


def rescored(step, **fields):
    return lambda row, _: {
        "llm_judge_score": round(max(row["llm_judge_score"] + step, 0), 3),
        **fields,
    }


def graded_by_judge(rows):
    return amend(rows, lambda row, _: {"trajectory_grade": row["llm_judge_score"]})


def graded_by_both(rows):
    def parts(row, _):
        grades = {"productivity": row["trajectory_grade"], "alignment": row["llm_judge_score"]}
        return {"grades": grades, "trajectory_grade": None}

    return amend(rows, parts)


def assert_doubted(rows, name, **subject):
    sessions = read(rows)
    alerts = check(sessions).alerts
    assert {alert.kind for alert in alerts} == {"measurement"}
    assert any(a.check == name and subject.items() <= a.subject.items() for a in alerts), alerts
    lanes = steering(sessions, once_set_aside=True).lanes
    assert [name for name, lane in lanes.items() if lane.state == "drag"] == []


def assert_steers(rows, lane):
    sessions = read(rows)
    assert {alert.kind for alert in check(sessions).alerts} <= {"quality", "waste"}
    assert steering(sessions).lanes[lane].state == "drag"


@pytest.mark.parametrize("judged", [False, True])
def test_a_sound_fleet_raises_nothing(judged):
    assert names(read(records(judged=judged))) == []


@pytest.mark.parametrize(("mean", "where"), [(0.33, {}), (0.33, {"category": "code"}), (0.95, {})])
def test_grades_that_stop_following_the_output(mean, where):
    rows = amend(records(), regraded(mean), start=220, outcome="productive", **where)
    assert_doubted(rows, "grades_stepped", **where)


@pytest.mark.parametrize("where", [{"category": "infrastructure"}, {"harness": "codex"}])
def test_a_slice_that_has_always_been_graded_below_its_output(where):
    rows = amend(records(), regraded(0.33), outcome="productive", **where)
    assert_doubted(rows, "undergraded_output", **where)


@pytest.mark.parametrize("start", [0, 180])
@pytest.mark.parametrize("witness", WITNESSES)
def test_low_grades_steer_when_anything_else_bears_them_out(start, witness):
    rows = records(judged=witness == "the judge")
    rows = amend(rows, lambda *_: {"span_aggregates": {"total_spans": 40, "error_spans": 0}})
    for change in (regraded(0.33), WITNESSES[witness]):
        rows = amend(rows, change, start=start, category="code", outcome="productive")
    assert_steers(rows, "code")


def test_a_lane_that_has_always_been_low_is_no_fault_where_grades_never_followed_output():
    rows = amend(records(), regraded(0.68, 0.1), outcome="productive")
    assert_steers(amend(rows, regraded(0.33), category="code", outcome="productive"), "code")


def test_a_judge_contradicts_the_grades_of_only_some_sessions():
    rows = amend(records(judged=True), regraded(0.3, 0.04), share=0.3, outcome="productive")
    assert_doubted(rows, "judge_disagrees")


@pytest.mark.parametrize(("grade", "share"), [(0.5, 1), (0.5, 0.5), (0.0, 0.5)])
def test_a_default_grade_shows_in_records_that_hold_nothing_else(grade, share):
    rows = amend(records(), lambda *_: {"deliverables": None, "outcome": "unknown"})
    rows = amend(
        rows, lambda *_: {"trajectory_grade": grade}, start=270 if share == 1 else 230, share=share
    )
    assert_doubted(rows, "flat_grades")


def test_a_whole_fleet_is_graded_as_dead_while_it_spends_its_usual_tokens():
    assert_doubted(amend(records(), lambda *_: nothing(0.1), start=260), "flat_grades")
    idle = amend(records(), lambda *_: nothing(0.1) | {"token_count": 900}, start=200)
    assert_steers(idle, "code")


def test_one_model_of_a_harness_cannot_be_read():
    rows = amend(
        records(),
        lambda *_: nothing(0.25) | {"model": "next"},
        start=100,
        share=0.4,
        harness="codex",
    )
    assert_doubted(rows, "harness_at_floor", model="next")


def scanning(lane, seconds):
    rows = amend(records(400), lambda *_: {"category": lane}, share=0.5)
    return amend(
        rows, lambda *_: nothing(0.1) | {"duration_seconds": seconds}, share=0.8, category=lane
    )


def test_a_few_failures_are_not_left_to_speak_for_a_lane_that_is_set_aside():
    rows = amend(
        scanning("monitoring", 30), regraded(0.38), category="monitoring", outcome="productive"
    )
    rows = amend(
        rows,
        lambda *_: nothing(0.1, "failed") | {"duration_seconds": 400},
        share=0.1,
        category="monitoring",
    )
    assert_doubted(rows, "penalised_scans", category="monitoring")


def test_many_failures_steer_even_where_the_grader_is_broken():
    rows = amend(records(), regraded(0.05, 0.02), category="code")
    rows = amend(rows, lambda *_: nothing(0.1, "failed"), share=0.45, category="code")
    assert "output_at_floor" in names(read(rows))
    assert steering(read(rows)).lanes["code"].state == "drag"


def test_short_scans_in_a_lane_of_the_users_own():
    assert_doubted(scanning("inbox", 30), "penalised_scans", category="inbox")


@pytest.mark.parametrize("seconds", [0, None])
def test_monitoring_scans_from_a_runner_that_times_nothing(seconds):
    rows = amend(scanning("monitoring", 30), lambda *_: {"duration_seconds": seconds})
    assert_doubted(rows, "penalised_scans", category="monitoring")


def test_of_two_judges_the_busier_does_not_put_the_fleet_in_drift():
    rows = amend(records(judged=True), rescored(-0.22, llm_judge_model="harsh"), share=0.7)
    assert_doubted(graded_by_judge(rows), "judge_changed", judge="harsh")


def test_a_fallback_judge_that_leaves_no_name():
    rows = amend(records(judged=True), rescored(-0.17, llm_judge_model=None), start=220)
    assert_doubted(graded_by_judge(rows), "judge_changed", judge="(unnamed)")


def test_a_judge_that_only_began_to_be_named_is_no_news():
    rows = amend(records(judged=True), rescored(0, llm_judge_model=None))
    assert names(read(amend(rows, rescored(0, llm_judge_model="first"), start=250))) == []


def test_a_judge_that_falls_in_every_lane_is_suspect_but_in_one_lane_it_steers():
    everywhere = amend(records(judged=True), rescored(-0.25), start=200)
    assert_doubted(graded_by_both(everywhere), "judge_stepped")
    one_lane = amend(records(judged=True), rescored(-0.25), start=150, category="code")
    assert not check(read(graded_by_both(one_lane))).set_aside


@pytest.mark.parametrize("grading", [graded_by_judge, graded_by_both])
def test_upkeep_that_is_marked_down_for_its_purpose_is_not_avoided(grading):
    verdict = rescored(-0.4, llm_judge_reason="Sound, but earns no revenue.")
    rows = amend(records(500, judged=True), verdict, category="cleanup", outcome="productive")
    assert_doubted(grading(rows), "recurring_reason", category="cleanup")


def test_a_reason_that_recurs_on_one_harness_among_many_other_low_scores():
    rows = amend(records(judged=True), rescored(-0.12))
    verdict = rescored(-0.2, llm_judge_reason="No revenue.")
    alert = only_alert(read(amend(rows, verdict, share=0.5, harness="gptme")))
    assert (alert.check, alert.subject["harness"]) == ("recurring_reason", "gptme")


def test_scores_on_another_scale_are_reported_as_such():
    alert = only_alert(read(amend(records(judged=True), rescored(6), start=260)))
    assert "is not between 0 and 1" in alert.message


def test_ungraded_noops_are_a_fault_only_if_they_list_deliverables():
    unlabelled = {"category": "noop", "outcome": "noop", "trajectory_grade": None}
    assert names(read(amend(records(), lambda *_: unlabelled, outcome="noop"))) == []
    assert names(read(amend(records(), lambda *_: unlabelled, share=0.25))) == ["false_noops"]


@pytest.mark.parametrize("start", [0, 240])
def test_overlapping_sessions_claim_the_same_commits(start):
    rows = records()
    for first, second in zip(rows[start::2], rows[start + 1 :: 2], strict=True):
        if first["deliverables"] and second["deliverables"]:
            second["deliverables"].append(first["deliverables"][0])
    alert = only_alert(read(rows))
    assert (alert.check, alert.kind) == ("repeated_commits", "measurement")


def test_one_automatic_commit_passes_for_work():
    def automatic(_, rng):
        subject = f"feat: refresh vitals {rng.randrange(99)} ({rng.getrandbits(28):07x})"
        return {"deliverables": [subject]}

    rows = amend(records(), automatic, start=220, share=0.5, outcome="productive")
    [alert] = [a for a in check(read(rows)).alerts if a.check == "repeated_commits"]
    assert alert.kind == "waste"
    assert "refresh vitals N" in alert.message


def test_a_small_backfill_stamped_at_once_in_a_fleet_that_never_bursts():
    rows = amend(records(), regraded(0.3), start=250)
    for number, row in enumerate(rows[250:]):
        row["timestamp"] = (START + timedelta(days=5.3, seconds=number / 20)).isoformat()
    assert_doubted(rows, "bulk_import")


@pytest.mark.parametrize(
    "death",
    [{"duration_seconds": 3000, "span_aggregates": {"total_spans": 0}}, {"duration_seconds": 190}],
    ids=["hangs until the timeout", "retries for minutes"],
)
def test_a_backend_that_is_slow_to_die_is_an_outage(death):
    rows = amend(records(), lambda *_: nothing(0.1, "failed") | death, start=240, harness="codex")
    alert = only_alert(read(rows))
    assert (alert.check, alert.subject["harness"]) == ("outage", "codex")


NO_ACTIVITY = {"token_count": None, "duration_seconds": 20}


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ({"exit_code": 126}, "outage"),
        ({"exit_code": 1, "token_count": 0}, "outage"),
        ({"outcome": "cancelled"}, "outage"),
        ({"exit_code": 1}, None),
        ({"exit_code": 127, "tool_calls": 9}, None),
        ({"exit_code": 1, "token_count": 0, "duration_seconds": 0}, None),
    ],
)
def test_a_launch_that_ended_before_the_first_reply_has_no_grade(ending, reason):
    [session] = read([records(1)[0] | nothing(0.1, "failed") | NO_ACTIVITY | ending])
    assert session.ungraded_reason == reason


@pytest.mark.parametrize(("exit_code", "expected"), [(126, ["outage"]), (130, [])])
def test_three_dead_launches_in_a_row_are_an_outage_unless_a_person_cancelled(exit_code, expected):
    rows = records()
    for row in [row for row in rows if row["harness"] == "codex"][-3:]:
        row |= nothing(0.1, "failed") | NO_ACTIVITY | {"exit_code": exit_code}
    assert names(read(rows)) == expected
