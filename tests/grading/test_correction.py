import random

import pytest

from trimtab.grading.correction import GradedCase, Likeness, corrections, most_instructive

WAITING = "Still waiting for approval of the release, queue unchanged, day {}"
FIXING = "Repaired the importer so that empty rows parse, with regression test {}"


def cases(text, count, own=0.6, source="journal", grade=None, kind="output", asked=False):
    grades = grade if isinstance(grade, list) else [grade or own] * count
    name = f"{text[:5]}-{source}"
    return [
        GradedCase(f"{name}-{n}", text.format(n), kind, own, source, grades[n], asked)
        for n in range(count)
    ]


def taught(*groups):
    everyone = [case for group in groups for case in group]
    return corrections(everyone, Likeness([case.text for case in everyone]))


@pytest.mark.parametrize(
    ("waiting", "fixing"),
    [(WAITING, FIXING), ("承認待ちのため変更なし {}", "取込処理を修正した {}")],
)
def test_ratings_correct_sessions_like_them_in_any_language_and_leave_the_rest(waiting, fixing):
    rated = cases(waiting, 4, source="rating", grade=0.25, asked=True)
    changes, [lesson] = taught(rated, cases(waiting, 5), cases(fixing, 5))
    assert lesson.is_a_gain and str(lesson).startswith("4 ratings")
    assert str(lesson).endswith("so it is used")
    assert changes.pop(cases(waiting, 1)[0].id) < -0.25
    assert all(change > -0.05 for id, change in changes.items() if id.startswith(fixing[:5]))


@pytest.mark.parametrize("others", [0, 200])
@pytest.mark.parametrize(("failed", "of"), [(3, 20), (15, 100)])
def test_a_few_failures_that_the_owner_picked_out_leave_similar_sessions_be(failed, of, others):
    rated = cases(FIXING, failed, own=0.66, source="rating", grade=0.1)
    changes, _ = taught(rated, cases(FIXING, of - failed, own=0.66), cases(WAITING, others))
    assert min(changes.values()) > -0.02


def test_one_good_rating_among_the_failures_does_not_make_them_a_fair_sample():
    rated = cases(FIXING, 4, own=0.66, source="rating", grade=[0.1, 0.1, 0.1, 0.85])
    assert min(taught(rated, cases(FIXING, 16, own=0.66))[0].values()) > -0.03


@pytest.mark.parametrize(("asked", "unrated"), [(True, 100), (False, 4)])
def test_ratings_teach_in_full_if_trimtab_chose_them_or_few_were_passed_over(asked, unrated):
    rated = cases(WAITING, 4, source="rating", grade=0.25, asked=asked)
    changes, _ = taught(rated, cases(WAITING, unrated), cases(FIXING, 50))
    assert changes["Still-journal-0"] < -0.3


def test_picked_ratings_still_teach_which_kind_of_work_is_the_better():
    poor = cases(WAITING, 3, source="rating", grade=0.25)
    good = cases(FIXING, 3, source="rating", grade=0.85)
    changes, _ = taught(poor, good, cases(WAITING, 100), cases(FIXING, 100))
    assert changes["Still-journal-0"] < -0.2 < 0.2 < changes["Repai-journal-0"]


def test_work_that_is_rated_as_it_was_graded_gains_nothing_from_complaints_about_other_work():
    poor = cases(WAITING, 5, source="rating", grade=0.1)
    fair = cases(FIXING, 3, own=0.65, source="rating")
    changes, _ = taught(poor, fair, cases(WAITING, 50), cases(FIXING, 50, own=0.65))
    assert abs(changes.get("Repai-journal-0", 0)) < 0.01


def test_ratings_that_predict_nothing_correct_nothing():
    rated = cases(WAITING, 8, own=0.55, source="rating", grade=[0.25, 0.85] * 4)
    changes, [lesson] = taught(rated, cases(WAITING, 5))
    assert (changes, lesson.is_a_gain) == ({}, False)


def test_verdicts_bring_unlike_sessions_to_the_judges_scale_but_lift_no_bookkeeping_far():
    scores = [random.Random(n).uniform(0.8, 1) for n in range(20)]
    judged = cases(FIXING, 20, source="judge", grade=scores)
    books = cases("Notes {} " + FIXING.format(""), 1, own=0.25, kind="bookkeeping")
    changes, _ = taught(judged, cases(WAITING, 1), books)
    assert changes["Still-journal-0"] > 0.05
    assert 0 < changes[books[0].id] <= 0.25


def test_a_judge_that_scores_everything_alike_teaches_nothing():
    assert taught(cases(FIXING, 20, source="judge", grade=0.2), cases(FIXING, 5)) == ({}, [])


def test_review_asks_about_the_largest_group_that_no_rating_speaks_for_yet():
    texts = ["An odd one out"] + [WAITING] * 8 + [FIXING] * 5
    assert [texts[n] for n in most_instructive(texts, [], 2)] == [WAITING, FIXING]
    assert [texts[n] for n in most_instructive(texts, [1, 2], 1)] == [FIXING]
    assert sorted(most_instructive(texts, [0], 99)) == list(range(1, 14))
