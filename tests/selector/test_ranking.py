from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.selector.builders import (
    DRIFTING,
    HEALTHY,
    NOW,
    advise,
    did,
    first,
    idle,
    order,
    rounds,
    task,
)
from trimtab.recommendation import PrQueue, Recommendation
from trimtab.steering.selector.advice_log import Advice
from trimtab.steering.selector.terms import TERMS

LAST_YEAR = NOW - timedelta(days=365)
EVEN = rounds(12, code=0.68, infrastructure=0.62, social=0.56)
"""Code leads infrastructure, by less than any one term is worth."""


def with_last(sessions, count, lane="social", **fields):
    """The same history, in which the last few sessions of one lane went differently."""
    places = [at for at, session in enumerate(sessions) if session.category == lane][-count:]
    return [did(lane, s.grade, **fields) if at in places else s for at, s in enumerate(sessions)]


def test_the_first_tier_with_work_wins():
    tasks = [task("later", priority=4), task("begun", "content", state="active")]
    picks = advise(HEALTHY, tasks).picks
    assert [(p.tier, p.task) for p in picks[:3]] == [(1, "begun"), (2, "later"), (3, None)]


def test_a_blocked_task_is_never_picked():
    result = advise(HEALTHY, [task("stuck", state="active", priority=4, ready=False)])
    assert not any(pick.task for pick in result.picks + result.fallback_picks)
    assert result.tasks == {"blocked": 1}


def test_equal_tasks_go_oldest_first():
    assert first(HEALTHY, [task("a", created=NOW), task("b", created=LAST_YEAR)]) == "b"


PAIR = [task("a"), task("b")]
NEAR_DRIFT = rounds(12, triage=0.1, code=0.53, content=0.56)
CHORES = [task("a", priority=1), task("b", "content")]
ACROSS = [task("a", created=LAST_YEAR), task("b", "content")]
LISTED = [task("a", "infrastructure", position=1), task("b", position=2)]
CLOSE = rounds(3, code=0.7, content=0.69, social=0.69, research=0.69, strategic=0.69)
RUNS_DOWN = [
    did(lane, 0.85 - 0.03 * visit)
    for lane in ("code", "social", "content") * 2
    for visit in range(12)
]
"""Each lane grades lower the longer it is worked, and is as good as ever after a rest."""
CROWDED = [*RUNS_DOWN, *rounds(10, code=0.76, social=0.56)]
RESTED = [*RUNS_DOWN, *rounds(12, code=0.72, social=0.56, research=0.56)]


def with_commits(count):
    """Code grades best, by the fleet's own grader, with this many commits a session."""
    lanes = [("code", 0.8, count), ("content", 0.7, 2), ("social", 0.6, 2)]
    return [did(lane, g, grade_source="recorded", deliverables=n) for lane, g, n in lanes] * 12


