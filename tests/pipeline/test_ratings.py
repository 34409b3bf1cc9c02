import json

import pytest

from tests.fleet import journal
from trimtab.grading.ratings import read_ratings

TOPICS = ("alpha", "bravo", "charlie", "delta", "echo", "foxtrot")


def path(day):
    return f"journal/2026-03-0{day + 1}.md"


@pytest.fixture
def week(fleet):
    for day, topic in enumerate(TOPICS):
        fleet.write(path(day), journal(f"Fix the {topic} parser", f"Fixed a bug in {topic}.py."))
    return fleet


def test_ratings_decide_teach_follow_a_move_and_never_hold_a_run(week, tmp_path):
    week.run()
    before = week.sessions
    asked = [item["id"] for item in week.json("rate", "--review", "--limit", 4)]
    week.cli("rate", "--review", "--limit", 4, input="c\nwhat\nchurn\nCHURN\nq\n")
    [*_, other] = asked
    week.write("trimtab.toml", "[grading]\nci_watch = 0.16\n")  # A change that moves no grade.
    week.run()
    after = week.sessions
    assert [(after[id]["grade"], after[id]["grade_source"]) for id in asked[:3]] == [
        (0.25, "rating")
    ] * 3
    assert after[other]["grade"] < before[other]["grade"] == after[other]["evidence_grade"]
    assert "similar sessions" in after[other]["grade_reasons"][-1]
    assert "Learning from 3 ratings" in week.cli("stats").output
    assert week.result() == week.rebuilt_result(tmp_path / "rebuilt")

    moved = week.write(
        asked[0].replace("journal/", "journal/old/"), (week.root / asked[0]).read_text()
    )
    (week.root / asked[0]).unlink()
    week.cli("rate", asked[1], "none")
    week.run()
    after = week.sessions
    assert after[str(moved.relative_to(week.root))]["rating"] == "churn"
    for id in (asked[1], other):  # Two ratings are too few to learn from.
        assert after[id]["grade"] == after[id]["evidence_grade"]
        assert "similar sessions" not in str(after[id]["grade_reasons"])


def test_failures_that_the_owner_picks_move_the_rest_less_than_those_that_review_picks(week):
    for day in range(10, 24):
        entry = journal(f"Fix parser {day}", f"Fixed a bug in {chr(87 + day) * 5}.py.")
        week.write(f"journal/2026-02-{day}.md", entry)
    week.run()
    chosen = [item["id"] for item in week.json("rate", "--review", "--limit", 3)]

    def largest_fall():
        week.run()
        return -min(row["correction"] for row in week.sessions.values())

    week.cli("rate", "--review", "--limit", 3, input="f\nf\nf\n")
    assert largest_fall() > 0.1
    week.state.ratings.unlink()
    for id in chosen:
        week.cli("rate", id, "failed")
    assert largest_fall() < 0.02


def test_ratings_that_end_drift_raise_an_alert_until_it_is_accepted(fleet):
    for day in range(6):
        fleet.write(path(day), journal("Status", "Updated the journal. No changes were made."))

    def state():
        fleet.run()
        advice = json.loads(fleet.state.recommendation.read_text())
        return advice["heartbeat"]["status"], "rated_out_of_drift" in str(advice["alerts"])

    assert state() == ("drift", False)
    rows = "".join(f"{path(day)},high\n" for day in range(6))
    fleet.cli("rate", "--from", fleet.write("mine.csv", f"path,value\n{rows}"))
    assert state() == ("healthy", True)
    fleet.cli("checks", "--accept", "rated_out_of_drift")
    assert state() == ("healthy", False)


def test_a_spreadsheets_good_rows_are_kept_and_its_bad_ones_named(week):
    rows = f"Path;Value\r\n{path(0)}; High\r\n{path(1)};great\r\nnowhere.md;churn\r\n"
    table = week.write("ratings.csv", rows.encode("utf-8-sig"))
    result = week.json("rate", "--from", table)
    assert result["rated"] == read_ratings(week.state) == {path(0): "high"}
    assert [row["line"] for row in result["skipped"]] == [3, 4]


def test_an_entry_of_a_plain_text_log_is_rated_by_its_anchor(fleet):
    log = "".join(f"## 2026-03-0{day} Fix bug {day}\n\nFixed it.\n\n" for day in (1, 2))
    fleet.write("progress.txt", log)
    [target] = fleet.json("rate", "progress.txt#2026-03-02", "high")["rated"]
    assert target.startswith("progress.txt#2026-03-02-fix-bug-2")


def test_a_wrong_rating_is_refused_with_the_choices(week):
    assert "high, medium, restraint" in week.cli("rate", path(0), "0.9", expect=2).output
    assert not week.state.ratings.exists()
