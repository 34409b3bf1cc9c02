from datetime import timedelta

import pytest

from tests.fleet import START
from trimtab.core.session import Session
from trimtab.settings import Settings
from trimtab.steering.diversity import measure_diversity
from trimtab.steering.heartbeat import measure_heartbeat, too_few_are_trusted
from trimtab.steering.lanes import lanes_in_use, measure_lanes
from trimtab.steering.weights import steer

SETTINGS = Settings().steering


def run_of(count, grade, category="code", **fields):
    return [Session("s", START, grade=grade, category=category, **fields)] * count


def heartbeat(sessions, now=START):
    return measure_heartbeat(sessions, SETTINGS, now)


def steering(sessions):
    return steer(heartbeat(sessions), measure_lanes(sessions, SETTINGS), SETTINGS)


@pytest.mark.parametrize(
    ("sessions", "status"),
    [
        (run_of(4, 0.2) + run_of(9, None), "insufficient_data"),
        (run_of(5, 0.549), "drift"),
        (run_of(20, 0.55), "healthy"),
        (run_of(20, 0.7) + run_of(40, 0.56), "healthy"),
        (run_of(20, 0.4) + run_of(40, 0.56), "drift"),
        (run_of(20, 0.4) + run_of(20, 0.57), "healthy"),
    ],
)
def test_drift_starts_below_the_threshold_and_ends_above_it(sessions, status):
    assert heartbeat(sessions).status == status


def test_the_heartbeat_describes_the_last_twenty():
    beat = heartbeat(run_of(30, 0.1) + run_of(13, 0.4) + run_of(7, 0.7))
    assert (beat.n, beat.mean, beat.w7, beat.low, beat.high) == (20, 0.505, 0.7, 13, 7)
    assert heartbeat(run_of(5, 0.7), START + timedelta(days=15)).stale


def test_restraint_counts_in_the_mean_but_neither_starts_drift_nor_drags_its_lane():
    scans = run_of(15, 0.35, "monitoring", kind="restraint")
    result = steering(run_of(5, 0.7) + scans)
    assert (result.heartbeat.status, result.heartbeat.mean) == ("healthy", 0.4375)
    monitoring = result.lanes["monitoring"]
    assert (monitoring.n, monitoring.idle_rate, monitoring.state) == (0, 1.0, "insufficient_data")
    assert steering(run_of(5, 0.3) + scans).heartbeat.status == "drift"


def test_a_large_subcritical_lane_outranks_a_small_bad_one_but_is_not_penalised():
    result = steering(run_of(3, 0.40, "cleanup") + run_of(36, 0.516, "content"))
    assert [
        (name, lane.total_drag, lane.state, lane.weight) for name, lane in result.lanes.items()
    ] == [
        ("content", 1.224, "subcritical", 1.0),
        ("cleanup", 0.45, "drag", 0.4),
    ]


def test_only_drift_steers_and_never_by_noop_or_a_lane_too_small_to_judge():
    poor = run_of(3, 0.5, "triage") + run_of(2, 0.1, "social") + run_of(5, 0.1, "noop")
    assert steering(run_of(5, 0.7) + poor).avoid == ["triage"]
    healthy = steering(run_of(20, 0.8) + poor + run_of(20, 0.8))
    assert (healthy.avoid, healthy.prefer) == ([], [])
    assert {lane.weight for lane in healthy.lanes.values()} == {1.0}


def test_diversity_counts_secondary_categories_and_misses_only_lanes_in_use():
    sessions = [
        *run_of(1, 0.5, "content"),
        *run_of(2, 0.5, "noop"),
        *run_of(2, 0.5, "triage"),
        *run_of(1, 0.5, "code", secondary="triage"),
    ]
    lanes = lanes_in_use(sessions, Settings(categories={"lanes": ["Infra"]}))
    diversity = measure_diversity(sessions, lanes, SETTINGS)
    assert diversity.overrepresented == ["triage"]
    assert diversity.missing == ["content", "infrastructure"]
    assert (diversity.streak.category, diversity.streak.length) == ("triage", 3)


def test_a_category_that_was_declared_once_and_long_ago_is_no_lane():
    sessions = run_of(1, 0.7, "one-off") + run_of(9, 0.7, "triage") + run_of(300, 0.7)
    assert lanes_in_use(sessions, Settings()) == ["code", "triage"]


def test_a_heartbeat_needs_enough_recent_sessions_that_no_alert_suspects():
    sound = run_of(50, 0.7)
    suspect = [Session("suspect", START, grade=0.1)]
    scans = [Session("suspect", START, grade=0.1, kind="restraint")]
    assert too_few_are_trusted(sound + suspect * 36, sound, SETTINGS)
    assert too_few_are_trusted(sound + [Session("suspect", START)] * 36, sound, SETTINGS)
    assert not too_few_are_trusted(sound + suspect * 35, sound, SETTINGS)
    assert not too_few_are_trusted(sound + scans * 200, sound, SETTINGS)
