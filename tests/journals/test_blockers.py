import pytest

from tests.fleet import START
from tests.journals.builders import SETTINGS, entry_of
from trimtab.grading.describe import blockers_of
from trimtab.grading.session_inputs import SessionInputs


def blockers_said(text, shipped=True):
    session = SessionInputs("s", START, SETTINGS.grading, journal=entry_of(text))
    return blockers_of(session, shipped=shipped, blocked=False)


WORK = "# Session 3\n\nFixed the pager.\n\n"


@pytest.mark.parametrize("heading", ["Next steps", "Assessment", "Task selection", "Summary"])
@pytest.mark.parametrize(
    "said", ["Setup is blocked on the owner.", "Await staging credentials.", "Blocker: no key"]
)
def test_a_blocker_is_read_under_any_heading(heading, said):
    assert blockers_said(f"{WORK}## {heading}\n\n- {said}\n") == (said,)


def test_a_listed_blocker_is_told_once_and_says_what_it_is():
    listed = "## Blockers\n\n- No signing key\n- Setup is stuck\n"
    assert blockers_said(WORK + listed) == ("Blocker: No signing key", "Setup is stuck")


@pytest.mark.parametrize(
    "said",
    [
        "Setup is no longer blocked.",
        "Setup isn't blocked.",
        "Moved setup from blocked to active.",
        "**Blockers**: None",
        "## Status\n\nBlocked on: nothing",
        "## Blockers\n\nNone here. The next lemma is hard.",
        "## Blockers\n\nNone. The next lemma is hard.",
        "```\nerror: blocked by policy\n```",
        "> Say so when a task is blocked.",
    ],
)
def test_what_is_over_denied_or_quoted_is_no_blocker(said):
    assert blockers_said(WORK + said, shipped=False) == ()


def test_waiting_for_a_review_holds_up_only_a_session_that_got_nothing_done():
    said = "PR #7 is awaiting review."
    assert blockers_said(WORK + said) == ()
    assert blockers_said(WORK + said, shipped=False) == (said,)
