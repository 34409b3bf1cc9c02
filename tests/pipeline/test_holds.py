import html
import re
import shlex
from dataclasses import replace

import dagster as dg
import duckdb
import pytest
from click.testing import CliRunner

from tests.fleet import AS_OF, FIX, SCAN, journal, record, script
from trimtab.__main__ import load_launcher
from trimtab.alerts.blocking import regrade
from trimtab.cli import main
from trimtab.grading import own_grade, session_inputs
from trimtab.tables import TABLES

BROKEN = "[grading]\nrestraint = 0.14"
SHIFTED = "[grading]\nrestraint = 0.39"


@pytest.fixture
def good(fleet):
    """The recommendation that a sound grader published for a small fleet."""
    fleet.configure()
    for n in range(8):
        fleet.transcript(script(f"s{n:03}", (FIX, SCAN)[n % 2], n))
        fleet.append(record(n, ("code", "monitoring")[n % 2], None))
    fleet.run()
    return fleet.state.recommendation.read_bytes()


def test_a_broken_grader_holds_and_the_last_good_file_survives(fleet, good):
    fleet.configure(BROKEN)
    assert "a monitoring session that found nothing wrong” (0.14) must grade above" in fleet.run(
        expect=1
    )
    assert fleet.state.recommendation.read_bytes() == good
    assert (fleet.status["state"], fleet.status["hold"]["check"]) == ("held", "reference_cases")
    assert "must grade above" in fleet.state.report.read_text()
    assert "Hold: a check failed" in fleet.cli("next", "--as-of", AS_OF).output

    fleet.cli("regrade", "--accept", expect=1)
    assert fleet.state.recommendation.read_bytes() == good
    fleet.configure()
    fleet.run()
    assert fleet.status["hold"] is None


def test_materialising_only_the_recommendation_does_not_get_past_the_checks(fleet, good):
    fleet.configure(BROKEN)
    assert not fleet.materialise("recommendation").success
    assert fleet.status["hold"]["check"] == "reference_cases"

    # Nor do grades from the broken grader, once the settings are mended.
    assert fleet.materialise(
        "classifications", "grades", "alerts", "category_means", "steering_weights"
    ).success
    fleet.configure()
    assert fleet.materialise("classifications", "grades").success
    assert not fleet.materialise("recommendation").success
    assert fleet.status["hold"]["check"] == "provenance"
    assert fleet.state.recommendation.read_bytes() == good


def test_no_setting_leaves_a_stale_asset_to_be_published(fleet, good):
    fleet.configure("[selector.friction]\nwindow = 2")
    instance, key = dg.DagsterInstance.ephemeral(), dg.AssetKey("steering_weights")
    assert not fleet.materialise("recommendation", instance=instance).success
    assert fleet.state.recommendation.read_bytes() == good
    shown = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(key, "provenance"))
    assert "friction" in shown.evaluation.metadata["offenders"].value


def test_the_failed_check_names_the_setting_and_how_to_undo_or_accept_it(fleet, good):
    fleet.configure(SHIFTED)
    [failed] = [c for c in fleet.materialise().get_asset_check_evaluations() if not c.passed]
    assert "`grading.restraint` changed from 0.35 to 0.39" in failed.metadata["message"].value
    assert re.match("undo .*trimtab regrade --accept", failed.metadata["command"].value)


def test_any_asset_can_be_rerun_alone(fleet, good):
    for name in TABLES:
        assert fleet.materialise(name).success, name
    assert fleet.state.recommendation.read_bytes() == good


def test_a_shift_in_one_slice_holds_until_it_is_seen_and_accepted(fleet, good):
    fleet.configure(SHIFTED)
    assert "trimtab regrade --accept" in fleet.run(expect=1)
    shown = {(s["by"], s["name"]): s for s in fleet.json("regrade")["slices"]}
    monitoring = shown["category", "monitoring"]
    assert (monitoring["before"], monitoring["after"], monitoring["beyond_tolerance"]) == (
        0.35,
        0.39,
        True,
    )
    assert not shown["fleet", "all"]["beyond_tolerance"]
    assert {("harness", "claude-code"), ("duration", "<60s")} <= shown.keys()
    assert fleet.state.recommendation.read_bytes() == good

    assert "needs accepting" in fleet.cli("regrade", "--accept").output
    assert fleet.published["heartbeat"]["mean"] == pytest.approx(0.495)
    fleet.configure()
    fleet.run(expect=1)  # Going back is a change too.


def test_a_run_that_sees_no_history_does_not_let_a_changed_grader_through(fleet, good):
    before_any_session = ("run", "--as-of", "2026-01-01")
    fleet.configure(SHIFTED)
    fleet.cli(*before_any_session)
    fleet.run(expect=1)
    fleet.cli(*before_any_session, expect=1)
    fleet.cli("regrade", "--accept")
    fleet.run()
    assert fleet.sessions["s001"]["grade"] == 0.39


def change_the_code(monkeypatch):
    real = own_grade.grade_evidence

    def generous(*arguments):
        base = real(*arguments)
        return replace(base, value=base.value + 0.05) if base.kind == "output" else base

    monkeypatch.setattr(own_grade, "grade_evidence", generous)
    monkeypatch.setattr(regrade, "code_version", lambda *folders: "changed")


