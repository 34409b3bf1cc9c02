from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trimtab.core.evidence import Commit, Evidence
from trimtab.grading.ladder import grade_evidence
from trimtab.settings.grading import GradingSettings

FIX = Commit("fix: the parser", ("src/parser.py",))
JOURNAL = Commit("docs(journal): session 12")


def grade(category, **facts):
    return grade_evidence(Evidence(**facts), category, GradingSettings())


@pytest.mark.parametrize(
    ("category", "facts", "kind", "value"),
    [
        ("monitoring", {"tool_calls": 0}, "dead", 0.10),
        ("code", {"tool_calls": 6, "watched_ci": True}, "ci_watch", 0.15),
        ("code", {"tool_calls": 2}, "fruitless", 0.25),
        ("code", {"tool_calls": 2, "commits": (JOURNAL,)}, "bookkeeping", 0.25),
        ("triage", {"tool_calls": 2, "files": ("tasks/a.md",)}, "bookkeeping", 0.25),
        ("monitoring", {"tool_calls": 2}, "restraint", 0.35),
        ("monitoring", {"tool_calls": 3, "commits": (JOURNAL,)}, "restraint", 0.35),
        ("monitoring", {"tool_calls": 2, "tool_failures": 1}, "restraint", 0.35),
        ("monitoring", {"tool_calls": 20, "tool_failures": 3}, "restraint", 0.35),
        ("monitoring", {"tool_calls": 4, "tool_failures": 2}, "fruitless", 0.15),
        ("code", {"files": ("src/state/store.ts",)}, "output", 0.40),
        ("code", {"files": ("a.py", "b.py", "c.py")}, "output", 0.55),
        ("triage", {"interactions": 1}, "output", 0.55),
        ("code", {"commits": (FIX, JOURNAL)}, "output", 0.60),
        ("code", {"commits": (FIX,), "tool_calls": 10, "tool_failures": 2}, "output", 0.50),
        ("code", {"commits": (FIX,), "prs_opened": 1}, "output", 0.756),
        ("code", {"commits": (FIX,) * 5}, "output", 0.60),
        ("code", {"files": ("a.py",), "verified": True}, "output", 0.65),
        ("code", {"commits": (FIX,), "verified": True}, "output", 0.65),
        ("code", {"findings": 1}, "output", 0.60),
        ("code", {"prs_merged": 1}, "output", 0.70),
        ("code", {"published": 5}, "output", 0.83),
        ("code", {"prs_merged": 40}, "output", 0.92),
        ("code", {"prs_merged": 40, "is_account": True}, "output", 0.70),
    ],
)
def test_the_ladder(category, facts, kind, value):
    graded = grade(category, **facts)
    assert (graded.kind, graded.value) == (kind, value)


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        ({"tool_calls": 0, "outage": "529"}, "outage"),
        ({"tool_calls": 0, "answered": True}, "answered"),
        ({}, "no_evidence"),
    ],
)
def test_what_cannot_be_judged_gets_no_grade(facts, reason):
    graded = grade("code", **facts)
    assert (graded.value, graded.ungraded_reason) == (None, reason)


COUNTS = ("prs_opened", "prs_merged", "ci_fixes", "issues_closed", "published", "interactions")


@given(
    st.fixed_dictionaries(dict.fromkeys(COUNTS, st.integers(0, 2))),
    st.sampled_from(COUNTS),
    st.sampled_from(["code", "monitoring"]),
)
def test_more_output_never_lowers_a_grade(counts, grown, category):
    less = Evidence(tool_calls=5, **counts)
    more = replace(less, **{grown: counts[grown] + 1})
    before, after = (grade_evidence(e, category, GradingSettings()).value for e in (less, more))
    assert before <= after