INPUTS = {
    "priority": (
        lambda: advise(EVEN, PAIR),
        lambda: advise(EVEN, [task("a"), task("b", priority=1)]),
    ),
    "unblocks": (
        lambda: advise(EVEN, PAIR),
        lambda: advise(EVEN, [task("a"), task("b", unblocks=1)]),
    ),
    "order": (
        lambda: advise(EVEN, LISTED, points={"order": 0}),
        lambda: advise(EVEN, LISTED, points={"order": 2}),
    ),
    "draw": (lambda: advise(CLOSE, bandit={"sharpness": 1e6}), lambda: advise(CLOSE)),
    "padding": (lambda: advise(with_commits(2)), lambda: advise(with_commits(7))),
    "quality": (
        lambda: advise(EVEN),
        lambda: advise(rounds(12, code=0.62, infrastructure=0.68, social=0.56)),
    ),
    "weight": (
        lambda: advise(NEAR_DRIFT, CHORES, points={"priority": 1, "weight": 0}),
        lambda: advise(NEAR_DRIFT, CHORES, points={"priority": 1}),
    ),
    "idle": (
        lambda: advise([*rounds(9, research=0.7, code=0.6, social=0.5)]),
        lambda: advise([*rounds(9, research=0.7, code=0.6, social=0.5), idle("research")]),
    ),
    "pr_queue": (
        lambda: advise(EVEN, queue=PrQueue(status="green", open=2)),
        lambda: advise(EVEN, queue=PrQueue(status="yellow", open=17)),
    ),
    "internal": (lambda: advise(EVEN), lambda: advise(with_last(EVEN, 7, kind=None, blocked=True))),
    "failures": (lambda: advise(EVEN), lambda: advise(with_last(EVEN, 4, "code", failed=True))),
    "diversity": (
        lambda: advise([*EVEN, did("code", 0.68)]),
        lambda: advise([*EVEN, did("code", 0.68), did("code", 0.68)]),
    ),
    "crowding": (
        lambda: advise(CROWDED, points={"crowding": 0}),
        lambda: advise(CROWDED),
    ),
    "rest": (
        lambda: advise(RESTED, points={"rest": 0, "crowding": 0}),
        lambda: advise(RESTED, points={"rest": 2, "crowding": 0}),
    ),
    "target": (lambda: advise(EVEN), lambda: advise(EVEN, target_shares={"infra": 0.6})),
}


@pytest.mark.parametrize("term", TERMS)
def test_every_term_can_change_the_pick(term):
    before, after = (build() for build in INPUTS[term])
    assert order(before)[0] != order(after)[0]
    assert any(term in pick.terms for pick in after.picks)


def test_the_noop_rate_can_change_the_pick():
    assert first(with_last(EVEN, 4, kind="bookkeeping")) == "infrastructure" != first(EVEN)


def test_a_missing_lane_can_change_the_pick():
    seen = rounds(1, code=0.7, content=0.7)
    assert first(seen, ACROSS) == "a"
    assert first(seen[:1], ACROSS) == "b"


def test_a_secondary_category_counts_towards_overuse():
    mixed = [did("social", 0.56, secondary="code")] * 2
    assert first([*EVEN, *mixed]) == "infrastructure"


def test_a_red_queue_spares_internal_work_and_work_in_review():
    red = PrQueue(status="red", open=40)
    assert first(EVEN, [task("a", priority=1), task("b", tags=("internal",))], queue=red) == "b"
    started = [task("a", state="active"), task("b", state="ready_for_review")]
    assert first(EVEN, started, queue=red) == "b"


def test_an_unknown_queue_changes_nothing():
    assert advise(EVEN, queue=PrQueue(reason="gh is logged out")).picks == advise(EVEN).picks


def test_a_score_is_the_sum_of_its_terms_and_its_reasons_are_plain_sentences():
    tasks = [task("a", priority=2, unblocks=2)]
    picks = advise(DRIFTING, tasks, queue=PrQueue(status="red", open=30)).picks
    assert all(pick.score == pytest.approx(sum(pick.terms.values())) for pick in picks)
    assert picks[0].reasons == [
        "The task is ready",
        "Its priority is medium",
        "It unblocks 2 tasks",
        "This kind of work is preferred while the heartbeat is low",
        "Recent code sessions went well (average 0.65)",
        "It would add to the 30 pull requests that wait for review",
    ]


def test_standing_lanes_leave_out_avoided_ones():
    result = advise(DRIFTING)
    assert result.avoid == ["triage"]
    assert order(result) == ["code", "content"]


def test_ordinary_backlog_in_an_avoided_lane_waits_behind_the_standing_lanes():
    assert order(advise(DRIFTING, [task("sort", "triage", priority=2)]))[-1] == "sort"


@pytest.mark.parametrize("fields", [{"state": "active"}, {"priority": 3}, {"priority": 4}])
def test_pressing_work_in_an_avoided_lane_is_a_stated_override(fields):
    pick = advise(DRIFTING, [task("sort", "triage", **fields)]).picks[0]
    assert pick.task == "sort"
    assert pick.override in pick.reasons
    assert "triage work is being avoided" in pick.override


