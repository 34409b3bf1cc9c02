import json

import pytest
from click.testing import CliRunner

from tests.alerts.builders import check, fleet, graded, names, spoil
from trimtab.acceptance import read_acceptances
from trimtab.cli import main
from trimtab.state import write_document

SESSIONS, _ = spoil(fleet(100), lambda s, _: graded(s, 0.1), harness="codex")
HOLD = {"check": "regrade", "message": "Grades moved", "command": "trimtab regrade --accept"}


def publish(state, hold=None):
    checks = [
        {"name": name, "description": "…", "blocking": blocking, "passed": passed, "message": ""}
        for name, blocking, passed in (
            ("regrade", True, not hold),
            ("output_at_floor", False, False),
        )
    ]
    status = {
        "state": "held" if hold else "published",
        "as_of": "2026-03-02T09:00:00Z",
        "hold": hold,
        "checks": checks,
    }
    write_document(state.status, status)
    alerts = [alert.model_dump(mode="json") for alert in check(SESSIONS).alerts]
    write_document(state.recommendation, {"alerts": alerts})


def run(state, *arguments):
    return CliRunner().invoke(main, ["checks", "--state-dir", str(state.root), *arguments])


def test_an_alert_is_shown_with_its_sessions_and_its_remedy(state):
    publish(state)
    result = run(state)
    assert result.exit_code == 0
    for text in (
        "harness: codex",
        "disputed",
        "--set-aside output_at_floor",
        "trimtab checks --accept output_at_floor",
    ):
        assert text in result.output


def test_a_hold_exits_1_and_names_the_command_that_ends_it(state):
    publish(state, HOLD)
    assert "trimtab regrade --accept" in run(state).output
    result = run(state, "--json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["hold"] == HOLD


def test_accepting_ends_the_alert(state):
    publish(state)
    assert run(state, "--accept", "output_at_floor").exit_code == 0
    assert names(SESSIONS, read_acceptances(state)) == []


def test_setting_a_dispute_aside_withholds_its_grades(state):
    publish(state)
    assert run(state, "--set-aside", "output_at_floor").exit_code == 0
    findings = check(SESSIONS, read_acceptances(state))
    assert (findings.set_aside, findings.disputed) == (check(SESSIONS).disputed, frozenset())


def test_only_a_dispute_can_be_set_aside(state):
    publish(state)
    result = run(state, "--set-aside", "outage")
    assert (result.exit_code, read_acceptances(state)) == (2, [])


@pytest.mark.parametrize(
    ("name", "hint"), [("output_floor", "Did you mean output_at_floor"), ("regrade", "blocking")]
)
def test_only_a_current_alert_can_be_accepted(state, name, hint):
    publish(state)
    result = run(state, "--accept", name)
    assert (result.exit_code, read_acceptances(state)) == (2, [])
    assert hint in result.output


def test_before_any_run_it_says_what_to_do(state):
    result = run(state)
    assert result.exit_code == 1
    assert "trimtab run" in result.output
