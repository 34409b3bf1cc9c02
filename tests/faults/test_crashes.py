import json
import os
import subprocess
import threading
import time
from contextlib import suppress
from itertools import cycle
from random import Random

import pytest

from tests.fleet import (
    AS_OF,
    FIX,
    IN_THE_BACKGROUND,
    Fleet,
    journal,
    kill_tree,
    record,
    running,
    script,
    wait_for,
)
from tests.judge.server import Answer, JudgeServer
from trimtab.state import read_log

pytestmark = pytest.mark.dagster_history


def fill(fleet, sessions):
    for n in sessions:
        fleet.append(record(n, grade=0.4 + n % 5 / 10))
        fleet.write(f"journal/2026-03-02-{n}.md", journal(work=f"Fixed bug {n}."))
        fleet.transcript(script(f"t{n}", FIX, n, prompt=f"Fix bug {n}."))


def test_a_run_killed_at_any_point_loses_nothing(fleet, tmp_path):
    rng = Random(8)
    fleet.configure()
    fill(fleet, range(10))
    fleet.cli("label", "journal/2026-03-02-0.md", "research")
    # During the very first start, and then at random points once a run has the warehouse.
    process = fleet.spawn("run", "--as-of", AS_OF)
    wait_for((fleet.state.dagster_home / "history/runs.db").exists)
    kill_tree(process)
    for round_ in range(1, 4):
        fleet.run()
        fill(fleet, range(10 * round_, 10 * round_ + 10))
        process = fleet.spawn("run", "--as-of", AS_OF)
        wait_for(lambda: not fleet.state.last_run.exists())
        time.sleep(rng.uniform(0, 1.5))
        kill_tree(process)
        assert fleet.published["coverage"]["sessions"] in (30 * round_, 30 * round_ + 30)
    fleet.run()
    assert fleet.sessions["journal/2026-03-02-0.md"]["category"] == "research"
    assert fleet.result() == fleet.rebuilt_result(tmp_path / "clean")


def test_a_kill_loses_no_verdict_that_was_paid_for(fleet):
    for n in range(4):
        fleet.transcript(script(f"t{n}", FIX, n, prompt=f"Fix bug {n}."))
    with JudgeServer() as server:
        answer = server.respond
        server.respond = lambda r: (
            answer(r) if len(server.requests) <= 2 else Answer(stall="silent")
        )
        fleet.configure(server.toml() + "concurrency = 1")
        process = fleet.spawn("run", "--as-of", AS_OF)
        wait_for(lambda: len(server.requests) == 3)
        wait_for(
            lambda: sum(row.get("score") is not None for row in read_log(fleet.state.verdicts)) == 2
        )
        kill_tree(process)
        server.respond = answer
        fleet.run()
        assert len(server.requests) == 5
    assert [row["judge_score"] for row in fleet.sessions.values()] == [0.8] * 4


def test_a_run_in_the_background_can_be_told_to_stop(fleet):
    fleet.transcript(script("t0", FIX))
    with JudgeServer() as server:
        answer, told = server.respond, threading.Event()
        server.respond = lambda request: told.wait(60) and answer(request)
        fleet.configure(server.toml())
        with running(fleet.spawn("run", "--as-of", AS_OF, prefix=IN_THE_BACKGROUND)) as process:
            wait_for(lambda: server.requests)
            process.terminate()
            told.set()
            output = process.communicate()[0]
    assert process.returncode == 1
    assert "was interrupted" in output and "Traceback" not in output, output
    assert not fleet.state.recommendation.exists()


def test_readers_and_a_writer_of_records_can_be_busy_during_runs(fleet, tmp_path):
    rows = [json.dumps(record(n)) + "\n" for n in range(120)]
    fleet.write(fleet.records, rows[0])
    fleet.run()
    done = threading.Event()

    def keep_writing():
        for count in cycle(range(1, len(rows))):
            fleet.write("partial", "".join(rows[:count])).replace(fleet.records)
            with fleet.records.open("a") as file:
                file.write(rows[count][:20])
            if done.wait(0.01):
                return

    writer = threading.Thread(target=keep_writing)
    writer.start()
    runs = [fleet.spawn("run", "--as-of", AS_OF) for _ in range(2)]
    try:
        while any(run.poll() is None for run in runs):
            assert fleet.sessions and fleet.published["coverage"]["sessions"]
            time.sleep(0.2)
    finally:
        done.set()
        writer.join()
    assert [run.returncode for run in runs] == [0, 0], [run.communicate()[0] for run in runs]
    fleet.run()
    assert fleet.result() == fleet.rebuilt_result(tmp_path / "clean")


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("full_from_the_start", [True, False])
def test_a_full_disk_fails_clearly_and_keeps_the_last_good_file(
    small_disk, tmp_path, full_from_the_start
):
    fleet = Fleet(small_disk / "agent")
    fleet.append(*map(record, range(10)))
    fleet.run()
    fleet.append(*map(record, range(10, 100)))

    def fill_the_disk():
        with suppress(OSError):
            fleet.write("filler", bytes(64 * 1024 * 1024))

    if full_from_the_start:
        fill_the_disk()
    process = fleet.spawn("run", "--as-of", AS_OF)
    if not full_from_the_start:
        wait_for(lambda: not fleet.state.last_run.exists())
        fill_the_disk()
    output = process.communicate()[0]
    assert process.returncode == 1, output
    assert "is full" in output or "No space" in output, output
    assert "Traceback" not in output, output
    assert fleet.published["coverage"]["sessions"] == 10

    (fleet.root / "filler").unlink()
    fleet.run()
    assert fleet.result() == fleet.rebuilt_result(tmp_path / "clean")


def test_files_that_cannot_be_read_are_named_and_the_rest_go_through(fleet):
    fleet.configure()
    fill(fleet, [0])
    fleet.write("journal/secret.md", journal()).chmod(0)
    for folder, suffix in (("journal", "md"), ("transcripts", "jsonl")):
        os.mkfifo(fleet.root / folder / f"pipe.{suffix}")
        (fleet.root / folder / f"self.{suffix}").symlink_to(f"self.{suffix}")
        (fleet.root / folder / "loop").symlink_to(".")
        (fleet.root / folder / "up").symlink_to("..")
    (fleet.root / "journal/latest.md").symlink_to("2026-03-02-0.md")
    as_a_user = (
        ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    )
    process = fleet.spawn("run", "--as-of", AS_OF, prefix=as_a_user)
    output = process.communicate()[0]
    assert process.returncode == 0, output
    for cause in (
        "secret.md: Permission denied",
        "pipe.md: not a regular file",
        "self.jsonl: Too many",
    ):
        assert cause in output
    assert fleet.published["coverage"]["skipped"] == {"unreadable": 5}
    assert fleet.published["coverage"]["sessions"] == 3


@pytest.mark.parametrize("damaged_from", [0, 300 * 1024])
def test_a_damaged_warehouse_is_set_aside_and_nothing_is_lost(fleet, damaged_from):
    fleet.configure()
    fill(fleet, range(2))
    fleet.run()
    (fleet.root / "transcripts/t0.jsonl").unlink()
    whole = fleet.state.warehouse.read_bytes()
    broken = whole[:damaged_from] + Random(0).randbytes(len(whole) - damaged_from)
    fleet.state.warehouse.write_bytes(broken)

    process = fleet.spawn("run", "--as-of", AS_OF)
    output = process.communicate()[0]
    assert process.returncode == 0, output
    assert "Nothing was lost" in output
    assert len(fleet.sessions) == 6
    assert len(list(fleet.state.root.glob("damaged-*.duckdb"))) == 1
