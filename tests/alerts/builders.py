"""Fleets of sparse records, graded by someone else's grader."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from trimtab.acceptance import accept, read_acceptances
from trimtab.alerts.watch import watch
from trimtab.core.session import Session
from trimtab.settings import Settings
from trimtab.steering.heartbeat import measure_heartbeat, withhold
from trimtab.steering.lanes import measure_lanes
from trimtab.steering.weights import steer

START = datetime(2026, 3, 2, 9, 7, tzinfo=UTC)
NOW = START + timedelta(days=400)
SETTINGS = Settings()
BACKENDS = (("claude-code", "opus"), ("codex", "gpt"), ("gptme", "sonnet"))
LANES = ("code", "infrastructure", "content", "cleanup")


def noisy(rng, mean, spread=0.1):
    return round(min(max(rng.gauss(mean, spread), 0), 1), 3)


def fleet(size, *, seed=0, mean=0.68, spread=0.1, lanes=LANES, judged=False):
    rng = random.Random(seed)
    sessions = []
    for number in range(size):
        harness, model = rng.choice(BACKENDS)
        session = Session(
            f"s{number}", START + timedelta(minutes=15 * number), harness=harness, model=model,
            category=rng.choice(lanes), has_record=True, duration_seconds=rng.uniform(200, 2000),
            grade_source="recorded", kind="output", recorded_outcome="productive",
            deliverables=rng.randint(1, 5),
        )  # fmt: skip
        session = graded(session, noisy(rng, mean, spread))
        if judged:
            session = replace(session, judge="first", judge_score=noisy(rng, session.grade, 0.08))
        sessions.append(session)
    return sessions


def graded(session, grade, **changes):
    return replace(session, grade=grade, recorded_grade=grade, **changes)


def noop(session, grade, **changes):
    kind = "restraint" if session.category in SETTINGS.grading.restraint_categories else "fruitless"
    return graded(session, grade, kind=kind, deliverables=0, recorded_outcome="noop", **changes)


def failed(session, grade, **changes):
    return replace(
        noop(session, grade, **changes), kind="fruitless", failed=True, recorded_outcome="failed"
    )


def ungraded(session, reason, **changes):
    return graded(session, None, grade_source=None, ungraded_reason=reason, **changes)


def spoil(sessions, change, *, start=0, stop=None, share=1.0, **where):
    """Apply `change(session, rng)` to matching sessions. Returns the fleet and their ids."""
    rng = random.Random(99)
    result, ids = list(sessions), set()
    for index in range(len(sessions))[start:stop]:
        session = sessions[index]
        if all(getattr(session, k) == v for k, v in where.items()) and rng.random() < share:
            result[index] = change(session, rng)
            ids.add(session.id)
    return result, ids


def check(sessions, accepted=()):
    return watch(sessions, SETTINGS, NOW, accepted)


def names(sessions, accepted=()):
    return [alert.check for alert in check(sessions, accepted).alerts]


def only_alert(sessions, accepted=()):
    alerts = check(sessions, accepted).alerts
    assert len(alerts) == 1, [alert.message for alert in alerts]
    return alerts[0]


def accepting(sessions, state, sets_aside=False):
    accept(state, check(sessions, read_acceptances(state)).alerts, NOW, sets_aside)
    return read_acceptances(state)


def steering(sessions, once_set_aside=False):
    sound = withhold(sessions, doubted(sessions) if once_set_aside else check(sessions).set_aside)
    heartbeat = measure_heartbeat(sound, SETTINGS.steering, sessions[-1].time)
    return steer(heartbeat, measure_lanes(sound, SETTINGS.steering), SETTINGS.steering)


def doubted(sessions):
    findings = check(sessions)
    return findings.set_aside | findings.disputed


def assert_caught(sessions, faulty, name, kind="measurement", disputed=False, **subject):
    """One alert names the slice, and what it doubts is the fault and little else."""
    alert = only_alert(sessions)
    assert (alert.check, alert.kind) == (name, kind)
    assert (alert.disputed, alert.set_aside) == (disputed, not disputed)
    assert subject.items() <= alert.subject.items()
    aside = doubted(sessions)
    assert len(aside & faulty) >= 0.9 * len(faulty)
    assert len(aside - faulty) <= 0.1 * len(faulty)
    return alert


def sparse(sessions):
    """As from records that hold a grade, but no outcome and no deliverables."""
    return [replace(s, kind=None, deliverables=None, recorded_outcome=None) for s in sessions]
