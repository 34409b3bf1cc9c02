import pytest

from tests.journals.builders import CODE_SESSION, category_and_grade, entry_of, graded
from trimtab.core.evidence import Commit
from trimtab.inputs.bookkeeping import path_role
from trimtab.inputs.journals.boilerplate import RECURRING_FROM, recurring_lines
from trimtab.inputs.journals.evidence import journal_evidence
from trimtab.settings.grading import GradingSettings


def evidence_of(work):
    return journal_evidence(entry_of(f"# Session 3\n## Work\n{work}"))


@pytest.mark.parametrize(
    ("work", "field", "expected"),
    [
        ("- Opened PR #7 for the pager\n- PR #7 created", "prs_opened", 1),
        ("I reviewed and merged PRs #7 and #8.", "prs_merged", 2),
        ("- Closed #1, #2 and #3 as duplicates", "issues_closed", 3),
        ("- Published the post on drift", "published", 1),
        ("- Fixed the failing build", "ci_fixes", 1),
        ("- Replied to 2 questions\n- Filed issue #4", "interactions", 3),
        ("- Rewrote `src/a.py`\n- Tidied up, then updated a.py", "files", ("src/a.py",)),
        ("| File | Change |\n|-|-|\n| `src/a.py` | cache |", "files", ("src/a.py",)),
        ("- [x] Add the login form\n- [x] Read the notes\n- [ ] Add logout", "other_output", 1),
        ("### Commits\n```\n4be91c2 fix: pager\n```", "commits", (Commit("fix: pager"),)),
    ],
)
def test_reported_work_is_counted_once(work, field, expected):
    assert getattr(evidence_of(work), field) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Read commit 4be91c2 and PR #7.",
        "I will open a PR tomorrow. Next: fixed width in `a.py`.",
        "PR #7 was merged by the maintainer.",
        "PR #7 landed on Monday.",
        "1. **PR #7** - Wrap lines (merged 10:00 UTC)",
        "Closed PR #7.",
        "Opened no PRs. No files changed.",
        "- [ ] Added tests",
        "> Opened PR #7",
        "```\nFixed a.py, committed 4be91c2\n```",
        'The mail said "we tested it, and merged PR #7 today".',
        "Added a cache in `a.py`, then reverted it.",
        "## Deliverables\n- None",
    ],
)
def test_plans_quotations_denials_and_others_work_are_not_output(text):
    assert graded(f"# Pager\n## Work\nChecked the pager.\n\n{text}").deliverables == 0


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("# Session 3\nThe session crashed at startup, with no tool calls.", "dead"),
        ("# Session 3\nChecked CI on PR #7: still running. Waiting for checks.", "ci_watch"),
        ("# Session 3\n- Updated the state file\n- Committed 4be91c2", "bookkeeping"),
        (
            "# Session 3\nNo work available.\n- Updated `state/now.md`\n- Opened PR #7",
            "bookkeeping",
        ),
        ("# Session 3\n## Commits\n- chore(journal): session 3", "bookkeeping"),
        ("# Fix the pager\nTried three approaches, and gave up.", "fruitless"),
        ("# Fix the pager\n**Outcome**: Failed.\n## Work\n- Edited `a.py`", "fruitless"),
        ("# Health check\nChecked the dashboards. The run timed out.", "fruitless"),
        (
            "# Health check\nChecked the dashboards. Nothing to do.\n- Wrote the journal",
            "restraint",
        ),
        ("# Fix the pager\n## Work\nStatus: in progress\n\nThe pager is slow.", "fruitless"),
        ("# Session 3\nEvery task is waiting on review.", "restraint"),
        ("# Session 3\nThe first attempt failed. Fixed the race. Waiting for CI.", "output"),
        ("# Fix idle connections\nFixed the leak. The release is blocked on review.", "output"),
        ("# Journal parser\n- Implemented the journal parser in `src/journal.py`", "output"),
    ],
)
def test_output_churn_restraint_and_failure_are_told_apart(text, kind):
    assert graded(text).kind == kind


def test_a_few_words_that_are_not_understood_are_ungraded_rather_than_bad():
    assert category_and_grade("# 解析器\n完成了") == ("unknown", None)


def test_being_blocked_is_noted_without_undoing_the_work():
    evidence = evidence_of("- Opened PR #7\n## Blockers\n- The staging password")
    assert (evidence.blocked, evidence.prs_opened) == (True, 1)
    assert not evidence_of("- Opened PR #7\n## Blockers\nNone.").blocked


