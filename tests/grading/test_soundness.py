"""What a transcript must show for a fix to be sound, and for stopping to be restraint."""

import pytest

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Run, Say, Write, session_of
from trimtab.grading.ladder import grade_evidence
from trimtab.settings.grading import GradingSettings

EDIT = Write("/srv/shop/src/cart.py")
LOOK = Run("git log -3", "1a2b3c4 Trim the index")
EXPLAINED = Say("Another session trimmed the index an hour ago, so there is nothing to do.")


@pytest.fixture
def evidence(tmp_path):
    return lambda *events: session_of(tmp_path, b.claude(Ask("Do your work."), *events)).evidence


def grade(evidence, category="code"):
    return grade_evidence(evidence, category, GradingSettings())


@pytest.mark.parametrize(
    "command",
    ["pytest -q", "cd app && uv run python -m pytest", "CI=1 npm run test | tail", "go test ./..."],
)
def test_tests_that_pass_after_a_change_verify_it(evidence, command):
    assert evidence(EDIT, Run(command, "12 passed, 0 failed")).verified


@pytest.mark.parametrize(
    "events",
    [
        [EDIT, Say("All 40 tests pass.")],
        [Run("pytest", "40 passed"), EDIT],
        [EDIT, Run("pytest", "40 passed"), EDIT, Run("pytest", "", 1)],
        [EDIT, Run("pytest | tail -1", "2 failed, 38 passed")],
        [EDIT, Run("grep pytest setup.cfg", "pytest")],
    ],
)
def test_a_claim_an_earlier_pass_or_a_hidden_failure_verifies_nothing(evidence, events):
    assert not evidence(*events).verified


@pytest.mark.parametrize("lane", ["code", "infrastructure", "content"])
def test_saying_why_there_is_nothing_to_do_is_restraint_in_any_lane(evidence, lane):
    noted = Write("/srv/shop/journal/today.md")
    assert grade(evidence(LOOK, noted, EXPLAINED), lane).value == 0.35
    assert grade(evidence(LOOK, Say("Nothing to do.")), lane).value == 0.25


@pytest.mark.parametrize(
    "ending",
    [
        [Run("cat crash.log"), Ask("[Request interrupted by user]")],
        [Run("gh pr list", "This command requires approval", 1), EXPLAINED],
        [Write("/srv/shop/NOTES.md", failed=True), Say("I have created NOTES.md.")],
    ],
)
def test_being_interrupted_or_refused_is_not_restraint(evidence, ending):
    assert grade(evidence(LOOK, *ending), "research").kind == "fruitless"


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("The total is wrong at `src/cart.py:42`, which drops the last item.", 0.60),
        ("I found two real bugs in the rounding.", 0.60),
        ("I read it all, and found nothing.", 0.35),
    ],
)
def test_a_review_that_finds_something_is_sound_work(tmp_path, reply, value):
    log = b.claude(Ask("Review the cart."), Run("cat src/cart.py"), Say(reply))
    assert grade(session_of(tmp_path, log).evidence).value == value
