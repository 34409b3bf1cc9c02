import pytest
from pydantic import ValidationError

from tests.journals.builders import SETTINGS, graded
from trimtab.grading.categories.classifier import Classifier
from trimtab.grading.categories.document import Document
from trimtab.settings import Settings


def classify(settings=SETTINGS, **fields):
    return Classifier(settings).classify(Document(**fields))


@pytest.mark.parametrize(
    ("title", "category"),
    [
        ("Fix flaky sync", "code"),
        ("IMPLEMENTED RETRIES", "code"),
        ("Fix the flaky CI job", "infrastructure"),
        ("Go through open issues", "triage"),
        ("Plan the next quarter", "strategic"),
        ("Write a blog post about docker", "content"),
        ("Compare vector databases", "research"),
        ("Hourly health check", "monitoring"),
        ("Remove unused imports", "cleanup"),
        ("Reply to mentions on Bluesky", "social"),
        ("Reflect on what went wrong", "self-review"),
        ("Nothing to do", "noop"),
        ("Session 9 — Research: fix rates of parser bugs", "research"),
        ("Lorem ipsum", "unknown"),
        ("No bugs fixed", "unknown"),
    ],
)
def test_a_title_or_a_task_names_its_kind_of_work(title, category):
    assert classify(title=title).category == category


def test_no_evidence_is_unknown_never_noop():
    assert (classify().category, classify().source, classify().confidence) == ("unknown", "none", 0)


def test_the_numbered_steps_layout_is_read_through_its_boilerplate():
    result = graded(
        "# Session 12\n```yaml\noutcome: Wrote a blog post on drift\n```\n"
        "### Step 1\n- Restarted the systemd service, fixed the CI pipeline, deployed\n"
        "### Step 3\nRevised the article twice.\n### Deliverables\n1. `blog/drift.md`\n"
        "### Anti-Starvation\nInfrastructure and triage are missing."
    )
    assert (result.category, result.secondary) == ("content", None)
    assert any(reason.startswith("outcome: ") for reason in result.category_reasons)


def test_a_title_outweighs_the_same_evidence_in_the_story():
    assert classify(title="Triaged issues", execution="Researched caches").category == "triage"
    assert classify(execution="Triaged issues", title="Researched caches").category == "research"


def test_a_mixed_session_has_a_secondary_category_and_less_confidence():
    plain = classify(outcome="Triaged the backlog.")
    mixed = classify(outcome="Triaged the backlog. Implemented retries.")
    assert (plain.secondary, {mixed.category, mixed.secondary}) == (None, {"triage", "code"})
    assert mixed.confidence < plain.confidence


def test_reasons_quote_the_phrase_and_name_the_section():
    assert classify(execution="Triaged 12 issues.").reasons == ('execution: "Triaged"',)


def test_looking_is_monitoring_only_when_nothing_was_written():
    commands = ("gh pr list --state open", "cd x && gh run list")
    assert classify(commands=commands).category == "monitoring"
    shipped = classify(commands=commands, paths=("src/a.py",), commit_subjects=("fix: pager",))
    assert (shipped.category, shipped.secondary) == ("code", None)


def test_bookkeeping_counts_toward_no_category():
    chores = {"paths": ("journal/a.md",) * 9, "commit_subjects": ("docs(journal): entry",) * 9}
    assert classify(**chores).category == "unknown"
    assert classify(title="Fix the pager", **chores) == classify(title="Fix the pager")


def test_a_session_that_wrote_something_is_never_noop():
    assert classify(title="Idle cycle", paths=("src/a.py",)).category == "code"


@pytest.mark.parametrize(
    "document",
    [
        {"title": "Paid the three overdue invoices"},
        {"title": "Finance: March"},
        {"paths": ("books/2026/march.md",)},
        {"title": "支付发票"},
    ],
)
def test_users_add_rules_and_lanes_of_their_own(document):
    rules = {"Finance": {"phrases": ["pay|paid ... invoice", "发票"], "paths": "books/"}}
    assert classify(Settings(classifier={"rules": rules}), **document).category == "finance"


def test_a_rule_with_no_words_is_refused():
    with pytest.raises(ValidationError, match="has no word"):
        Settings(classifier={"rules": {"code": {"phrases": ["..."]}}})


def test_writing_about_code_is_not_code():
    story = "The parser handles each request in `read_all`. Its implementation has two bugs."
    assert graded(f"# Session 2\n{story} Analyzed it.").category == "research"
    written = graded(f"# Session 2\n{story} Created `docs/a.md` covering `src/a.py`.")
    assert written.category == "content"
    assert graded(f"# Session 2\n{story} Fixed `src/a.py`.").category == "code"


@pytest.mark.parametrize(
    ("title", "category"),
    [
        ("Roadmap planning retrospective", "self-review"),
        ("Reading notes: deployment at scale", "research"),
        ("Notes cleanup: old research", "cleanup"),
        ("Investigation into the docker pipeline", "research"),
        ("Implement cache cleanup", "code"),
    ],
)
def test_a_titles_head_names_the_work_and_the_rest_its_topic(title, category):
    assert classify(title=title).category == category


def test_comments_are_triage_on_a_tracker_and_conversation_elsewhere():
    assert classify(execution="Responded to the comments on issue #4.").category == "triage"
    assert classify(execution="Responded to the comments on her post.").category == "social"


@pytest.mark.parametrize(
    ("story", "category"),
    [
        ("Now I'll reply to the newest discussion.\n\nBoth went through.", "social"),
        ("Checked the inbox: nothing new. Wrote a sonnet, 110 words.", "content"),
        ("Eliminated two sorries.", "code"),
        ("Holding 2 positions. No trades.", "monitoring"),
        ("The account is suspended.", "noop"),
        ("## Summary\nRestarted the daemon.\n\n| 1 | Ana | Fix the login bug |", "infrastructure"),
    ],
)
def test_agents_of_many_kinds_are_understood(story, category):
    assert graded(f"# Heartbeat 14\n{story}").category == category


def test_a_change_in_unknown_words_is_a_doubtful_guess_at_code():
    read = graded("# Session 2\n## Changes\n- The sprite hits one dot later")
    assert read.category == "code"
    assert read.confidence <= 0.25


def test_notes_are_not_a_denial():
    assert classify(execution="Read the notes, triaged.").category == "triage"


def test_a_stray_note_does_not_make_a_session_content():
    story = {"execution": "Triaged the backlog."}
    assert classify(**story, paths=("sweep.md",)).category == "triage"
    assert classify(**story, paths=("docs/sweep.md",)).category == "content"


def test_plain_text_is_prose_unless_a_build_reads_it():
    assert classify(paths=("outbox/p3.txt",)).category == "content"
    assert classify(paths=("requirements.txt",)).category != "content"