def test_a_local_change_to_the_code_holds_but_a_release_only_alerts(fleet, good, monkeypatch):
    change_the_code(monkeypatch)
    assert "category code by 0.05" in fleet.run("--force", expect=1)
    monkeypatch.setattr(regrade, "__version__", "99.0")
    fleet.run()
    assert [alert["check"] for alert in fleet.published["alerts"]] == ["grader_upgraded"]


def test_labels_never_hold_even_beside_a_small_change(fleet, good):
    for n in (1, 3, 5, 7):
        fleet.cli("label", f"s{n:03}", "code")
    fleet.configure("[grading]\nceiling = 0.9")
    fleet.run()
    assert fleet.sessions["s001"]["grade"] == 0.25


def test_the_operators_own_cases_are_checked(fleet):
    fleet.write("cases/fix.md", journal())
    case = '[[case]]\nname = "a real fix"\njournal = "cases/fix.md"\n'
    fleet.write("trimtab-cases.toml", case + 'category = "code"\nmin_grade = 0.5')
    fleet.run()
    fleet.write("trimtab-cases.toml", case + "min_grade = 0.9")
    assert "“a real fix” gets 0.60, not 0.90 to 1.00" in fleet.run(expect=1)
    fleet.write("trimtab-cases.toml", case)
    assert "case 1: give a `category`" in fleet.run(expect=2)


def test_a_classifier_that_reads_boilerplate_is_held(fleet, monkeypatch):
    from trimtab.grading import standalone

    real = standalone.parse_journal
    monkeypatch.setattr(
        standalone,
        "parse_journal",
        lambda text, *rest: real(text.replace("Assessment", "Outcome"), *rest),
    )
    monkeypatch.setattr(session_inputs.SessionInputs, "document", _outcome_only)
    assert "Status boilerplate turns" in fleet.run(expect=1)


def _outcome_only(session, document=session_inputs.SessionInputs.document):
    return session_inputs.Document(outcome=document(session).outcome)


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        ("UPDATE grades SET grade = 1.5 WHERE id = 's000'", "grades_in_range"),
        ("DELETE FROM session_records WHERE session_id = 's000'", "rows_reconcile"),
    ],
)
def test_a_wrong_or_lost_row_holds_until_the_named_command_is_run(fleet, good, damage, check):
    with duckdb.connect(fleet.state.warehouse) as warehouse:
        warehouse.execute(damage)
    fleet.state.last_run.unlink()
    fleet.run(expect=1)
    assert (fleet.status["hold"]["check"], fleet.status["hold"]["command"]) == (
        check,
        f"trimtab run --force -w {fleet.root} --as-of 2026-03-08T00:00:00+00:00",
    )
    fleet.run("--force")
    assert fleet.state.recommendation.read_bytes() == good


def test_a_hold_names_the_setting_and_its_commands_work_from_anywhere(fleet, tmp_path):
    fleet.transcript(script("scan", SCAN), "my logs")
    fleet.append(record(0, "monitoring", None, session_id="scan"))
    state = tmp_path / "other state"
    options = ("--transcripts", fleet.root / "my logs", "--state-dir", state)
    fleet.run(*options)

    def paste_from_hold(settings):
        fleet.write("trimtab.toml", settings)
        shown = fleet.run(*options, expect=1)
        return shown, shlex.split(re.findall(r"`trimtab ([^`]+)`", shown)[-1])

    shown, command = paste_from_hold(BROKEN)
    assert "`grading.restraint` changed from 0.35 to 0.14" in shown
    assert html.escape(shlex.join(command)).replace("&#x27;", "&#39;") in (
        (state / "report.html").read_text()
    )
    fleet.write("trimtab.toml", "")
    assert CliRunner().invoke(main, command, obj=load_launcher).exit_code == 0
    assert fleet.json("explain", "scan", "--state-dir", state)["tool_calls"] == 2

    _, command = paste_from_hold(SHIFTED)
    assert CliRunner().invoke(main, command, obj=load_launcher).exit_code == 0
    assert fleet.json("explain", "scan", "--state-dir", state)["grade"] == 0.39


def test_a_run_that_fails_on_its_settings_shows_in_the_report(fleet, good):
    fleet.configure("[steering]\nwindwo = 3")
    fleet.run(expect=2)
    assert "steering.windwo" in fleet.state.report.read_text()
    fleet.cli("report", "--no-open")
    assert "The last run failed" in fleet.state.report.read_text()
    assert fleet.state.recommendation.read_bytes() == good
    fleet.configure()
    fleet.run()
    assert "windwo" not in fleet.state.report.read_text()


def test_a_hold_says_what_a_list_gained_and_lost_and_where_it_is_set(fleet, good):
    fleet.configure(f"{SHIFTED}\nwork_paths = ['essays/']")
    message = fleet.run(expect=1)
    assert "trimtab.toml" in message and "`grading.work_paths` gained" in message
    assert "essays/" in message and "[" not in message.partition("gained")[2].partition("\n")[0]
