import glob
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack

import pytest

from tests.fleet import AS_OF, FIX, SCAN, TRIMTAB, free_port, kill_tree, running, script, wait_for
from trimtab.orchestration.instance import open_instance

pytestmark = pytest.mark.dagster_history

SHARDS = 6


def program(name):
    found = shutil.which(name) or max(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"), default=None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def start(stack, command, log, ready, **options):
    output = stack.enter_context(log.open("w"))
    process = subprocess.Popen(
        command, stdout=output, stderr=output, start_new_session=True, **options
    )
    stack.enter_context(running(process))
    wait_for(lambda: ready in log.read_text() or process.poll() is not None)
    assert process.poll() is None, log.read_text()
    return process


@pytest.fixture
def cluster(tmp_path):
    """PostgreSQL, Redis and two workers on loopback: their environment, and each worker's log."""
    initdb, postgres, redis = map(program, ("initdb", "postgres", "redis-server"))
    owner = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses root.
    with tempfile.TemporaryDirectory() as data, ExitStack() as stack:
        if owner:
            shutil.chown(data, "nobody")
        create = [initdb, "-D", data, "-U", "trimtab", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(create, check=True, capture_output=True, cwd=data, **owner)
        ports = str(free_port()), str(free_port())
        serve = [postgres, "-D", data, "-h", "127.0.0.1", "-p", ports[0], "-k", "", "-F"]
        start(stack, serve, tmp_path / "postgres.log", "ready to accept", cwd=data, **owner)
        serve = [redis, "--bind", "127.0.0.1", "--port", ports[1], "--save", ""]
        start(stack, serve, tmp_path / "redis.log", "Ready to accept", cwd=tmp_path)
        urls = {
            "TRIMTAB_POSTGRES_URL": f"postgresql+psycopg2://trimtab@127.0.0.1:{ports[0]}/postgres",
            "TRIMTAB_BROKER_URL": f"redis://127.0.0.1:{ports[1]}/0",
        }
        logs = [tmp_path / f"worker{n}.log" for n in range(2)]
        work = [*TRIMTAB, "worker", "--concurrency", "1"]
        yield urls, {log: start(stack, work, log, " ready.", env=os.environ | urls) for log in logs}


def test_workers_give_the_embedded_result_even_if_one_is_killed(
    fleet, tmp_path, cluster, monkeypatch
):
    urls, workers = cluster
    for n in range(SHARDS):
        fleet.transcript(script(f"t{n}", (FIX, SCAN)[n % 2] * 20, n))
    fleet.configure()
    embedded = fleet.rebuilt_result(tmp_path / "embedded")

    shared = f'[cluster]\nshared_dir = "{tmp_path}/shared"\n'
    shared += "from_megabytes = 0\nshard_megabytes = 0.001\n"
    fleet.configure(shared)
    process = fleet.spawn("run", "--as-of", AS_OF, env=os.environ | urls)
    output = process.communicate()[0]
    assert process.returncode == 0 and "Warning" not in output, output
    assert fleet.result() == embedded
    assert sum(log.read_text().count("] succeeded in") for log in workers) >= SHARDS
    assert not (fleet.state.dagster_home / "history/runs.db").exists()

    # The second step that a worker receives is a shard, whichever of them lists the shards.
    fleet.configure(shared + "patience_seconds = 15")
    received = {log: log.read_text().count("] received") for log in workers}
    process = fleet.spawn("run", "--as-of", AS_OF, "--force", env=os.environ | urls)
    busy = wait_for(
        lambda: [log for log in workers if log.read_text().count("] received") >= received[log] + 2]
    )
    kill_tree(workers[busy[0]])
    output = process.communicate()[0]
    assert process.returncode == 0 and "to be parsed here" in output, output
    assert fleet.result() == embedded

    monkeypatch.setenv("TRIMTAB_POSTGRES_URL", urls["TRIMTAB_POSTGRES_URL"])
    with open_instance(fleet.state) as instance:
        assert sum(run.is_success for run in instance.get_runs() if run.job_name == "refresh") == 2