def test_the_best_of_poor_lanes_is_not_avoided():
    result = advise(rounds(6, code=0.45, triage=0.2, content=0.1))
    assert (order(result), result.avoid) == (["code"], ["content", "triage"])


def guessed(count, category, grade=0.7):
    return [did(category, grade, category_source="rules")] * count


POOR_CODE = guessed(20, "code", 0.4)


@pytest.mark.parametrize(
    ("sessions", "tasks", "avoid"),
    [
        (POOR_CODE, [], []),
        (guessed(3, "research") + POOR_CODE, [], []),
        (guessed(8, "content", 0.45) + POOR_CODE, [], []),
        (guessed(8, "content") + POOR_CODE, [task("fix")], []),
        (guessed(8, "content") + POOR_CODE, [], ["code"]),
        (guessed(3, "research") + POOR_CODE, [task("fix"), task("read", "research")], ["code"]),
    ],
)
def test_the_main_lane_is_avoided_only_where_a_better_one_has_work(sessions, tasks, avoid):
    assert advise(sessions, tasks).avoid == avoid


@pytest.mark.parametrize(
    ("sessions", "lanes"),
    [
        (guessed(3, "code"), []),
        ([idle("research")] * 9, []),
        (guessed(2, "research", 0.9) + guessed(12, "code"), ["code"]),
        (guessed(6, "research", 0.9) + guessed(90, "code"), ["code"]),
    ],
)
def test_a_lane_is_offered_only_with_grounds(sessions, lanes):
    assert order(advise(sessions)) == lanes


def test_a_lane_that_nobody_named_is_not_probed_ahead_of_sound_main_work():
    sessions = guessed(12, "social", 0.62) + guessed(42, "research")
    assert order(advise(sessions))[0] == "research"
    named = advise(sessions, lanes=["social"]).picks[0]
    assert (named.category, named.probe) == ("social", True)


@pytest.mark.parametrize(
    ("visits", "main_grade", "first"), [(2, 0.7, "code"), (6, 0.7, "content"), (2, 0.5, "content")]
)
def test_a_rare_guess_leads_only_once_the_main_work_is_unsound(visits, main_grade, first):
    lately = guessed(visits, "content", 0.9) + guessed(20 - visits, "code", main_grade)
    assert order(advise(guessed(10, "content", 0.9) + lately * 3))[0] == first


def test_once_grades_are_stale_only_lanes_that_the_workspace_names_are_offered():
    sessions = guessed(12, "content") + rounds(6, code=0.7)
    assert order(advise(sessions, now=NOW + timedelta(days=15))) == ["code"]


def test_variety_alone_never_lifts_a_poor_lane_that_nobody_named():
    assert first(guessed(10, "research", 0.5) + guessed(12, "code", 0.62)) == "code"
    assert first(guessed(10, "research", 0.6) + guessed(12, "code", 0.62)) == "research"


def test_a_fleet_at_work_is_not_told_to_wait_for_lack_of_a_pick():
    result = advise(guessed(3, "code") + guessed(3, "content"))
    assert (result.picks, result.wait) == ([], None)


def test_a_fleet_whose_newest_sessions_all_did_nothing_is_idle():
    assert advise([*HEALTHY, *[idle()] * 5]).heartbeat.idle
    assert not advise([*HEALTHY, *[idle()] * 9, did("code"), idle()]).heartbeat.idle


def test_a_mean_just_under_the_threshold_is_not_shown_as_equal_to_it():
    assert "(average 0.549)" in " ".join(advise(rounds(6, code=0.549)).picks[0].reasons)


def test_the_lane_flagged_as_overused_is_not_the_pick():
    result = advise([*HEALTHY, *rounds(3, code=0.75)])
    assert result.diversity.overrepresented == ["code"]
    assert order(result)[-1] == "code"


