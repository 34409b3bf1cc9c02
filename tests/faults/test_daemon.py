import json
import urllib.request
from contextlib import suppress

import pytest

from tests.fleet import IN_THE_BACKGROUND, free_port, kill_tree, record, running, wait_for
from trimtab.orchestration.instance import open_instance

pytestmark = pytest.mark.dagster_history

REPOSITORY = {
    "repositoryName": "__repository__",
    "repositoryLocationName": "trimtab.orchestration.definitions",
}
TICKS = """query($it: SensorSelector!) { sensorOrError(sensorSelector: $it) {
    ... on Sensor { sensorState { ticks { runIds } } } } }"""
RUNS_OF_THE_JOB = """query($label: String!) { runsOrError(filter: {
    pipelineName: "refresh", tags: [{key: ".dagster/repository", value: $label}]
}) { ... on Runs { results { id status parentRunId } } } }"""
RE_EXECUTE = """mutation($id: String!) {
    launchRunReexecution(reexecutionParams: {parentRunId: $id, strategy: ALL_STEPS}) {
        ... on LaunchRunSuccess { run { id } } } }"""
CHECKS = """{ assetNodes { assetChecksOrError { ... on AssetChecks {
    checks { name executionForLatestMaterialization { status } } } } } }"""


class Ui:
    """Asks what the pages of Dagster's UI ask."""

    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def answers(self):
        with suppress(OSError), urllib.request.urlopen(f"{self.url}/server_info") as reply:
            return "dagster_version" in json.load(reply)
        return False

    def ask(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        request = urllib.request.Request(
            f"{self.url}/graphql", body, {"Content-Type": "application/json"}
        )
        with urllib.request.urlopen(request) as reply:
            [answer] = json.load(reply)["data"].values()
        return answer

    def runs(self):
        label = "{repositoryName}@{repositoryLocationName}".format(**REPOSITORY)
        return {run["id"]: run for run in self.ask(RUNS_OF_THE_JOB, label=label)["results"]}

    def runs_of_ticks(self):
        state = self.ask(TICKS, it=REPOSITORY | {"sensorName": "input_sensor"})["sensorState"]
        return [run for tick in state["ticks"] for run in tick["runIds"]]

    def failed_checks(self):
        checks = (c for node in self.ask(CHECKS) for c in node["assetChecksOrError"]["checks"])
        last = {c["name"]: c["executionForLatestMaterialization"] or {} for c in checks}
        return [name for name, run in last.items() if "FAILED" in run.get("status", "")]


def sessions_published(fleet):
    return fleet.published["coverage"]["sessions"] if fleet.state.recommendation.exists() else None


def test_a_new_record_gives_a_tick_with_a_run_that_is_listed_and_can_be_repeated(fleet, tmp_path):
    fleet.append(record(0))
    fleet.cli("run")
    ui, log = Ui(port := free_port()), tmp_path / "daemon.log"
    with log.open("w") as output, running(fleet.spawn("up", "--port", port, stdout=output)):
        wait_for(ui.answers)
        [by_command] = ui.runs()
        fleet.append(record(1))
        by_sensor = wait_for(ui.runs_of_ticks)[0]
        wait_for(lambda: ui.runs()[by_sensor]["status"] == "SUCCESS")
        assert sessions_published(fleet) == 2

        for parent in (by_sensor, by_command):
            child = ui.ask(RE_EXECUTE, id=parent)["run"]["id"]
            wait_for(lambda child=child: ui.runs()[child]["status"] == "SUCCESS")
            assert ui.runs()[child]["parentRunId"] == parent

        fleet.configure("[grading]\nuse_recorded_grades = false\n")
        wait_for(lambda: "FAILURE" in (run["status"] for run in ui.runs().values()))
        assert ui.failed_checks() == ["regrade_shift"]
    assert "DEBUG" not in log.read_text()


def test_the_daemon_refreshes_by_itself_coalesces_a_burst_and_recovers_from_a_kill(fleet, tmp_path):
    fleet.write("assets.py", "raise SystemExit('a workspace module was imported')")
    fleet.write(".env", "TRIMTAB_STATE_DIR=/nowhere")
    fleet.append(record(0))
    log = (tmp_path / "daemon.log").open("w")
    port = free_port()
    with log, running(fleet.spawn("up", "--port", port, stdout=log)) as daemon:
        wait_for(lambda: sessions_published(fleet) == 1)
        wait_for(Ui(port).answers)
        fleet.append(record(1))
        wait_for(lambda: sessions_published(fleet) == 2)

        for n in range(2, 202):
            fleet.append(record(n))
        rivals = [fleet.spawn("run") for _ in range(2)]
        assert [rival.communicate()[0].count("202") > 0 for rival in rivals] == [True, True]
        assert [rival.returncode for rival in rivals] == [0, 0]
        with open_instance(fleet.state) as instance:
            wait_for(lambda: all(run.is_finished for run in instance.get_runs()))
            assert len(instance.get_runs()) <= 7

            # A run removes this file when it takes the warehouse.
            fleet.append(record(202))
            wait_for(lambda: not fleet.state.last_run.exists())
            kill_tree(daemon)
            assert sessions_published(fleet) in (202, 203)

            fleet.append(record(203))
            again = fleet.spawn("up", "--port", free_port(), stdout=log, prefix=IN_THE_BACKGROUND)
            with running(again):
                wait_for(lambda: sessions_published(fleet) == 204)
                wait_for(lambda: all(run.is_finished for run in instance.get_runs()))
                again.terminate()
                assert again.wait(60) == 0
