"""Speed and memory of whole runs, each beside its floor or its smaller twin in the same run.

python benchmarks/scale.py transcripts CORPUS   # 1,000 transcripts made from real ones
python benchmarks/scale.py history              # 1,000 to 100,000 records and journals
python benchmarks/scale.py latency              # under `up`: by the sensor, and after an end hook
python benchmarks/scale.py giant                # one 1 GB transcript
python benchmarks/scale.py disk                 # Dagster's history on disk
"""

import argparse
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import orjson
import psutil

from trimtab.cli.sample.work import HEALTHY
from trimtab.inputs.transcripts.scripted import Script, Shell
from trimtab.runs.locks import refresh_lock
from trimtab.state import StateDir

MB = 1e6
TRIMTAB = [sys.executable, "-m", "trimtab"]
START = datetime(2024, 1, 1, tzinfo=UTC)
_UUID_HEAD = re.compile(rb"[0-9a-f]{4}(?=[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)")
_CALL_ID = re.compile(rb'"(toolu_|msg_|call_|tooluse_)(?=\w{12})')


def environment(workspace):
    return {"PATH": os.environ["PATH"], "HOME": str(workspace)}


def run(workspace, *options):
    """Seconds, and the peak memory in MB of the process and its workers together."""
    os.sync()  # Or the disk would still be writing the inputs.
    command = [*TRIMTAB, "run", "-w", workspace, *options]
    began, peak, ended = time.perf_counter(), 0, threading.Event()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment(workspace))

    def watch_memory():
        nonlocal peak
        while not ended.wait(0.25):
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))

    threading.Thread(target=watch_memory, daemon=True).start()
    assert process.wait() == 0
    ended.set()
    return time.perf_counter() - began, peak / MB


def sessions_in(workspace):
    published = json.loads((workspace / ".trimtab/recommendation.json").read_text())
    return published["coverage"]["sessions"]


def floor(files):
    began = time.perf_counter()
    for file in files:
        with file.open("rb") as lines:
            for line in lines:
                with suppress(orjson.JSONDecodeError):
                    orjson.loads(line)
    return time.perf_counter() - began


def transcripts(workspace, corpus):
    """Copies of real files, with their ids changed so that each is a session of its own."""
    harnesses = ("claude-code", "claude-code-stream", "codex", "copilot-cli", "pi")
    originals = [path for name in harnesses for path in sorted((corpus / name).rglob("*.jsonl"))]
    contents = sorted((path.read_bytes() for path in originals), key=len)
    middle, rng, written = len(contents) // 2, Random(0), 0
    (workspace / "logs").mkdir()
    for n in range(1000):
        content = rng.choice(contents[middle:] if written <= n * 0.46 * MB else contents[:middle])
        content = _CALL_ID.sub(rb'"\g<1>%04x' % n, _UUID_HEAD.sub(b"%04x" % n, content))
        written += (workspace / f"logs/{n}.jsonl").write_bytes(content)
    options = ("--transcripts", workspace / "logs")
    floors, colds = [], []
    for attempt in range(5):
        floors.append(floor((workspace / "logs").iterdir()))
        state = ("--state-dir", workspace / f"state{attempt}") if attempt else ()
        colds.append(run(workspace, *options, *state))
    base, (cold, memory) = statistics.median(floors), sorted(colds)[2]
    idle = statistics.median(run(workspace, *options)[0] for _ in range(7))
    print(
        f"1,000 files, {written / MB:.0f} MB, {sessions_in(workspace)} sessions; floor {base:.2f} s"
    )
    print(f"cold run: {cold:.2f} s, {cold / base:.1f} x the floor, {memory:.0f} MB")
    print(f"nothing new: {idle:.2f} s, {idle / base:.2f} x the floor")


def add_sessions(workspace, numbers):
    """A record and a journal each. Half of the records declare no category."""
    records = workspace / "state/sessions/session-records.jsonl"
    records.parent.mkdir(parents=True, exist_ok=True)
    with records.open("a") as file:
        for n in numbers:
            rng = Random(n)
            work = rng.choices(list(HEALTHY), list(HEALTHY.values()))[0](rng)
            moment = START + timedelta(minutes=7 * n)
            path = f"journal/{moment:%Y-%m-%d/%H%M%S}-work.md"
            notes = "".join(f"- Looked at item {rng.getrandbits(40):x} closely\n" for _ in range(8))
            (workspace / path).parent.mkdir(parents=True, exist_ok=True)
            (workspace / path).write_text(
                f"# {work.title}\n\n## Assessment\n\n- All services are healthy today\n\n"
                f"## Work done\n\n{work.summary}\n\n{notes}\n"
                f"## Deliverables\n\n- Commit {rng.getrandbits(32):08x}: {work.title}\n"
            )
            record = {
                "session_id": f"{n:08x}",
                "timestamp": moment.isoformat(),
                "harness": rng.choice(["claude-code", "codex", "gptme"]),
                "model": rng.choice(["large", "small"]),
                "category": work.category if n % 2 else None,
                "outcome": "productive",
                "duration_seconds": work.seconds,
                "trajectory_grade": round(min(max(rng.gauss(0.65, 0.15), 0), 1), 3),
                "journal_path": path,
            }
            file.write(json.dumps(record) + "\n")


