"""A few of the benchmark's cases, so that neither error creeps back."""

import random

import pytest

from benchmarks.alert_cases import BROKEN, FALLS
from benchmarks.alert_rates import false_alerts, look
from benchmarks.alert_world import SETTINGS, simulate
from trimtab.alerts.registry import CHECKS
from trimtab.alerts.watch import watch


@pytest.mark.parametrize(
    ("name", "style"),
    [
        ("fleet: sudden, same output", "judge"),
        ("lane: collapses, same output", "ladder"),
        ("harness: stops producing", "composite"),
        ("model: mostly fails", "ladder"),
    ],
)
def test_a_real_fall_raises_one_alert_and_keeps_its_grades(name, style):
    findings = look(simulate(1, style, 420, FALLS[name], onset=300)[0])
    assert (len(findings.alerts), findings.set_aside) == (1, frozenset())


@pytest.mark.parametrize(
    ("name", "check"),
    [("output split finer", "split_output"), ("grades upside down", "inverted_grades")],
)
def test_a_broken_grader_is_named_whatever_the_order_of_the_checks(name, check):
    sessions, _ = simulate(1, "ladder", 450, BROKEN[name], onset=300)
    findings = look(sessions)
    assert [alert.check for alert in findings.alerts] == [check]
    for seed in range(3):
        shuffled = random.Random(seed).sample(CHECKS, len(CHECKS))
        assert watch(sessions, SETTINGS, sessions[-1].time, checks=shuffled) == findings


def test_a_healthy_fleet_whose_days_are_alike_is_left_in_peace():
    assert not false_alerts(simulate(1, "composite", 800, daily_spread=0)[0], step=100)
