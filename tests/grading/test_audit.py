import random
from datetime import UTC, datetime

from trimtab.alerts.watch import watch
from trimtab.core.session import Session
from trimtab.grading.audit import audit, audit_sentences, contrary_own_grade, flat_own_grade
from trimtab.settings import Settings

NOW = datetime(2026, 3, 2, tzinfo=UTC)


def own(grade, **fields):
    usual = {"grade": grade, "evidence_grade": grade, "grade_source": "journal", "kind": "output"}
    return Session("id", NOW, **usual | fields)


def rated(grade, rating):
    return own(grade, rating=rating, grade_source="rating")


def test_each_witness_is_compared_by_the_pairs_that_the_grade_puts_in_its_order():
    ratings = [rated(0.7, "high")] * 3 + [rated(0.3, "churn")] * 3 + [rated(0.7, "failed")]
    verdicts = [own(1 - score, judge_score=score) for score in (0.2, 0.2, 0.2, 0.8, 0.8, 0.8, 0.8)]
    # Git feeds the grade, so it is no witness to it.
    commits = [own(0.6, git_lines=lines) for lines in (0, 0, 0, 5, 50, 500)]
    found = audit([*ratings, *verdicts, *commits], [], is_judged=False)
    assert {n: a.auc for n, a in found.agreement.items()} == {"ratings": 0.875, "judge": 0}
    assert "88% with your ratings (7 sessions)" in audit_sentences(found)[0]
    assert "88% with your ratings" in found.trust


def test_the_word_of_caution_is_only_for_trimtabs_own_grades_without_a_judge():
    assert "can misjudge" in audit([own(0.6)], [], is_judged=False).trust
    assert audit([own(0.6)], [], is_judged=True).trust is None
    assert audit([own(0.6, grade_source="recorded")], [], is_judged=False).trust is None


def test_a_long_run_of_identical_own_grades_is_flat_but_clean_scans_are_not():
    varied = [own(grade) for grade in (0.25, 0.6, 0.7) * 30]
    fault = flat_own_grade(varied + [own(0.6)] * 74)
    assert "0.60 for 74 of the last 74" in fault.message
    assert not flat_own_grade([own(0.6)] * 74 + varied)
    assert not flat_own_grade([own(0.35, kind="restraint")] * 74)


def test_a_grade_that_runs_against_a_witness_is_reported_and_a_noisy_one_is_not():
    inverted = [own(0.56, judge_score=0.9), own(0.63, judge_score=0.2)] * 6
    fault = contrary_own_grade(inverted)
    assert "disagrees with the judge" in fault.message
    noise = random.Random(0).gauss
    for _ in range(50):
        weak = [own(noise(0.5 + 0.1 * good, 0.15), judge_score=good) for good in (0, 1) * 15]
        assert not contrary_own_grade(weak)


def test_both_faults_raise_an_alert_that_withholds_nothing():
    for check, sessions in {
        "flat_own_grade": [own(0.6)] * 74,
        "contrary_own_grade": [rated(0.3, "high"), rated(0.7, "churn"), own(0.5)] * 5,
    }.items():
        found = watch(sessions, Settings(), NOW)
        assert check in [alert.check for alert in found.alerts] and not found.set_aside


def test_with_no_witness_the_grade_is_not_said_to_pass():
    assert "contrary_own_grade" not in watch([own(0.6)] * 9, Settings(), NOW).applied
