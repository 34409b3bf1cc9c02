"""Compare Trimtab's reading of a transcript corpus with direct tallies and with agentsview.

    python benchmarks/transcript_accuracy.py CORPUS

CORPUS holds transcripts and a `reference.jsonl` with a row for each: `path`, `counted` (distinct
call ids, explicit failures, compaction records) and `agentsview` (that program's answers). Its
`costs.jsonl` has agentsview's tokens and `cost_usd` for some of them.
"""

import argparse
import json
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import orjson

from trimtab.inputs.transcripts.combine import combine
from trimtab.inputs.transcripts.health.score import Health, assess
from trimtab.inputs.transcripts.health.tools import FAILURE_STREAK
from trimtab.inputs.transcripts.parse import read_transcript
from trimtab.inputs.transcripts.transcript import Transcript
from trimtab.settings.health import HealthSettings

PEER_SIGNALS = ("retries", "edit_churn", "compactions", "mid_task_compactions")
ENDINGS = {
    "outage": "it ends on a provider error",
    "error": "it ends on a harness error",
    "prompt": "it ends on a prompt with no answer",
    "interrupt": "a person interrupted its last turn",
}
COST_TOLERANCE = 0.03
SPEED_ROUNDS = 7


def failure_difference(row: dict, session: Transcript) -> str | None:
    """Why the failures differ from the explicit ones. None if nothing accounts for it."""
    signals = session.signals
    extra = signals.tool_failures - row["counted"]["explicit_failures"]
    if extra > 0:
        # Copilot reports a shell's non-zero exit as a success, so a tally of flags misses it.
        exits = (row["file"].read_text().count(f"with exit code {code}>") for code in range(1, 256))
        return f"{extra} unflagged non-zero exits" if extra <= sum(exits) else None
    if -extra <= signals.refusals + signals.no_matches:
        return f"{signals.refusals} refused by a person, {signals.no_matches} only found no match"
    return None


def outcome_difference(session: Transcript) -> str:
    signals = session.signals
    if signals.ending in ENDINGS:
        return ENDINGS[signals.ending]
    if signals.final_failure_streak >= FAILURE_STREAK:
        return f"its last {signals.final_failure_streak} calls failed"
    if signals.ending == "reply":
        return "the agent answered the last prompt, and only commands such as /exit follow"
    return f"it has {signals.messages} messages, and ends on: {signals.ending}"


def compare(row: dict, session: Transcript, health: Health, agreed: Counter) -> list[str]:
    notes, counted = [], row["counted"]
    for name, key in (("tool_calls", "tool_calls"), ("compactions", "compaction_records")):
        ours = getattr(health, name)
        agreed[f"{name} equal the tally"] += ours == counted[key]
        if ours != counted[key]:
            notes.append(f"MISMATCH {name}: {ours}, tally {counted[key]}")
    is_equal = health.tool_failures == counted["explicit_failures"]
    why = "" if is_equal else failure_difference(row, session)
    agreed["failures equal the tally"] += is_equal
    agreed["failures equal it, or differ for a stated reason"] += why is not None
    if not is_equal:
        tally = counted["explicit_failures"]
        notes.append(f"failures {health.tool_failures}, tally {tally}: {why or 'MISMATCH'}")
    if peer := row.get("agentsview"):
        for name in ("outcome", *PEER_SIGNALS):
            agreed[f"{name}: same as agentsview"] += getattr(health, name) == peer[name]
        if health.outcome != peer["outcome"]:
            why = outcome_difference(session)
            notes.append(f"{health.outcome}, agentsview {peer['outcome']}: {why}")
    return notes


def compare_costs(corpus: Path) -> None:
    rows = [json.loads(line) for line in (corpus / "costs.jsonl").read_text().splitlines()]
    close = 0
    for row in rows:
        (session,) = combine(read_transcript(corpus / row["path"]).parts)
        cost, theirs = session.cost, row["cost_usd"]
        if cost.usd is not None and abs(cost.usd - theirs) <= COST_TOLERANCE * theirs:
            close += 1
        else:
            tokens = {kind: row[kind] for kind in ("input", "output", "cache_read", "cache_write")}
            print(f"{row['path']}\n    ${cost.usd} for {cost.tokens}")
            print(f"    agentsview: ${theirs} for {tokens}")
    print(f"{close:>4} of {len(rows)}  cost within {COST_TOLERANCE:.0%} of agentsview's")


def cpu_seconds(work, files: list[Path]) -> float:
    started = time.process_time()
    for file in files:
        work(file)
    return time.process_time() - started


def parse_every_line(file: Path) -> None:
    with file.open("rb") as lines:
        for line in lines:
            with suppress(orjson.JSONDecodeError):
                orjson.loads(line)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    rows = [json.loads(line) for line in (corpus / "reference.jsonl").read_text().splitlines()]
    rows = [{**row, "file": corpus / row["path"]} for row in rows if row.get("counted")]
    agreed: Counter = Counter()
    failures: Counter = Counter()
    mismatches = 0
    for row in rows:
        (session,) = combine(read_transcript(row["file"]).parts)
        health = assess(session, HealthSettings(), settled=True)
        failures["tally"] += row["counted"]["explicit_failures"]
        failures["Trimtab"] += health.tool_failures
        failures["agentsview"] += (row.get("agentsview") or {}).get("tool_failures", 0)
        if notes := compare(row, session, health, agreed):
            print(row["path"], *notes, sep="\n    ")
            mismatches += any("MISMATCH" in note for note in notes)

    with_peer = sum(bool(row.get("agentsview")) for row in rows)
    print()
    for measure, count in agreed.items():
        print(f"{count:>4} of {with_peer if 'agentsview' in measure else len(rows)}  {measure}")
    print("\nFailures in all:", ", ".join(f"{who} {count}" for who, count in failures.items()))
    compare_costs(corpus)

    files = [row["file"] for row in rows if row["file"].suffix == ".jsonl"]
    rounds = [
        (cpu_seconds(parse_every_line, files), cpu_seconds(read_transcript, files))
        for _ in range(SPEED_ROUNDS)
    ]
    floor, ours = (min(times) for times in zip(*rounds, strict=True))
    print(f"Reading takes {ours / floor:.1f} x orjson.loads of every line ({floor:.3f} s of CPU)")
    return 1 if mismatches else 0


if __name__ == "__main__":
    sys.exit(main())