SESSIONS = [
    CODE_SESSION,
    "# Session 42\n\n## Summary\n- Checked CI and the inbox\n- Nothing to do\n",
    "# Session 43\n\n- Wrote a blog post on drift\n- Published the post\n",
]
STATUS = "- Restarted the systemd service; merged PR #1\n- All blocked. Timeout: 10% failed\n"
DRAFT = "Session failed: timeout. Closed 3 issues, deployed docker, gave up."
CHANGES = {
    "assessment": lambda text: f"{text}\n## Step 1 — Friction Analysis & Loose Ends\n{STATUS}",
    "status": lambda text: f"{text}\n## System status\n{STATUS * 100}",
    "numbers": lambda text: text.replace("\n- ", "\n1. "),
    "bold": lambda text: "\n".join(
        f"**{line[2:]}**" if line.startswith("- ") else line for line in text.split("\n")
    ),
    "quote": lambda text: f"{text}\nI drafted this reply:\n\n> {DRAFT}\n",
    "fence": lambda text: f"{text}\n## A reply\n```\n## Outcome\n{DRAFT}\n```\n",
    "blank lines": lambda text: text.replace("\n", "\n\n"),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("text", SESSIONS)
def test_boilerplate_formatting_and_quotations_move_neither_label_nor_grade(text, change):
    assert category_and_grade(CHANGES[change](text)) == category_and_grade(text)


def test_lines_that_recur_under_an_unknown_heading_carry_no_weight():
    routine = "\n## Morning round\n- Restarted {} docker containers\n- Upgraded the CI runner\n"
    idle = "# Session 1\nChecked the inbox. Nothing to do.\n"
    recurring = recurring_lines(entry_of(idle + routine.format(n)) for n in range(RECURRING_FROM))
    assert category_and_grade(idle + routine.format(9))[0] == "infrastructure"
    fresh = "# Session 1\nChecked the alerts. Nothing to do.\n"
    assert category_and_grade(fresh + routine.format(9), recurring) == category_and_grade(fresh)


@pytest.mark.parametrize("text", [*SESSIONS, "# Session 1\n- Fixed the bug in the pager"])
def test_a_fleet_whose_journals_are_all_alike_is_still_read(text):
    recurring = recurring_lines([entry_of(text)] * RECURRING_FROM)
    assert recurring
    assert category_and_grade(text, recurring) == category_and_grade(text)


HELD = "# Session 8\n**Status**: quota reached, so no posts today\n## Work\n"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (HELD + "- Fixed the date parser", "output"),
        (HELD + "- Updated `docs/guide.md`", "output"),
        (HELD + "- Checked the inbox. Nothing to do.", "restraint"),
        ("# Session 8\nRe-verified the release. All tests still pass.", "bookkeeping"),
        ("# Session 8\nRe-verified the release. Filed issue #4.", "output"),
        ("# Session 8\nWaiting for CI. Posted a status comment on PR #7.", "ci_watch"),
        ("# Session 8\n## Commits\n- 4be91c2 ci: retrigger checks", "bookkeeping"),
        ("# Session 8\n## Files created\n- `MEMORY.md`\n- Ten short sections", "bookkeeping"),
    ],
)
def test_marking_time_is_not_output(text, kind):
    assert graded(text).kind == kind


@pytest.mark.parametrize(
    "text",
    [
        "Checked the forum. I could not post. Saved `session-report.md`.",
        "Checked the forum.\n\nNow let me reply to the first post:",
    ],
)
def test_being_refused_or_cut_off_is_not_restraint(text):
    assert evidence_of(text).failed


@pytest.mark.parametrize("work", ["Replies sent: 2", "Published 2 comments", "Left two comments"])
def test_comments_count_as_comments_however_they_are_reported(work):
    assert (evidence_of(work).interactions, evidence_of(work).published) == (2, 0)


def test_news_in_a_heading_is_not_the_sessions_own_work():
    assert not evidence_of("### Python 3.14 Released\nIt is faster.").published


@pytest.mark.parametrize(
    "text",
    [
        "## Outcome\nAPI error 529 overloaded; session could not start.",
        "API Error: 500 Internal server error",
        "The session failed to start: quota exhausted.",
        "## Result\nCredit balance is too low.",
    ],
)
def test_a_journal_of_nothing_but_a_providers_error_has_no_grade(text):
    session = graded(f"# Session\n\n{text}\n")
    assert (session.grade, session.ungraded_reason) == (None, "outage")


@pytest.mark.parametrize(
    "work",
    [
        "Fixed the retry on API error 529, in `src/client.py`.",
        "Checked the logs: one API error 529 overnight.",
        "Could not post: rate limit exceeded.",
        "The session could not start: the start script has a typo.",
    ],
)
def test_an_error_that_a_session_met_or_studied_is_no_outage(work):
    assert evidence_of(work).outage is None


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("docs/sessions/overview.md", "output"),
        ("site/doc/guide/tasks/scheduling.md", "output"),
        ("docs/sessions/2026-03-04.md", "state"),
        ("docs/tasks/task-7.md", "state"),
        ("docs/state/current.md", "state"),
        ("docs/state/counters.json", "state"),
        ("docs/STATUS.md", "state"),
        ("src/context/plan-2026-03-04T09-30-00Z.md", "journal"),
        ("posts/2026-03-04-tides.md", "output"),
        ("memory/docs/people.md", "state"),
        ("sessions/overview.md", "state"),
    ],
)
def test_a_chapter_of_the_manual_is_output_whatever_its_folder_is_called(path, role):
    assert path_role(path, GradingSettings()) == role


def test_a_folder_under_docs_can_be_named_as_state():
    settings = GradingSettings(state_paths=("docs/sessions/",))
    assert path_role("docs/sessions/overview.md", settings) == "state"


@pytest.mark.parametrize(("opening", "is_blocked"), [("None here.", False), ("CI is red.", True)])
def test_a_remark_after_no_blockers_is_no_blocker(opening, is_blocked):
    entry = entry_of(f"# Proof\n\n## Blockers\n\n{opening} The next lemma is the hardest piece.\n")
    assert ("blocked" in entry.stances) is is_blocked
