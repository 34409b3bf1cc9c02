from datetime import timedelta

from tests.selector.builders import HEALTHY, NOW, STEP, advise, did, history, idle, task
from trimtab.settings import Settings
from trimtab.steering.selector.friction import measure_friction


def friction(sessions):
    return measure_friction(history(sessions), Settings())


def test_rates_are_shares_of_the_last_twenty_sessions():
    old = [did("code", failed=True)] * 10
    recent = [did("noop", 0.1, kind="dead")] * 4 + [did("code", kind="restraint", blocked=True)] * 2
    result = friction(
        [*old, *recent, did("code", 0.2, kind="fruitless", failed=True), *HEALTHY[:13]]
    )
    assert (result.noop_rate, result.blocked_rate, result.failure_rate) == (0.2, 0.1, 0.05)
    assert result.warnings == [
        "20% of the last 20 sessions changed nothing but notes and status files"
    ]


def test_a_session_that_shipped_is_not_a_blocked_one():
    assert friction([did("code", blocked=True)] * 10).blocked_rate == 0


def test_idle_scans_are_neither_noops_nor_a_way_to_dilute_them():
    result = friction([did("noop", 0.1, kind="dead"), *HEALTHY[:9], *[idle()] * 40])
    assert (result.noop_rate, result.idle_rate, result.n) == (0.1, 1, 10)
    [warning] = friction([*[did("code", 0.1, kind="dead")] * 5, idle()]).warnings
    assert warning.startswith("100% of the last 5 sessions (not counting monitoring)")


def test_a_refused_launch_is_not_a_failure():
    refused = did("code", None, kind=None, ungraded_reason="refused", recorded_outcome="failed")
    assert friction([*HEALTHY, refused]).failure_rate == 0


def test_real_output_outranks_a_noop_label():
    assert friction([did("code", recorded_outcome="noop")]).noop_rate == 0
    assert friction([did("code", kind=None, recorded_outcome="noop")]).noop_rate == 1


def test_idle_sessions_and_no_ready_task_mean_that_nothing_is_worth_running():
    assert advise([*HEALTHY, idle(), idle()]).wait is None
    assert advise([*HEALTHY, *[idle("research")] * 3]).wait.until == NOW - STEP + timedelta(hours=1)
    assert advise([*HEALTHY, *[idle("research")] * 3], [task("fix")]).wait is None


def test_the_wait_doubles_up_to_a_limit():
    ends = [advise([idle("triage")] * count).wait.until for count in (4, 5, 2000)]
    assert [end - (NOW - STEP) for end in ends] == [timedelta(hours=h) for h in (2, 4, 8)]


def test_the_wait_ends_when_a_task_falls_due():
    due = NOW + timedelta(minutes=5)
    assert advise([idle()] * 5, [task("later", ready=False, wait_until=due)]).wait.until == due


def test_running_the_pipeline_again_does_not_prolong_the_wait():
    assert advise([idle()] * 3, now=NOW + timedelta(hours=1)).wait is None


def test_scans_on_a_timer_cannot_keep_the_other_lanes_waiting_for_ever():
    assert advise([*HEALTHY, *[idle()] * 100]).wait
    assert advise([*HEALTHY, *[idle()] * 150]).wait is None


def test_failures_are_not_idleness():
    assert advise([did("code", 0.15, kind="fruitless", failed=True)] * 5).wait is None
