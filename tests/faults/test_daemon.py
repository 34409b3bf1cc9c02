import json
import urllib.request
from contextlib import suppress

import pytest

from tests.fleet import IN_THE_BACKGROUND, free_port, kill_tree, record, running, wait_for
from trimtab.orchestration.instance import open_instance
from trimtab.pipeline.refresher import has_refresher
from trimtab.resources.history import PROCESS_TAG

pytestmark = pytest.mark.dagster_history


def sessions_published(fleet):
    return fleet.published["coverage"]["sessions"] if fleet.state.recommendation.exists() else None


def ui_answers(port):
    with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/server_info") as reply:
        return "dagster_version" in json.load(reply)
    return False


def test_the_daemon_refreshes_by_itself_coalesces_a_burst_and_recovers_from_a_kill(fleet, tmp_path):
    fleet.write("assets.py", "raise SystemExit('a workspace module was imported')")
    fleet.write(".env", "TRIMTAB_STATE_DIR=/nowhere")
    fleet.append(record(0))
    log = (tmp_path / "daemon.log").open("w")
    port = free_port()
    with log, running(fleet.spawn("up", "--port", port, stdout=log)) as daemon:
        wait_for(lambda: sessions_published(fleet) == 1)
        wait_for(lambda: ui_answers(port))
        fleet.append(record(1))
        wait_for(lambda: sessions_published(fleet) == 2)
        with open_instance(fleet.state) as instance:
            first, second = instance.get_runs()
            assert first.tags[PROCESS_TAG] == second.tags[PROCESS_TAG]  # The warm one.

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
                wait_for(lambda: not has_refresher(fleet.state))
