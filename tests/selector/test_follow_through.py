from datetime import timedelta

import pytest

from tests.selector.builders import HEALTHY, NOW, STEP, advise, did, idle, task
from trimtab.state import StateDir
from trimtab.steering.selector.advice_log import Advice, log_advice, read_advice
from trimtab.storage.formats import NewerStateError

DAY = timedelta(days=1)


@pytest.fixture
def state(tmp_path):
    return StateDir.of(tmp_path)


def test_a_row_is_logged_only_when_the_advice_changes(state):
    log_advice(state, advise(HEALTHY))
    log_advice(state, advise(HEALTHY, now=NOW + STEP))
    log_advice(state, advise(HEALTHY, [task("post", "content")], now=NOW + 2 * STEP))
    log_advice(state, advise([idle()] * 5, now=NOW + 3 * STEP))
    rows = [(row.category, row.task) for row in read_advice(state)]
    assert rows == [("code", None), ("content", "post"), (None, None)]


def test_advice_that_had_expired_is_logged_anew(state):
    log_advice(state, advise(HEALTHY))
    log_advice(state, advise(HEALTHY, now=NOW + 2 * DAY))
    assert len(read_advice(state)) == 2


def test_only_the_end_of_a_long_log_is_read_and_torn_lines_are_passed_over(state):
    log_advice(state, advise(HEALTHY))
    state.advice_log.write_text(state.advice_log.read_text() * 20_000 + '[]\n{"schema_ver')
    log_advice(state, advise(HEALTHY, [task("post")]))
    rows = read_advice(state)
    assert 5000 < len(rows) < 10_000
    assert rows[-1].task == "post"


def test_a_newer_releases_log_is_refused(state):
    state.create()
    state.advice_log.write_text('{"schema_version": 2}\n')
    with pytest.raises(NewerStateError):
        read_advice(state)


def test_sessions_are_compared_with_the_advice_that_stood_when_they_started():
    sessions = [did("code", 0.1), did("code", 0.8), did("triage", 0.3), did("code", 0.6)]
    result = advise(sessions, log=[Advice(NOW - 3.5 * STEP, NOW + DAY, "code")]).follow_through
    assert (result.advised, result.followed) == (3, 2)
    assert result.follow_rate == pytest.approx(2 / 3, abs=1e-4)
    assert (result.mean_grade_followed, result.mean_grade_not_followed) == (0.7, 0.3)


def test_expired_advice_and_unclassified_sessions_are_not_counted():
    assert (
        advise(HEALTHY, log=[Advice(NOW - 3 * DAY, NOW - 2 * DAY, "code")]).follow_through.advised
        == 0
    )
    result = advise([did("unknown")], log=[Advice(NOW - DAY, NOW, "code")]).follow_through
    assert result.follow_rate is None


@pytest.mark.parametrize("claimant", ["s0", "an id that no session has"])
def test_a_session_that_follows_its_claim_has_followed(claimant):
    log = [Advice(NOW - DAY, NOW, "code"), Advice(NOW - STEP, NOW, "content", claim=claimant)]
    assert advise([did("content")], log=log).follow_through.followed == 1


def test_a_sessions_own_claim_outranks_those_of_its_neighbours():
    log = [
        Advice(NOW - STEP, NOW, "code", claim="s0"),
        Advice(NOW - STEP, NOW, "content", claim="x"),
    ]
    assert advise([did("content")], log=log).follow_through.followed == 0