def test_an_overuse_flag_that_is_always_up_stops_vetoing_tasks():
    tasks = [task("fix", priority=2), task("post", "content", priority=1)]
    assert (
        first([*rounds(20, code=0.7, content=0.7, social=0.7), *rounds(3, code=0.7)], tasks)
        == "post"
    )
    assert first([did("content"), *rounds(4, code=0.7)] * 12, tasks) == "fix"


def test_a_lane_that_has_run_dry_gets_no_boost_unless_it_has_a_task():
    sessions = [*rounds(5, research=0.8), idle("research"), idle("research"), *HEALTHY[:9]]
    result = advise(sessions, [task("read", "research")], target_shares={"research": 0.9})
    with_task, lane = (pick for pick in result.picks if pick.category == "research")
    assert {"target", "diversity"} <= with_task.terms.keys()
    assert not {"target", "diversity"} & lane.terms.keys()


def test_a_neglected_lane_is_probed():
    sessions = [*rounds(2, triage=0.3), *rounds(14, code=0.7, content=0.7, social=0.7)]
    pick = advise(sessions).picks[0]
    assert (pick.category, pick.probe) == ("triage", True)
    assert not advise([*sessions, did("triage", 0.3)]).picks[0].probe


def test_an_avoided_lane_is_probed_now_and_then():
    result = advise([*rounds(5, triage=0.2), *rounds(17, code=0.53, content=0.53, social=0.53)])
    assert result.avoid == ["triage"]
    assert (result.picks[0].category, result.picks[0].probe) == ("triage", True)


def test_a_probe_never_passes_high_priority_work_or_a_higher_tier():
    sessions = [did("triage", 0.3), *rounds(14, code=0.7, content=0.7, social=0.7)]
    tasks = [task("fire", priority=3), task("chore", priority=2), task("sort", "triage")]
    assert order(advise(sessions, tasks))[:3] == ["fire", "sort", "chore"]
    assert first(sessions, [task("chore")]) == "chore"


def test_a_new_task_has_not_been_neglected():
    sessions = rounds(14, code=0.7, content=0.7, social=0.7)
    assert (
        first(sessions, [task("chore", priority=2), task("new", "triage", created=NOW)]) == "chore"
    )


def test_a_probe_that_is_always_declined_does_not_hold_first_place():
    work = rounds(40, code=0.7, content=0.7, social=0.7)
    picks = [first([did("triage", 0.3), *work[:count]]) for count in range(60, 120)]
    assert 5 <= picks.count("triage") <= 25


def test_much_work_in_the_lane_that_a_workspace_is_for_is_no_fault():
    assert first([*rounds(8, content=0.62), *rounds(30, code=0.7)]) == "code"
    assert first([*rounds(8, content=0.62), *rounds(30, code=0.56)]) == "content"


def test_a_lane_that_is_known_to_be_poor_is_probed_less_often():
    def after(count):
        return first([*rounds(5, research=0.3), *rounds(count, code=0.7, content=0.7, social=0.7)])

    assert "research" not in map(after, (14, 27, 50))
    assert "research" in map(after, range(65, 81))


def stretch(upkeep, grade):
    work = rounds(4, code=grade, content=grade)
    return [*work, did("cleanup" if upkeep else "unknown", 0.4)] * 8


def test_upkeep_has_a_floor_however_it_grades():
    def after(count, **settings):
        work = rounds(count, code=0.7, content=0.7, social=0.7)
        return advise([*rounds(5, cleanup=0.3), *work], **settings).picks[0]

    assert [after(count).category == "cleanup" for count in (9, 34)] == [False, True]
    reason = "Upkeep is due every 7 sessions, and cleanup was last tried 27 sessions ago"
    assert reason in after(9, upkeep_every=7).reasons


