"""What a session says of work that this repository does not show."""

import pytest

from tests.git.builders import AGENT, PERSON, entry

JOURNAL = "journal/2026-03-02.md"
FIX = "Fixed the pager in `src/pager.py`. Committed as {}."


@pytest.fixture
def begun(repo):
    return repo.commit(-2000, "Begin", "src/pager.py", PERSON)


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("cited", ["4be91c2", "deadbee"])
def test_a_commit_that_does_not_exist_earns_nothing(repo, begun, cited, is_committed):
    text = entry("Pager", FIX.format(cited), "Opened PR #7.")
    repo.write(JOURNAL, text)
    if is_committed:
        repo.commit(0, "Journal", {JOURNAL: text})
    [session] = repo.grades()
    assert session.grade == 0.5
    assert f"no commit {cited}" in session.grade_reasons[-1]


@pytest.mark.parametrize(
    "where", ["4be91c2 in acme/pager", "4be91c2 in the pager repository", "4be91c2 (acme/pager#4)"]
)
def test_a_commit_of_another_repository_is_believed(repo, begun, where):
    repo.write(JOURNAL, entry("Pager", FIX.format(where)))
    assert repo.grades()[0].grade >= 0.6


def test_a_shallow_clone_cannot_say_that_a_commit_is_missing(repo, begun):
    repo.commit(-1000, "More", "a.py", PERSON)
    clone = repo.clone("--depth=1")
    clone.write(JOURNAL, entry("Pager", FIX.format(begun[:7])))
    assert clone.grades()[0].grade >= 0.6


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        ("Journal", "Reviewed https://example.com/acme/lib/pull/12. Found a race in the pool."),
        ("Journal", "I read the pool and reviewed acme/lib#12, and requested changes."),
        ("Review PR #12 of acme/lib", "The lock in pool.py:40 is taken too late."),
        ("review: acme/lib#12, found a race in the pool", "プールの競合を指摘した。"),
    ],
)
def test_a_review_with_a_finding_is_sound_work(repo, begun, subject, text):
    repo.commit(0, subject, {JOURNAL: entry("Session 4", text)}, AGENT)
    assert repo.grades()[0].grade >= 0.6


@pytest.mark.parametrize(
    ("subject", "kind"),
    [
        ("Review acme/lib#12: found a race", "output"),
        ("notes: replied to issue #3", "output"),
        ("Wait for a review of PR #12", "bookkeeping"),
        ("Review the queue", "bookkeeping"),
    ],
)
def test_a_session_of_commits_is_judged_by_their_subjects(repo, begun, subject, kind):
    repo.commit(0, subject, "state/seen.json", AGENT)
    assert repo.grades()[0].kind == kind
