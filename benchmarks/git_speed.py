"""CPU time, git's included, of reading commits and of appending to a running log.

python benchmarks/git_speed.py commits [COUNT ...]   # generated histories
python benchmarks/git_speed.py repository PATH       # a real one, which is only read
python benchmarks/git_speed.py append                # one more entry in a 1 MB journal
python benchmarks/git_speed.py against TRIMTAB [PATH ...]   # a whole first run, beside another's
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from random import Random

import duckdb
import numpy as np

from trimtab.cli.sample.work import HEALTHY
from trimtab.core.worker_pool import WorkerPool
from trimtab.inputs.joining.sessions import join_sessions
from trimtab.inputs.loading.commits import load_commits
from trimtab.inputs.loading.entry_commits import trace_entries
from trimtab.inputs.loading.journals import list_journals, load_journals
from trimtab.inputs.workspace import Workspace
from trimtab.request import Request
from trimtab.runs.lifecycle import begin_run
from trimtab.state import StateDir
from trimtab.storage.schema import Build

ROUNDS = 5
START = datetime(2020, 1, 1, tzinfo=UTC)
AGENT = "claude[bot] <41898282+claude[bot]@users.noreply.github.com>"
ASSETS = {
    "raw_journals": list_journals,
    "journal_sections": partial(load_journals, workers=WorkerPool(1)),
    "commits": load_commits,
    "entry_commits": trace_entries,
    "sessions": partial(join_sessions, workers=WorkerPool(1)),
}


def cpu():
    return sum(os.times()[:4])


def timed_assets(root, state, last="sessions", **inputs):
    """The CPU seconds of each asset up to `last`."""
    StateDir(state).create()
    workspace, seconds = Workspace.load(Request(root, StateDir(state), inputs)), {}
    with duckdb.connect(workspace.state.warehouse) as connection:
        warehouse = begin_run(connection, workspace, was_damaged=False)
        for name, work in ASSETS.items():
            began, warehouse.build = cpu(), Build(name, workspace.now)
            work(warehouse, workspace)
            seconds[name] = cpu() - began
            if name == last:
                break
    return seconds


def add_commits(repository, numbers):
    """Each edits three of 2,000 files of 60 lines. They come in bursts of four."""
    pipe = subprocess.PIPE
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=repository, stdin=pipe) as git:
        for n in numbers:
            random = Random(n)
            moment = int(START.timestamp()) + n // 4 * 3600 + n % 4 * 300
            text = f"commit refs/heads/main\ncommitter {AGENT} {moment} +0000\n"
            text += f"data <<END\nfix: mend case {n}\nEND\n"
            text += "from refs/heads/main^0\n" * (0 < n == numbers[0])
            for file in random.sample(range(2000), 3):
                lines = (f"value_{i} = {n if random.random() < 0.1 else file}" for i in range(60))
                text += f"M 644 inline src/{file // 40}/{file}.py\ndata <<END\n"
                text += "\n".join(lines) + "\nEND\n"
            git.stdin.write(text.encode())


def report(label, seconds, count=None):
    reading = seconds["commits"] + seconds["entry_commits"]
    rate = f" ({1000 * seconds['commits'] / count:.2f} s per 1,000 commits)" if count else ""
    print(f"{label}: reading git {reading:.2f} s{rate}, sessions {seconds['sessions']:.2f} s")


def commits(scratch, counts):
    for count in counts:
        workspace, state = scratch / f"{count}", scratch / f"{count}-state"
        subprocess.run(["git", "init", "-qb", "main", workspace], check=True)
        add_commits(workspace, range(count))
        report(f"{count:,} commits", timed_assets(workspace, state), count)
        report("  nothing new", timed_assets(workspace, state))
        add_commits(workspace, range(count, count + 1))
        report("  one new", timed_assets(workspace, state))
        request = Request(workspace, StateDir(state), {})
        repository = Workspace.load(request).inventory.repository
        began = cpu()
        for _ in range(1000):
            repository.stamp()
        print(f"  looking for a new commit: {cpu() - began:.2f} ms")


def repository(scratch, path):
    count = int(subprocess.check_output(["git", "rev-list", "--count", "HEAD"], cwd=path))
    report(f"{count:,} commits", timed_assets(path.resolve(), scratch / "state"), count)
    report("  nothing new", timed_assets(path.resolve(), scratch / "state"))


def first_run(program, workspace, scratch):
    home = Path(tempfile.mkdtemp(dir=scratch))
    command = [program, "run", "-w", workspace, "--state-dir", home / "state"]
    began, started = cpu(), time.perf_counter()
    subprocess.run(command, env={"PATH": os.defpath, "HOME": home}, capture_output=True, check=True)
    return cpu() - began, time.perf_counter() - started


def against(scratch, other, paths):
    generated = scratch / "10,000 generated commits"
    subprocess.run(["git", "init", "-qb", "main", generated], check=True)
    add_commits(generated, range(10_000))
    own = Path(sys.executable).with_name("trimtab")
    for workspace in (generated, *map(Path, paths)):
        # The programs take turns, since a machine's speed wanders.
        runs = [[first_run(it, workspace, scratch) for it in (other, own)] for _ in range(ROUNDS)]
        for clock, (before, now) in zip(("CPU", "wall"), np.median(runs, axis=0).T, strict=True):
            times = f"{now:.1f} s against {before:.1f} s, {now / before:.2f} times"
            print(f"{workspace.name}, {clock}: {times}")


def journal_entry(n):
    random = Random(n)
    words = str(HEALTHY).split()
    lines = (f"- Fixed {' '.join(random.choices(words, k=10))}\n" for _ in range(8))
    return f"## {START + timedelta(hours=n):%Y-%m-%d %H:%M} Mend case {n}\n\n{''.join(lines)}\n"


def append(scratch):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # No workers, so that all is counted.
    for size in (20_000, 20_000, 1_000_000):  # The first loads the code.
        workspace = Path(tempfile.mkdtemp(dir=scratch))
        log, entries = workspace / "JOURNAL.md", size // len(journal_entry(0))
        totals = []
        for count in (entries, entries + 1):
            log.write_text("".join(map(journal_entry, range(count))))
            seconds = timed_assets(workspace, workspace / "s", journals=[log.name])
            totals.append(
                f"{sum(seconds.values()):.2f} s (parsing {seconds['journal_sections']:.2f})"
            )
        print(f"{log.stat().st_size:,} bytes: first read {totals[0]}, one more entry {totals[1]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["commits", "repository", "append", "against"])
    parser.add_argument("values", nargs="*")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if arguments.what == "commits":
            commits(scratch, map(int, arguments.values or (1000, 10_000, 100_000)))
        elif arguments.what == "repository":
            repository(scratch, Path(arguments.values[0]))
        elif arguments.what == "against":
            against(scratch, arguments.values[0], arguments.values[1:])
        else:
            append(scratch)


if __name__ == "__main__":
    main()
