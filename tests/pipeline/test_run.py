import json
import subprocess
import sys
from random import Random

import jsonschema
import pytest

from tests.fleet import AS_OF, journal, record
from trimtab.recommendation import Recommendation


def drifting_records():
    lanes = {
        "triage": [0.318] * 20,
        "cleanup": [0.492] * 11,
        "content": [0.5] * 17 + [0.633] * 7,
        "infrastructure": [0.585] * 36,
    }
    spread = sorted(
        ((index + 0.5) / len(grades), category, grade)
        for category, grades in lanes.items()
        for index, grade in enumerate(grades)
    )
    return [record(n, category, grade) for n, (_, category, grade) in enumerate(spread)]


def test_a_drifting_fleet_is_steered_from_its_drag_lanes_whatever_the_order_of_rows(fleet):
    rows = drifting_records()
    fleet.append(*rows)
    fleet.run()
    published = fleet.published
    jsonschema.validate(published, Recommendation.model_json_schema())
    assert published["heartbeat"]["status"] == "drift"
    assert published["avoid"] == ["triage", "cleanup"]
    assert published["prefer"] == ["infrastructure", "content"]
    content = published["categories"]["content"]
    assert (content["state"], content["recovering"]) == ("subcritical", True)
    assert published["picks"][0]["category"] in published["prefer"]

    before = fleet.state.recommendation.read_bytes()
    Random(1).shuffle(rows)
    fleet.records.unlink()
    fleet.append(*rows)
    fleet.run("--force")
    assert fleet.state.recommendation.read_bytes() == before


def test_an_empty_workspace_says_where_it_looked(fleet):
    output = fleet.run()
    assert fleet.published["heartbeat"]["status"] == "insufficient_data"
    assert str(fleet.root / "journal") in output
    assert str(fleet.records) in output
    assert (fleet.state.root / ".gitignore").read_text() == "*\n"


def test_bad_input_is_counted_and_named_and_the_rest_goes_through(fleet):
    fleet.append(record(0), "{oops", record(1, timestamp="soon"), record(2), record(2), "[1]")
    fleet.append(record(3, grade=7), record(4, timestamp="2262-01-01"))
    fleet.write("journal/2026-03-02-binary.md", b"\x89PNG\r\n\x1a\n\0\0\0")
    fleet.write("journal/2026-03-02-fix.md", journal())
    output = fleet.cli("run").output
    coverage = fleet.published["coverage"]
    assert coverage["skipped"] == {
        "bad_json": 2, "bad_record": 1, "duplicate": 1, "future": 1, "unreadable": 1,
    }  # fmt: skip
    assert (coverage["sessions"], coverage["ungraded"]) == (4, {"bad_grade": 1})
    assert "session-records.jsonl:2: not valid JSON" in output
    assert "session-records.jsonl:3: `timestamp`" in output
    assert "2026-03-02-binary.md" in output


def test_many_unreadable_records_raise_an_alert_but_an_odd_field_costs_only_itself(fleet):
    fleet.append(*(record(n, exit_code="fine") for n in range(60)))
    fleet.append(*(record(n, grade="B+") for n in range(60, 70)))
    assert "Ignored in 60 records: `exit_code`" in fleet.run()
    assert fleet.published["coverage"]["graded"] == 60
    assert "skipped_records" in [alert["check"] for alert in fleet.published["alerts"]]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ("[steering]\ntreshold = 0.5", "`steering.treshold`; did you mean `steering.threshold`"),
        ("threshold = 0.5", "did you mean `steering.threshold`"),
        ("[steering]\nthreshold = 55", "`steering.threshold`"),
        ('[inputs]\ntimezone = "Mars"', "`inputs.timezone`"),
        ("[steering\n", "line 1"),
    ],
)
def test_wrong_settings_exit_2_and_name_the_key(fleet, settings, named):
    fleet.write("trimtab.toml", settings)
    assert named in fleet.run(expect=2)
    assert fleet.status["hold"]["check"] == "settings"
    assert not fleet.state.warehouse.exists()


def test_a_path_that_does_not_exist_is_a_usage_error(fleet):
    assert "--journals: jornal does not exist" in fleet.run("--journals", "jornal", expect=2)


def test_as_of_hides_later_sessions_and_old_figures_are_stale(fleet):
    fleet.append(*map(record, range(10)))
    early = fleet.json("run", "--as-of", "2026-03-02T14:30:00Z")["recommendation"]
    assert (early["coverage"]["sessions"], early["heartbeat"]["stale"]) == (6, False)
    assert early["valid_until"] == "2026-03-03T14:30:00Z"
    late = fleet.json("run", "--as-of", "2026-04-01")["recommendation"]
    assert (late["coverage"]["sessions"], late["heartbeat"]["stale"]) == (10, True)


def test_a_bulk_import_raises_an_alert_instead_of_steering(fleet):
    stamps = (f"2026-03-03T10:00:{n / 4:06.3f}Z" for n in range(200))
    fleet.append(
        *(
            record(n, None, None, timestamp=stamp, outcome="noop", duration_seconds=600 + 40 * n)
            for n, stamp in enumerate(stamps)
        )
    )
    assert "bulk import" in fleet.run()
    assert fleet.published["heartbeat"]["status"] == "insufficient_data"


def test_a_run_with_nothing_new_loads_no_heavy_library(fleet):
    fleet.append(record(0))
    fleet.run()
    probe = (
        "import sys; from trimtab.cli import main; main(sys.argv[1:], standalone_mode=False); "
        "assert not {'dagster', 'pandas', 'duckdb', 'pydantic'} & set(sys.modules)"
    )
    arguments = ["run", "--as-of", AS_OF, "--json", "-w", fleet.root]
    output = subprocess.check_output([sys.executable, "-c", probe, *arguments])
    assert json.loads(output)["ran"] is False
    fleet.append(record(1))
    assert fleet.json("run", "--as-of", AS_OF)["ran"] is True


def test_short_monitoring_scans_graded_at_the_floor_do_not_get_monitoring_avoided(fleet):
    rng = Random(3)
    for n in range(120):
        short = {"duration_seconds": rng.randint(15, 55), "outcome": "noop", "deliverables": []}
        long = {"duration_seconds": rng.randint(70, 900), "outcome": "productive"}
        if n % 3 == 0:
            fleet.append(record(n, "monitoring", round(rng.uniform(0.1, 0.18), 2), **short))
        else:
            fleet.append(record(n, ("code", "monitoring")[n % 2], rng.uniform(0.5, 0.7), **long))
    fleet.run()
    kinds = {
        (alert["kind"], alert["subject"].get("category")) for alert in fleet.published["alerts"]
    }
    assert ("measurement", "monitoring") in kinds
    assert "monitoring" not in fleet.published["avoid"]


def test_a_real_collapse_in_one_lane_publishes_and_is_avoided(fleet):
    rng = Random(4)
    for n in range(130):
        category = ("code", "content")[n % 2]
        level = 0.2 if category == "content" and n > 80 else 0.65
        fleet.append(record(n, category, round(level + rng.uniform(-0.1, 0.1), 3)))
    fleet.run()
    assert fleet.published["avoid"] == ["content"]
    assert fleet.published["coverage"]["set_aside"] == 0
