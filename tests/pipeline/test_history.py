import os
import socket
import subprocess

import dagster as dg

from trimtab.resources.history import PROCESS_TAG, live_runs


def test_a_run_is_live_only_while_its_process_is():
    instance = dg.DagsterInstance.ephemeral()
    with subprocess.Popen(["sleep", "600"]) as process:
        tags = {PROCESS_TAG: f"{socket.gethostname()}:{process.pid}"}
        instance.add_run(dg.DagsterRun("refresh", tags=tags))
        before = live_runs(instance)
        process.kill()
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # Dead, but not yet reaped.
        assert (before, live_runs(instance)) == (1, 0)
    instance.add_run(dg.DagsterRun("refresh", tags=tags))
    assert live_runs(instance) == 0


def test_a_re_execution_is_not_judged_by_the_process_of_its_parent():
    instance = dg.DagsterInstance.ephemeral()
    tags = {PROCESS_TAG: "another host:1"}
    instance.add_run(dg.DagsterRun("refresh", tags=tags, parent_run_id="a", root_run_id="a"))
    assert live_runs(instance) == 1
