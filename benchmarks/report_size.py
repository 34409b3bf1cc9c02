"""The report's size, and the time to write and to open it, for small and large fleets.

    python benchmarks/report_size.py [SESSIONS ...]

Each fleet is the demo's, repeated back through time. Each write is in a fresh process that has
loaded what a pipeline run has loaded by then (DuckDB, pandas, the settings), and includes the
report's own imports, Jinja2 and pygal among them.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from trimtab.search.index import open_index
from trimtab.state import StateDir
from trimtab.storage.snapshot import export_snapshot, open_snapshot

REPEATS = 5
WRITE = """
import datetime, pathlib, sys, time
import pandas, trimtab.recommendation, trimtab.settings, trimtab.state, trimtab.storage.snapshot
settings, state = trimtab.settings.Settings(), trimtab.state.StateDir(pathlib.Path(sys.argv[1]))
cpu, wall = time.process_time(), time.perf_counter()
from trimtab.report.render import write_report
write_report(state, settings, datetime.datetime.now(datetime.UTC))
print(time.process_time() - cpu, time.perf_counter() - wall)
"""


def grow(demo: StateDir, state: StateDir, size: int) -> None:
    state.create()
    for path in (demo.recommendation, demo.status, demo.problems, demo.changes):
        shutil.copy(path, state.root)
    with open_snapshot(demo.snapshot) as connection:
        connection.execute(
            """
            CREATE TEMP TABLE fleet AS
            SELECT sessions.* REPLACE (
                if(range = 0, id, md5(id || range)) AS id, title || ' #' || range AS title,
                time - to_hours(range * 48) AS time, journal_path || range AS journal_path,
                transcript_path || range AS transcript_path), sessions.id AS original
            FROM sessions, range($1 // 100 + 1) ORDER BY range, id LIMIT $1""",
            [size],
        )
        shuffled = "(SELECT * EXCLUDE (original) FROM fleet ORDER BY hash(id))"
        export_snapshot(connection, shuffled, state.snapshot)
        originals = connection.execute("SELECT id, original FROM fleet").fetchall()
    state.search_index.touch()
    with open_index(demo.search_index) as old, open_index(state.search_index) as new, new.database:
        new.start(old.version())
        for session_id, original in originals:
            new.add(session_id, "", old.passages(original))


def seconds_to_write(state: StateDir) -> list[float]:
    command = [sys.executable, "-c", WRITE, state.root]
    runs = [map(float, subprocess.check_output(command).split()) for _ in range(REPEATS)]
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def seconds_to_open(report: Path) -> list[float]:
    """CPU time of the page's main thread, and wall time, until the session list is shown."""
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(REPEATS):
            with browser.new_page() as page:
                tools = page.context.new_cdp_session(page)
                tools.send("Performance.enable")
                start = time.perf_counter()
                page.goto(report.as_uri())
                page.wait_for_selector("#list tbody tr")
                wall = time.perf_counter() - start
                metrics = tools.send("Performance.getMetrics")["metrics"]
                times.append([next(m["value"] for m in metrics if m["name"] == "ThreadTime"), wall])
    return [statistics.median(column) for column in zip(*times, strict=True)]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch, "demo")
        subprocess.check_output([sys.executable, "-m", "trimtab", "demo", "--dir", workspace])
        print("sessions      MB  write, CPU s  write, wall s  open, CPU s  open, wall s")
        for size in map(int, sys.argv[1:] or (1000, 100_000)):
            state = StateDir(Path(scratch, str(size)))
            grow(StateDir.of(workspace), state, size)
            seconds = seconds_to_write(state) + seconds_to_open(state.report)
            megabytes = state.report.stat().st_size / 1e6
            print(f"{size:8,} {megabytes:7.2f}", *(f"{value:13.2f}" for value in seconds))


if __name__ == "__main__":
    main()
