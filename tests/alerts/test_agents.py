"""An agent is a slice, as a harness or a model is."""

import random
from dataclasses import replace

import pytest

from tests.alerts.builders import accepting, failed, fleet, graded, names, only_alert, spoil


def staffed(size, agents, seed=0, unequal=0.0):
    rng = random.Random(seed)
    skills = {f"job-{number}": rng.gauss(0, unequal) for number in range(agents)}
    sessions = fleet(size, seed=seed)
    chosen = rng.choices(list(skills), k=size)
    return [
        graded(s, min(max(s.grade + skills[agent], 0), 1), agent=agent)
        for s, agent in zip(sessions, chosen, strict=True)
    ]


def worse(by):
    return lambda s, _: graded(s, s.grade - by)


@pytest.mark.parametrize(("agents", "fall"), [(4, 0.12), (20, 0.3)])
def test_a_fall_in_one_agent_names_it(agents, fall):
    sessions, fallen = spoil(staffed(800, agents), worse(fall), start=550, agent="job-2")
    alert = only_alert(sessions)
    assert alert.subject == {"agent": "job-2"} and "(agent: job-2)" in alert.message
    assert len(fallen & set(alert.session_ids)) > 0.8 * len(fallen)


def test_accepting_one_agents_fall_does_not_cover_anothers(state):
    sessions, _ = spoil(staffed(900, 4), worse(0.12), start=450, agent="job-2")
    accepted = accepting(sessions[:700], state)
    assert names(sessions, accepted) == []
    sessions, _ = spoil(sessions, worse(0.12), start=650, agent="job-1")
    assert only_alert(sessions, accepted).subject == {"agent": "job-1"}


@pytest.mark.parametrize("size", [150, 400])
def test_many_unequal_agents_with_few_sessions_each_raise_no_alert(size):
    for seed in range(5):
        assert names(staffed(size, 45, seed, unequal=0.08)) == []


def test_a_fall_in_all_of_many_agents_is_one_alert_that_blames_none():
    assert only_alert(spoil(staffed(400, 45), worse(0.1), start=300)[0]).subject == {}


def test_more_work_for_an_agent_that_was_always_weaker_is_a_change_of_mix():
    plain = [replace(s, harness=None, model=None) for s in staffed(600, 4)]
    busier, _ = spoil(plain, lambda s, _: replace(s, agent="job-0"), start=500, share=0.7)
    alert = only_alert(spoil(busier, worse(0.2), agent="job-0")[0])
    assert (alert.kind, alert.subject) == ("mix", {"agent": "job-0"})


def test_an_agent_that_always_fails_is_named_though_no_backend_is_known():
    plain = [replace(s, harness=None, model=None) for s in staffed(200, 10)]
    alert = only_alert(spoil(plain, lambda s, _: failed(s, 0.1), agent="job-3")[0])
    assert (alert.check, alert.subject) == ("failing_model", {"agent": "job-3"})
