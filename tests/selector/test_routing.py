import pytest

from tests.selector.builders import advise, did, rounds, task

PRICES = {"big": 2.0, "little": 0.2}


def work(count, lane, priced=True, **grades):
    return [
        did(lane, grade + swing, model=model, cost_usd=PRICES[model] if priced else None)
        for swing in [-0.1, 0.1] * (count // 2)
        for model, grade in grades.items()
    ]


def models(sessions, tasks=()):
    return {pick.task or pick.category: pick.model for pick in advise(sessions, tasks).picks}


def test_each_lane_gets_the_cheapest_model_that_is_about_as_good_there():
    sessions = work(30, "code", big=0.8, little=0.55) + work(30, "triage", big=0.7, little=0.7)
    assert models(sessions, [task("fix")]) == {"fix": "big", "code": "big", "triage": "little"}


def test_a_model_gains_nothing_from_being_given_easy_work():
    easy = work(60, "content", little=0.8) + work(10, "content", big=0.88)
    hard = work(10, "code", little=0.45) + work(60, "code", big=0.65)
    assert models(easy + hard)["code"] == "big"


def test_a_thin_lane_leans_on_how_the_models_do_elsewhere():
    thin = work(6, "content", big=0.7, little=0.69)
    assert models(work(60, "code", big=0.8, little=0.79) + thin)["content"] == "little"
    assert models(work(60, "code", big=0.8, little=0.45) + thin)["content"] != "little"


@pytest.mark.parametrize(
    "sessions",
    [
        work(30, "code", big=0.8),
        work(4, "code", big=0.8, little=0.4),
        work(30, "code", priced=False, big=0.7, little=0.69),
        work(30, "code", big=0.5, little=0.8) + work(200, "code", big=0.7),
        rounds(30, code=0.7),
    ],
    ids=["one model", "few grades", "alike and unpriced", "no longer in use", "no models"],
)
def test_without_grounds_no_model_is_named(sessions):
    assert models(sessions) == {"code": None}


def test_without_prices_only_a_clear_lead_names_a_model():
    assert models(work(30, "code", priced=False, big=0.8, little=0.6)) == {"code": "big"}
