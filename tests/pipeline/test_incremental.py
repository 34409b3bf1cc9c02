import json
from random import Random

import pytest

from tests.fleet import FIX, SCAN, journal, record, script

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
