"""A dispute from the records to `next`, the report and its settlement."""

import json
import random
from datetime import datetime

import pytest

from tests.fleet import AS_OF, record
from tests.judge.server import JudgeServer, verdict
from trimtab.steering.selector.briefing import brief


@pytest.fixture
def fallen(fleet):
    rng = random.Random(0)
    fleet.append(
        *(
            record(
                n,
                grade=round(rng.gauss(0.7 if n < 70 else 0.38, 0.05), 3),
                deliverables=[f"fix: bug {n} ({rng.getrandbits(28):07x})"],
            )
            for n in range(100)
        )
    )
    return fleet


def test_a_dispute_shows_both_means_until_the_operator_sets_it_aside(fallen):
    fallen.run()
    beat = fallen.published["heartbeat"]
    assert (beat["status"], beat["disputed"]) == ("drift", True)
    for text in (
        brief(fallen.published, None, datetime.fromisoformat(AS_OF)),
        fallen.state.report.read_text(),
    ):
        assert f"{beat['mean_without_disputed']:.3f}" in text
    checks = {c["name"]: c for c in json.loads(fallen.state.status.read_text())["checks"]}
    assert (checks["flat_judge"]["applicable"], checks["flat_judge"]["passed"]) == (False, True)
    assert (checks["skipped_records"]["applicable"], checks["grades_stepped"]["passed"]) == (
        True,
        False,
    )

    fallen.cli("checks", "--set-aside", "grades_stepped")
    fallen.run()
    assert fallen.published["coverage"]["set_aside"] == 30
    assert fallen.published["heartbeat"]["mean"] == beat["mean_without_disputed"]


def test_a_judge_that_sees_no_fall_settles_it_in_the_next_run(fallen):
    rng = random.Random(1)
    with JudgeServer(lambda _: verdict(round(rng.uniform(0.55, 0.8), 2))) as server:
        fallen.configure(server.toml() + "max_per_run = 16\n")
        fallen.run()
        assert fallen.published["heartbeat"]["disputed"]
        fallen.run()
    [alert] = [a for a in fallen.published["alerts"] if a["set_aside"]]
    assert (alert["check"], alert["session_count"]) == ("grades_stepped", 30)
