import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import dagster as dg
import pytest

from tests.fleet import FIX, record
from trimtab.inputs.transcripts.scripted import Script
from trimtab.last_run import reason_to_run
from trimtab.orchestration import automation
from trimtab.orchestration.definitions import build_definitions
from trimtab.orchestration.instance import open_instance
from trimtab.request import Request
from trimtab.resources import history


@pytest.fixture
def request_(fleet):
    return Request(fleet.root, fleet.state, {})


@pytest.fixture
def tick(request_):
    sensor = build_definitions(request_).resolve_sensor_def("input_sensor")
    context = dg.build_sensor_context(instance=dg.DagsterInstance.ephemeral())
    return lambda: isinstance(sensor(context), dg.RunRequest)


def test_the_graph_runs_from_journals_to_the_report(request_):
    definitions = build_definitions(request_)
    dg.Definitions.validate_loadable(definitions)
    specs = {spec.key.path[-1]: spec for spec in definitions.resolve_all_asset_specs()}
    chain = (
        "raw_journals", "journal_sections", "sessions", "classifications", "grades",
        "category_means", "steering_weights", "recommendation", "report",
    )  # fmt: skip
    for upstream, downstream in pairwise(chain):
        assert dg.AssetKey(upstream) in {dep.asset_key for dep in specs[downstream].deps}
    assert all(spec.description and spec.code_version for spec in specs.values())
    assert specs["recommendation"].freshness_policy


def test_the_sensor_fires_on_any_change_and_only_then(fleet, tick):
    fleet.configure()
    fleet.cli("run")
    assert not tick()
    for path in ("journal/a.md", "transcripts/a.jsonl", "tasks/a.md", "trimtab-cases.toml"):
        fleet.write(path, "")
        assert tick(), path


def test_a_held_run_is_not_retried_until_something_changes(fleet, tick, monkeypatch):
    monkeypatch.setattr(automation, "FIRST_RETRY", timedelta(seconds=-1))
    fleet.configure("[grading]\nrestraint = 0.14")
    assert [tick(), tick()] == [True, True]  # A run that was lost is.
    fleet.cli("run", expect=1)
    assert not tick()
    fleet.configure()
    assert tick()


def test_one_asset_is_materialised_without_a_refresh_after_it(fleet, request_, tick):
    fleet.append(record(0))
    fleet.cli("run")
    job = build_definitions(request_).resolve_implicit_global_asset_job_def()
    assert job.execute_in_process(asset_selection=[dg.AssetKey("friction")]).success
    assert not tick()


def test_the_sensor_backs_off_after_a_failure_until_something_changes(fleet, tick):
    fleet.write("trimtab.toml", "nonsense = 1")
    assert [tick(), tick()] == [True, False]
    fleet.configure()
    assert tick()


def test_a_refresh_is_due_when_a_transcript_settles(fleet, request_):
    fleet.configure()
    now = datetime.now(UTC)
    fleet.transcript(Script("live", now - timedelta(minutes=1), "Fix it.", FIX, "Done."))
    fleet.cli("run")
    assert reason_to_run(request_, now + timedelta(minutes=8)) is None
    assert reason_to_run(request_, now + timedelta(minutes=11)) == "a refresh is due"


@pytest.mark.dagster_history
def test_a_run_leaves_the_ui_its_figures_columns_and_checks(fleet, request_):
    fleet.append(*map(record, range(6)))
    fleet.run()
    with open_instance(fleet.state) as instance:
        event = instance.get_latest_materialization_event(dg.AssetKey("recommendation"))
        [run] = instance.get_runs()
        checks = instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    assert event.asset_materialization.metadata["heartbeat"].value == 0.7
    assert len(checks) == len(fleet.status["checks"]) > 30
    grades = build_definitions(request_).resolve_assets_def("grades").get_asset_spec()
    columns = {c.name: c.description for c in grades.metadata["dagster/column_schema"].columns}
    assert columns["grade"].endswith("from 0 to 1.")


@pytest.mark.dagster_history
def test_run_history_on_disk_stays_bounded(fleet, monkeypatch):
    monkeypatch.setattr(history, "RUNS_KEPT", 2)
    monkeypatch.setattr(history, "PRUNED_AT_ONCE", 1)
    for n in range(4):
        fleet.append(record(n))
        fleet.run()
    with open_instance(fleet.state) as instance:
        kept = {run.run_id for run in instance.get_runs()}
    runs = fleet.state.dagster_home / "history/runs"
    assert len(kept) == 2
    assert {file.name for file in runs.iterdir()} == {f"{name}.db" for name in kept | {"index"}}
    with closing(sqlite3.connect(runs / "index.db")) as index:
        for table in ("event_logs", "asset_check_executions"):
            assert {row[0] for row in index.execute(f"SELECT run_id FROM {table}")} == kept


def test_a_preview_is_a_table_so_its_text_stays_text(fleet):
    fleet.append(record(0, session_name="![x](http://a/b) <img src=x>"))
    [made] = fleet.materialise().asset_materializations_for_node("grades")
    [row] = made.metadata["preview"].records
    assert row.data["title"] == "![x](http://a/b) <img src=x>"


def test_an_earlier_hold_does_not_stop_a_lost_run_from_being_retried(fleet, tick, monkeypatch):
    monkeypatch.setattr(automation, "FIRST_RETRY", timedelta(seconds=-1))
    fleet.configure("[grading]\nrestraint = 0.14")
    fleet.cli("run", expect=1)
    fleet.configure()
    assert [tick(), tick()] == [True, True]
