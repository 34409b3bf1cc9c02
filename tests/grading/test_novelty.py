"""Each session is compared with those before it."""

from datetime import date, timedelta

import pytest

from tests.journals.builders import SETTINGS, entry_of
from trimtab.grading.grader import Grader
from trimtab.grading.novelty import LEDGER_FROM, WINDOW, Trace, novelty_of, phrases_of
from trimtab.grading.session_inputs import SessionInputs
from trimtab.grading.standalone import SOME_TIME
from trimtab.grading.tables import novelty

DIGEST = "# Digest {0}\nWrote the digest of {0} threads, and published the post on the forum.\n"


def trace(name, text="", *documents):
    return Trace(name, phrases_of(text), frozenset(documents), frozenset())


def graded_in_turn(texts):
    earlier, sessions = [], []
    for n, text in enumerate(texts):
        inputs = {"grading": SETTINGS.grading, "journal": entry_of(text)}
        earlier.append(SessionInputs(f"day-{n}", SOME_TIME, **inputs).trace())
        compared = novelty_of(earlier[-1], earlier[:-1])
        sessions.append(
            Grader(SETTINGS).grade(SessionInputs("", SOME_TIME, compared=compared, **inputs))
        )
    return sessions


@pytest.mark.parametrize(
    "text",
    [
        DIGEST,
        "# 報告 {0}\n本日も{0}件の投稿を確認し、運用ルールを見直して計画に反映した。\n",
        "# Bericht {0}\nHeute habe ich {0} Texte gelesen und dann den Plan neu geordnet.\n",
        "# Session {0}\nStill blocked on the staging key. {0} tests green.\n",
    ],
)
def test_saying_it_again_with_new_figures_is_churn_in_any_language(text):
    first, *_, last = graded_in_turn(text.format(n) for n in range(20))
    assert last.grade == 0.25 < first.grade
    assert "day-18" in " ".join(last.grade_reasons)


def test_restraint_is_exempt():
    idle = "# Session {}\nChecked the queue: every task is waiting on review. Nothing to do.\n"
    assert {s.grade for s in graded_in_turn(idle.format(n) for n in range(20))} == {0.35}


def test_what_was_said_before_the_window_is_new_again():
    said, others = trace("old", "the same words"), [trace(f"{n}") for n in range(WINDOW)]
    assert novelty_of(said, [said, *others[1:]]).share == 0
    assert novelty_of(said, [said, *others]).share == 1


def test_a_file_that_session_after_session_writes_is_a_ledger():
    earlier = [trace(f"{n}", "", "plan.md") for n in range(LEDGER_FROM)]
    today = trace("today", "", "plan.md", "guide.md")
    assert novelty_of(today, earlier).ledgers == ("plan.md",)
    assert novelty_of(today, earlier[1:]).ledgers == ()


def test_a_run_compares_only_with_earlier_sessions_and_equals_a_rebuild(
    fleet, tmp_path, monkeypatch
):
    def write(days):
        for day in days:
            fleet.write(f"journal/{date(2025, 1, 1) + timedelta(day)}.md", DIGEST.format(day))

    monkeypatch.setattr(novelty, "STRETCH", WINDOW)
    write([1, *range(3, 2 * WINDOW)])
    fleet.run()
    first = fleet.sessions["journal/2025-01-02.md"]
    assert first["grade"] >= 0.6

    write([2, *range(2 * WINDOW, 2 * WINDOW + 5)])
    fleet.run()
    assert fleet.sessions["journal/2025-01-02.md"] == first
    assert "journal/2025-01-03.md" in fleet.cli("explain", "journal/2025-01-04.md").output
    monkeypatch.undo()
    assert fleet.sessions == fleet.rebuilt_result(tmp_path / "again")[1]
