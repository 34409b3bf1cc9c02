import pytest

from tests.fleet import script
from tests.git.builders import AGENT, PERSON
from trimtab.inputs.transcripts.scripted import Shell, commit

DAY = 24 * 60
FIRST, SECOND = "Index the titles of books", "Rank the matches by year"
FIRST_ID, SECOND_ID = "a1" * 20, "b2" * 20
BOTH = {"index.py": "1\n", "rank.py": "1\n"}


def ran(repo, *commits, name="s", hour=0):
    """A transcript of commits that are not in the history. Each is a subject and its files."""
    steps = []
    for n, (subject, *paths) in enumerate(commits):
        sha = [FIRST_ID, SECOND_ID, "c3" * 20][n][:7] if name == "s" else f"{hour:06}{n}"
        unseen = [Shell(f"git commit -am '{subject}'", f"[side {sha}] {subject}\n 1 file changed")]
        steps += commit(subject, *paths, sha=sha) if paths else unseen
    repo.write(f"logs/{name}.jsonl", script(name, steps, hour).as_claude_code())


def counts(repo):
    """How many commits each session has."""
    return list(map(len, repo.subjects(transcripts=["logs"])))


def on_a_branch(repo, name, *commits):
    repo.git("checkout", "-qb", name)
    made = [repo.commit(*each, AGENT) for each in commits]
    repo.git("checkout", "-q", "main")
    return made


def merge(repo, branch, minute, message="Merge"):
    repo.git("merge", "-q", "--no-ff", branch, "-m", message, minute=minute)


@pytest.fixture(autouse=True)
def begun(repo):
    repo.commit(-30 * DAY, "Begin", "README", PERSON)


@pytest.mark.parametrize(
    "message",
    [
        FIRST,
        f"Search (#7)\n\n* {FIRST}\n\n* {SECOND}",
        f"Search (!7)\n\n* {FIRST}\n\n* {SECOND}",
        f"Search\n\n{FIRST}\n\nSee merge request shop/books!7",
        f"Search\n\n{FIRST}\n\nReviewed-on: https://example.com/shop/books/pulls/7",
        f"Merged PR 7: {SECOND}",
        f"Merged PR 7: Search\n\n- {FIRST}\n- {SECOND}\n\nRelated work items: #3",
        f"Merged in search (pull request #7)\n\n{FIRST}\n\nApproved-by: Person",
        f"Pull request #7: Search\n\nSquashed commit of the following:\n\n    {FIRST}",
        f"Squashed commit of the following:\n\ncommit {SECOND_ID}\nAuthor: A\n\n    Reworded",
        f"Reworded\n\n(cherry picked from commit {FIRST_ID})",
    ],
)
def test_work_that_is_committed_again_days_later_stays_one_session(repo, message):
    ran(repo, [FIRST], [SECOND])
    repo.commit(3 * DAY, message, BOTH, AGENT)
    assert counts(repo) == [1]


def test_a_rebase_that_resets_the_dates_takes_its_short_subjects_along(repo):
    ran(repo, ["wip"], [FIRST], ["wip"])
    for n, subject in enumerate(["wip", FIRST, "wip", "Something else entirely"]):
        repo.commit(3 * DAY, subject, f"{n}.py", AGENT)
    assert counts(repo) == [3, 1]


def test_a_squash_of_two_sessions_is_no_third(repo):
    ran(repo, [FIRST, "index.py"])
    ran(repo, [SECOND, "rank.py"], name="t", hour=5)
    repo.commit(3 * DAY, f"Search (#7)\n\n* {FIRST}\n\n* {SECOND}", BOTH, AGENT)
    sessions = repo.read(transcripts=["logs"]).values()
    assert [it["git"].commits[0].paths for it in sessions] == [("index.py",), ("rank.py",)]


