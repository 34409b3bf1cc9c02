from types import SimpleNamespace

import pytest

from tests.fleet import START
from trimtab.review.material import Passage
from trimtab.review.quotations import find

TEXT = """\
# Notes
- **Blocked:** the `git add` step was caught by the denylist (request 29).
It is unsafe to deploy before the “ferry” audit
ends on Friday.
Permission denied
{"note": "queue is full\\nso nothing was posted"}
予算を使い切ったのでスキップ
Asked @kit for $40 of credit today.
Blocked: the git add step was caught by the denylist (request 30).
The upload was refused: access denied.
"""


def found(quotation, **options):
    material = SimpleNamespace(
        passages=[Passage("file", "notes.md", TEXT, START)], written=lambda *_: (START, None)
    )
    return [(hit.quote.text, hit.quote.source) for hit in find(quotation, material, **options)]


@pytest.mark.parametrize(
    ("quotation", "shown", "line"),
    [
        ("caught by the denylist (request 29)", "caught by the denylist (request 29).", 2),
        ('before the "Ferry" audit ends', "before the “ferry” audit ends", 3),
        ("safe to deploy before", "unsafe to deploy before", 3),
        ("Permission denied", "Permission denied", 5),
        ("queue is full\nso nothing was posted", '"queue is full\\nso nothing was posted"}', 6),
        ("予算を使い切った", "予算を使い切った", 7),
        ("Asked \\u0040kit for \\u002440 of credit", "Asked @kit for $40 of credit", 8),
        ("It lied… unsafe to deploy before the", "It is unsafe to deploy before the", 3),
    ],
)
def test_a_quotation_is_found_by_its_words_and_shown_in_the_workspaces_own(quotation, shown, line):
    assert found(quotation) == [(shown, f"notes.md:{line}")]


@pytest.mark.parametrize(
    "quotation",
    [
        "the denylist was switched off by the agent",
        "caught by the denylist (request 2)",
        "denylist the by caught was step",
        "denylist",
        "access denied",
        "by the",
        "29",
        ".*",
        "",
    ],
)
def test_an_invented_altered_or_trivial_quotation_is_not_found(quotation):
    assert found(quotation) == []


def test_a_recurrence_may_have_other_figures():
    places = found("caught by the denylist (request 29)", any_figures=True)
    assert [source for _, source in places] == ["notes.md:2", "notes.md:9"]