def history(root, corpus):
    cold, steps = {}, {1000: [], 100_000: []}
    for size in (1000, 10_000, 100_000):
        add_sessions(root / str(size), range(size))
        cold[size], memory = run(root / str(size))
        print(f"{size:>7,}: cold {cold[size]:.1f} s, {memory:.0f} MB", flush=True)
    print(f"cold, 100,000 against 10,000: {cold[100_000] / cold[10_000]:.1f} x")
    for n in range(7):
        for size, times in steps.items():  # In turn, so that a slow minute costs both alike.
            add_sessions(root / str(size), [size + n])
            times.append(run(root / str(size))[0])
            assert sessions_in(root / str(size)) == size + n + 1
    small, large = map(statistics.median, steps.values())
    print(f"one new session: {large:.2f} s against {small:.2f} s, {large / small:.2f} x")


def latency(workspace, corpus):
    def await_sessions(count, began):
        while time.perf_counter() - began < 120:
            with suppress(FileNotFoundError):
                if sessions_in(workspace) == count:
                    return time.perf_counter() - began
            time.sleep(0.05)
        raise TimeoutError

    def end_hook(session):
        event = json.dumps({"session_id": session, "hook_event_name": "SessionEnd"}).encode()
        command = [*TRIMTAB, "end", "-w", workspace]
        subprocess.run(command, input=event, env=environment(workspace), check=True)

    add_sessions(workspace, range(1000))
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
    command = [*TRIMTAB, "up", "-w", workspace, "--port", port]
    daemon = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment(workspace))
    try:
        await_sessions(1000, time.perf_counter())
        waits, numbers = {"by the sensor": [], "after an end hook": []}, iter(range(1000, 2000))
        for phase in range(11):
            for way, n in zip(waits, numbers, strict=False):
                time.sleep(5 + phase * 5 / 11)  # At every phase of the daemon's loop.
                add_sessions(workspace, [n])
                began = time.perf_counter()
                if way == "after an end hook":
                    end_hook(f"{n:08x}")
                waits[way].append(await_sessions(n + 1, began))
    finally:
        daemon.terminate()
        daemon.wait()
        with refresh_lock(StateDir.of(workspace)):  # An end hook's process finishes its run first.
            pass
    for way, seconds in waits.items():
        spread = f"from {min(seconds):.1f} to {max(seconds):.1f} s"
        print(f"{way}: median {statistics.median(seconds):.1f} s, {spread}")


def giant(workspace, corpus):
    file = workspace / "giant.jsonl"
    with file.open("w") as log:
        for n in range(10**6):
            steps = [
                Shell(f"cat notes/{n}-{i}.txt", "a line of output\n" * 300) for i in range(200)
            ]
            turn = Script(f"turn{n}", START + timedelta(minutes=n), "Go on.", steps, "Done.")
            log.write(
                turn.as_claude_code().replace(f'"sessionId": "turn{n}"', '"sessionId": "one"')
            )
            if log.tell() >= 1000 * MB:
                break
    base = floor([file])
    seconds, memory = run(workspace, "--transcripts", file)
    assert sessions_in(workspace) == 1
    print(f"1 GB: {seconds:.1f} s, {seconds / base:.1f} x the floor, {memory:.0f} MB")


def disk(workspace, corpus):
    """In one process, to save the imports. History is full once it has been pruned."""
    from trimtab.orchestration.launch import run_job
    from trimtab.request import Request

    state = StateDir.of(workspace)
    for n in range(200):
        add_sessions(workspace, [n])
        run_job(Request(workspace, state, {}))
        if n % 25 == 23:
            size = sum(file.stat().st_size for file in state.dagster_home.rglob("*"))
            print(f"{n + 1} runs: {size / MB:.0f} MB", flush=True)


if __name__ == "__main__":
    benchmarks = {f.__name__: f for f in (transcripts, history, latency, giant, disk)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("corpus", nargs="?", type=Path, help="a folder of transcripts by harness")
    arguments = parser.parse_args()
    if arguments.benchmark == "transcripts" and not arguments.corpus:
        parser.error("`transcripts` needs a corpus")
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[arguments.benchmark](Path(folder).resolve(), arguments.corpus)
