"""Ratings may overrule a drift, but never silently."""

from dataclasses import replace

import pytest

from tests.alerts.builders import check, fleet, names, only_alert, spoil

GRADES = {"high": 0.85, "medium": 0.65, "restraint": 0.35, "failed": 0.1}


def own(mean):
    return [
        replace(s, grade_source="journal", has_record=False, evidence_grade=s.grade)
        for s in fleet(30, mean=mean, spread=0.02)
    ]


def rated(sessions, rating, **where):
    def rate(s, _):
        kind = "restraint" if rating == "restraint" else s.kind
        rating_fields = {"rating": rating, "grade_source": "rating", "unrated_grade": s.grade}
        return replace(s, grade=GRADES[rating], kind=kind, **rating_fields)

    return spoil(sessions, rate, **where)[0]


@pytest.mark.parametrize(("rating", "start"), [("high", 20), ("restraint", 0)])
def test_ratings_that_end_drift_raise_an_alert_and_still_steer(rating, start):
    sessions = rated(own(0.45), rating, start=start)
    alert = only_alert(sessions)
    assert (alert.check, alert.kind) == ("rated_out_of_drift", "measurement")
    assert "unrated, it would be 0.447" in alert.message
    assert alert.session_ids == [s.id for s in sessions[start:]]
    assert not (check(sessions).set_aside or check(sessions).disputed)


def test_what_older_ratings_teach_counts_as_theirs():
    sessions = rated(own(0.45), "high", stop=5)
    assert names(sessions) == []
    taught, _ = spoil(
        sessions, lambda s, _: replace(s, grade=s.grade + 0.2, correction=0.2), start=5
    )
    assert names(taught) == ["rated_out_of_drift"]


@pytest.mark.parametrize(("mean", "rating"), [(0.65, "high"), (0.65, "failed"), (0.3, "medium")])
def test_ratings_that_end_no_drift_raise_none(mean, rating):
    assert "rated_out_of_drift" not in names(rated(own(mean), rating, start=24))