@pytest.mark.parametrize(("merged_after", "expected"), [(0, [1]), (60, [0, 1])])
def test_a_squash_under_its_own_title_is_known_by_its_files(repo, merged_after, expected):
    ran(repo, [FIRST, "index.py"], [SECOND, "rank.py"])
    on_a_branch(repo, "side", (3 * DAY, "Search", BOTH))
    message = "Merge branch 'side' into 'main'\n\nSearch\n\nSee merge request shop/books!7"
    merge(repo, "side", 3 * DAY + merged_after, message)
    assert counts(repo) == expected


@pytest.mark.parametrize(("more", "expected"), [({}, [1]), ({"extra.py": "1\n"}, [0, 1])])
def test_an_unmarked_squash_needs_three_files_and_no_others(repo, more, expected):
    ran(repo, [FIRST, "index.py", "books.py"], [SECOND, "rank.py"])
    repo.commit(3 * DAY, "Search", BOTH | {"books.py": "1\n"} | more, AGENT)
    assert counts(repo) == expected


def test_a_job_with_one_title_has_its_pull_requests_merged_in_turn(repo):
    for hour in (0, 1):
        ran(repo, ["Update notes"], name=f"s{hour}", hour=hour)
        repo.commit(300 + hour, f"Update notes (#{hour + 1})", "notes.md", AGENT)
    assert counts(repo) == [1, 1]


@pytest.mark.parametrize(
    ("made", "later"),
    [
        (["Update notes", "notes.md"], [(DAY // 2, "Update notes", "notes.md")]),
        (["chore(log): update notes"], [(DAY, "chore(log): update notes", "notes.md")]),
        (["更新笔记"], [(DAY, "更新笔记", "notes.md")]),
        (["Update notes"], [(3 * DAY, "Update notes (#7)", "notes.md")]),
        (["Update notes"], [(300, "Tax (#7)\n\n* Add tax\n\n* Update notes", "tax.py")]),
        (["Update notes"], [(m, f"Update notes (#{m})", "notes.md") for m in (300, 600)]),
        ([FIRST], [(DAY, FIRST, "index.py"), (2 * DAY, FIRST, "index.py")]),
        ([FIRST], [(15 * DAY, FIRST, "index.py")]),
        ([FIRST, "index.py"], [(DAY, FIRST, "other.py")]),
        ([FIRST, "index.py"], [(DAY, "Add tax (#7)", "index.py")]),
    ],
)
def test_a_doubtful_match_leaves_later_work_its_own_session(repo, made, later):
    ran(repo, made)
    for each in later:
        repo.commit(*each, AGENT)
    assert counts(repo) == [0] + [1] * len(later)


def test_a_commit_that_is_still_in_the_history_claims_no_later_one(repo):
    ran(repo, [FIRST])
    repo.commit(0, FIRST, "index.py", AGENT)
    repo.commit(DAY, f"{FIRST} (#7)", "index.py", AGENT)
    assert counts(repo) == [1, 1]


@pytest.mark.parametrize(
    "again",
    [
        [["cherry-pick", "side~", "side"]],
        [["cherry-pick", "-x", "side~", "side"]],
        [["merge", "--squash", "side"], ["commit", "--no-edit", f"--author={AGENT}"]],
        [
            ["merge", "--squash", "side"],
            ["commit", "-m", f"Search (#7)\n\n* {FIRST}\n\n* {SECOND}", f"--author={AGENT}"],
        ],
    ],
)
def test_work_that_the_history_holds_twice_counts_once(repo, again):
    on_a_branch(repo, "side", (0, FIRST, "index.py"), (1, SECOND, "rank.py"))
    repo.commit(2, "Meanwhile", "README", PERSON)
    for command in again:
        repo.git(*command, minute=DAY)
    merge(repo, "side", 2 * DAY)
    assert repo.subjects() == [[FIRST, SECOND]]


def test_a_like_change_on_top_of_the_first_is_more_work(repo):
    repo.commit(-DAY, "Begin the index", "index.py", PERSON)
    repo.commit(0, FIRST, "index.py", AGENT)
    repo.commit(DAY, FIRST, "index.py", AGENT)
    assert repo.subjects() == [[FIRST], [FIRST]]
