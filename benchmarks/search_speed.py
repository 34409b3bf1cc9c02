"""How long `trimtab search` takes, start-up included, as the sessions grow.

    python benchmarks/search_speed.py [SESSIONS ...]

Each session is a record and a journal of 250 words, drawn from 20,000 with the frequencies of
natural language. One in ten also has a line of Chinese. A whole run builds the index.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from random import Random
from string import ascii_lowercase

REPEATS = 7
START = datetime(2020, 1, 1, tzinfo=UTC)
WORDS = ["".join(Random(n).choices(ascii_lowercase, k=4 + n % 6)) for n in range(20_000)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
QUERIES = {
    "a word that nearly all have": [WORDS[0]],
    "a rare word": [WORDS[-1]],
    "a phrase of two common words": [f'"{WORDS[0]} {WORDS[1]}"'],
    "three words, with a filter": [*WORDS[2:5], "--category", "code"],
    "two Chinese characters": ["安全"],
}


def write_sessions(workspace: Path, count: int) -> None:
    (workspace / "state/sessions").mkdir(parents=True)
    with (workspace / "state/sessions/session-records.jsonl").open("w") as records:
        for n in range(count):
            words = Random(n).choices(WORDS, cum_weights=WEIGHTS, k=250)
            lines = [" ".join(words[start : start + 25]) for start in range(0, len(words), 25)]
            lines += ["修复了登录页面的安全漏洞"] * (n % 10 == 0)
            journal = workspace / f"journal/{n // 1000}/{n}.md"
            journal.parent.mkdir(parents=True, exist_ok=True)
            journal.write_text(f"# Mend {words[-1]}\n\n" + "\n\n".join(lines))
            record = {
                "session_id": f"s{n}",
                "timestamp": (START + timedelta(minutes=30 * n)).isoformat(),
                "category": ("code", "research")[n % 2],
                "journal_path": str(journal.relative_to(workspace)),
            }
            print(json.dumps(record), file=records)


def trimtab(workspace: Path, *words: str) -> tuple[float, str]:
    command = [sys.executable, "-P", "-m", "trimtab", *words, "-w", str(workspace)]
    began = time.perf_counter()
    output = subprocess.check_output(command, env={"PATH": os.defpath, "HOME": str(workspace)})
    return time.perf_counter() - began, output.decode(errors="replace")


def median_seconds(workspace: Path, *words: str) -> float:
    return statistics.median(trimtab(workspace, *words)[0] for _ in range(REPEATS))


def main() -> None:
    for count in map(int, sys.argv[1:] or (1000, 100_000)):
        with tempfile.TemporaryDirectory() as scratch:
            workspace = Path(scratch)
            write_sessions(workspace, count)
            trimtab(workspace, "run", "--journals", "journal")
            megabytes = (workspace / ".trimtab/search.sqlite").stat().st_size / 1e6
            floor = median_seconds(workspace, "sessions", "--limit", "1")
            print(f"{count:,} sessions: index {megabytes:.0f} MB, `sessions` {floor:.2f} s")
            for name, query in QUERIES.items():
                seconds = median_seconds(workspace, "search", *query)
                found = trimtab(workspace, "search", *query)[1].partition(", most")[0][:50]
                print(f"  {name}: {seconds:.2f} s, {seconds / floor:.2f} times that. {found}")


if __name__ == "__main__":
    main()