@pytest.mark.parametrize(("when_neglected", "is_due"), [(0.6, True), (0.8, False)])
def test_upkeep_is_due_sooner_where_its_neglect_has_lowered_other_lanes(when_neglected, is_due):
    past = (stretch(False, when_neglected) + stretch(True, 0.8)) * 2
    assert (first([*past, *rounds(6, code=0.8, content=0.8)]) == "cleanup") is is_due


@pytest.mark.parametrize("waiting", [[], [task("post", "content", priority=1)]])
def test_a_lane_that_high_priority_tasks_starve_is_named(waiting):
    def notes(count):
        sessions = [*rounds(6, content=0.5), *rounds(count, code=0.7)]
        return advise(sessions, [task("fire", priority=3), *waiting]).notes

    assert notes(49) == []
    assert "no session has worked in content for 50 sessions" in notes(50)[0]


def test_an_ordered_list_is_offered_in_its_order_and_a_parent_after_other_tasks():
    stories = [task("one", "infrastructure", rank=1), task("two", rank=2)]
    parent = task("epic", state="active", has_open_parts=True)
    assert order(advise(HEALTHY, [parent, *stories]))[:4] == ["one", "two", "epic", "code"]


def test_a_probe_never_jumps_the_order_of_a_written_list():
    tasks = [task("top", position=1), task("low", "research", position=9)]
    assert first([did("research", 0.56), *HEALTHY, *HEALTHY[:12]], tasks) == "top"


def test_a_task_of_unknown_lane_is_not_judged_by_the_lane_that_it_is_filed_under():
    result = advise(DRIFTING, [task("vague", "triage", category_assumed=True)])
    assert (result.avoid, order(result)[0], result.picks[0].terms) == (["triage"], "vague", {})


def test_an_empty_workspace_has_no_picks_and_no_wait():
    result = advise()
    assert (result.picks, result.wait) == ([], None)


@pytest.mark.parametrize(
    ("sessions", "now"), [(HEALTHY[:4], NOW), ([], NOW), (HEALTHY, NOW + timedelta(days=15))]
)
def test_few_or_old_grades_give_no_quality_reasons(sessions, now):
    picks = advise(sessions, [task("a")], lanes=["content"], now=now).picks
    assert picks
    assert not any({"quality", "weight"} & pick.terms.keys() for pick in picks)


def test_picks_depend_on_neither_the_clock_nor_the_advice_log():
    tied = rounds(8, code=0.7, content=0.7, social=0.7)
    log = [Advice(LAST_YEAR, NOW, "social")]
    assert advise(tied) == advise(tied)
    assert advise(tied, now=NOW + timedelta(hours=3), log=log).picks == advise(tied).picks


def test_a_long_backlog_is_cut_but_the_lanes_stay():
    picks = advise(HEALTHY, [task(f"t{n}") for n in range(200)]).picks
    assert [pick.tier for pick in picks] == [2] * 50 + [3] * 3


CATEGORIES = st.sampled_from(["code", "triage", "monitoring", "noop", "unknown"])
SESSIONS = st.builds(
    did,
    CATEGORIES,
    st.none() | st.floats(0, 1),
    kind=st.sampled_from(["output", "restraint", "dead", None]),
)
TASKS = st.builds(
    task,
    st.uuids().map(str),
    st.sampled_from(["code", "triage"]),
    state=st.sampled_from(["active", "todo"]),
    priority=st.integers(0, 4),
)


@given(st.lists(SESSIONS, min_size=15, max_size=70), st.lists(TASKS, max_size=3))
def test_the_first_pick_never_contradicts_a_warning_in_silence(sessions, tasks):
    result = advise(sessions, tasks)
    assert Recommendation.model_validate_json(result.model_dump_json()) == result
    assert not {"noop", "unknown"} & {pick.category for pick in result.picks}
    for pick in result.picks[:1]:
        if pick.category in result.avoid + result.diversity.overrepresented:
            assert pick.probe or pick.override
