import json
import multiprocessing
from random import Random

import pytest

from tests.fleet import FIX, SCAN, journal, opened, record, script
from trimtab.core import worker_pool
from trimtab.inputs.loading import parsers, records
from trimtab.request import Request
from trimtab.state import StateDir
from trimtab.storage.schema import Build

TITLES = ("Fix the parser", "Blog post on caching", "Deploy the systemd service", "Triage issues")
BOILERPLATE = "The deployment pipeline and the monitoring service are healthy."


def change_something(fleet, rng, rows):
    n = rng.randrange(10)
    entry = f"journal/2026-03-02/{9 + n:02}0000-work.md"
    match rng.choice(["record"] * 3 + ["journal"] * 4 + ["transcript"] * 2 + ["remove", "label"]):
        case "record":
            links = rng.choice(
                [{}, {"journal_path": entry}, {"trajectory_path": f"transcripts/t{n}.jsonl"}]
            )
            category, grade = rng.choice([None, "code", "triage"]), rng.choice([None, 0.3, 0.8])
            rows.insert(rng.randint(0, len(rows)), json.dumps(record(n, category, grade, **links)))
            rows += ["{torn"] * (rng.random() < 0.1)
        case "journal":
            fleet.write(
                entry, journal(rng.choice(TITLES), rng.choice([BOILERPLATE, f"Did step {n}."]))
            )
        case "transcript":
            name = rng.choice([f"t{n}", f"copy{n}"])
            fleet.write(
                f"transcripts/{name}.jsonl",
                script(f"t{n}", rng.choice([FIX, SCAN]), n).as_claude_code(),
            )
        case "remove":
            (fleet.root / entry).unlink(missing_ok=True)
            del rows[n : n + 2]
        case "label" if (fleet.root / entry).exists():
            fleet.cli("label", entry, rng.choice(["research", "cleanup"]))
    fleet.write(fleet.records, "\n".join(rows))


@pytest.mark.parametrize("seed", range(2))
def test_any_sequence_of_changes_gives_the_same_result_as_a_rebuild(fleet, tmp_path, seed):
    rng, rows = Random(seed), []
    fleet.configure()
    for step in range(6):
        for _ in range(rng.randint(3, 15)):
            change_something(fleet, rng, rows)
        fleet.run()
        if step % 3 == 2:
            assert fleet.result() == fleet.rebuilt_result(tmp_path / f"rebuilt-{step}")
    assert len(fleet.sessions) > 5


def read_records_into(state, fleet):
    with opened(Request(fleet.root, state, {})) as (warehouse, workspace):
        warehouse.build = Build("session_records", workspace.now)
        records.load_records(warehouse, workspace)
        tables = ("session_records", "skipped", "files_read")
        return [warehouse.rows(f"FROM {table} ORDER BY ALL") for table in tables]


def test_a_growing_records_file_reads_as_it_would_whole(fleet, tmp_path):
    rng, text = Random(3), ""
    for step in range(16):
        line = json.dumps(record(step))
        text += rng.choice(
            [f"{line}\n"] * 3
            + [f"\n{{torn\n{line}\n{line}\n", json.dumps(record(0)) + "\n", line[:30], line]
        )
        if step == 11:  # An edit that keeps the length, in the same moment as an append.
            text = text.replace("0.7", "0.2")
        fleet.write(fleet.records, text)
        whole = read_records_into(StateDir(tmp_path / str(step)), fleet)
        assert read_records_into(fleet.state, fleet) == whole
    assert {row["reason"] for row in whole[1]} == {"bad_json", "duplicate"}


def test_only_new_and_bad_records_are_parsed_again(fleet, monkeypatch):
    fleet.append(*map(record, range(5)), "{torn")
    read_records_into(fleet.state, fleet)
    fleet.append(record(5))
    parse, parsed = records.parse_record, []
    monkeypatch.setattr(records, "parse_record", lambda *line: parsed.append(line) or parse(*line))
    stored, skipped, _ = read_records_into(fleet.state, fleet)
    assert (len(parsed), len(stored), [row["line"] for row in skipped]) == (2, 6, [6])


def test_worker_processes_give_the_same_result_as_one_process(fleet, tmp_path, monkeypatch):
    fleet.configure()
    for n in range(12):
        fleet.append(record(n, None, None))
        fleet.write(f"journal/2026-03-02-{n}.md", journal(TITLES[n % 4]))
        fleet.transcript(script(f"t{n}", [FIX, SCAN][n % 2], n))
    alone = fleet.rebuilt_result(tmp_path / "alone")
    for module in (worker_pool, parsers):
        monkeypatch.setattr(module, "SHARD_ITEMS", 3)
    monkeypatch.setattr(worker_pool, "_cores", lambda: 2)
    pool, shards = worker_pool.WorkerPool, []
    submit = pool.submit
    monkeypatch.setattr(pool, "submit", lambda *task: shards.append(task) or submit(*task))
    fleet.run()
    assert fleet.result() == alone
    assert len(shards) == (3 * 12 + 3 * 36) / 3
    assert not multiprocessing.active_children()
