import pytest

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Raw, Run, Say, Write, session_of
from trimtab.core.evidence import Commit
from trimtab.grading.ladder import grade_evidence
from trimtab.settings.grading import GradingSettings

REPORT = "[main 1a2b3c4] Add a cart\n 1 file changed, 2 insertions(+)"
PULL = "https://github.com/acme/shop/pull/7"
SCAN = (Run("gh pr list"), Run("gh run list --limit 5", "completed success"))


@pytest.fixture
def evidence(tmp_path):
    return lambda *events: session_of(tmp_path, b.claude(Ask("Do your rounds."), *events)).evidence


@pytest.mark.parametrize(
    "run",
    [
        Run("git commit -m 'Add a cart'", REPORT),
        Run("git -C shop -c user.name=x commit -qm 'Add a cart'"),
        Run('git commit -q -m "$(cat <<\'EOF\'\nAdd a cart\n\nIt\'s "new".\nEOF\n)"'),
        Run("git commit -q -F - <<EOF\nAdd a cart\nEOF"),
        Run("git commit -m 'Add a cart' && git push", f"{REPORT}\nerror: failed to push", 1),
        Run("bash -lc 'git commit -m x' 2>&1 | tail -3", REPORT.replace("main", "a (root-commit)")),
        Run("./scripts/safe-commit 'Add a cart'", REPORT),
    ],
)
def test_a_commit_that_succeeded_counts(evidence, run):
    assert [commit.subject for commit in evidence(run).commits] == ["Add a cart"]


@pytest.mark.parametrize(
    "event",
    [
        Say(f"I ran git commit:\n{REPORT}"),
        Run("git log --grep commit", REPORT),
        Run("cat commit.txt", REPORT),
        Run("echo 'x; git commit -m y'", REPORT),
        Run("cat > /tmp/s <<EOF\ngit commit -m y\nEOF"),
        Run("ls # then git commit"),
        Run("git commit --dry-run -m x"),
        Run("git commit -m x", "hook failed", 1),
        Run("git commit -m x || true", "nothing to commit, working tree clean"),
        Run("git commit -m x 2>&1 | tail -1", "lint....Failed"),
        Run("git diff --cached --quiet || git commit -m x"),
    ],
)
def test_a_commit_that_is_mentioned_shown_or_failed_does_not(evidence, event):
    assert evidence(event).commits == ()


def test_an_amended_commit_is_one_commit(evidence):
    amend = Run("git commit --amend -m Better", "[main 5d6e7f8] Better")
    assert evidence(Run("git commit -m x", REPORT), amend).commits == (
        Commit("Better", id="5d6e7f8"),
    )


@pytest.mark.parametrize(
    ("add", "changed", "paths"),
    [
        ("git add journal", 1, ("journal/",)),
        ("git add -A", 1, ("journal/today.md",)),
        ("git add -A", 2, ()),
    ],
)
def test_a_commits_paths_are_given_only_when_all_are_known(evidence, add, changed, paths):
    commit = Run("git commit -m x", f"[main 1a2b3c4] x\n {changed} files changed")
    assert evidence(Write("journal/today.md"), Run(add), commit).commits == (
        Commit("x", paths, "1a2b3c4"),
    )


@pytest.mark.parametrize(
    ("run", "field", "count"),
    [
        (Run("gh pr create --fill", PULL), "prs_opened", 1),
        (Run("gh pr create --fill && gh pr checks", f"{PULL}\npending", 8), "prs_opened", 1),
        (Run("gh pr create --fill || true", f"one already exists:\n{PULL}"), "prs_opened", 0),
        (Run("gh pr view 7 --json url -q .url", PULL), "prs_opened", 0),
        (Run("gh pr merge 7 --squash"), "prs_merged", 1),
        (Run("gh pr merge 7 --auto"), "prs_merged", 0),
        (Run("gh pr merge 7", "not mergeable", 1), "prs_merged", 0),
        (Run("gh issue close 1; gh issue close 2"), "issues_closed", 2),
        (
            Run("for n in 1 2; do gh issue close $n; done", "✓ Closed issue 1\n✓ Closed issue 2"),
            "issues_closed",
            2,
        ),
        (Run("gh -R acme/shop pr review 7 --approve"), "interactions", 1),
        (Run("gh api repos/a/b/issues/7/comments -f body=Thanks"), "interactions", 1),
        (Run("gh api repos/a/b/issues/7/comments"), "interactions", 0),
        (Run("gh pr create --fill 2>&1 | tail -1", PULL), "prs_opened", 1),
        (Run("gh pr create 2>&1 | tail -1", "pull request create failed: x"), "prs_opened", 0),
        (Run("gh pr create 2>&1 | tail -1", "push the branch first"), "prs_opened", 0),
        (Run("gh pr create --fill 2>/dev/null || true"), "prs_opened", 0),
        (Run("gh pr create --fill; echo done", "done"), "prs_opened", 0),
        (Run('url=$(gh pr create --fill); echo "PR: $url"', f"PR: {PULL}"), "prs_opened", 1),
        (Run("gh pr merge 7 2>&1 | tail -1"), "prs_merged", 1),
        (Run("cd x && gh pr merge 7 2>&1 | tail -1", "add the `--admin` flag"), "prs_merged", 0),
        (Run("gh pr merge 7; git pull", "Fast-forward"), "prs_merged", 1),
        (Run("gh pr merge 7; git pull", "#7 is not mergeable\nUp to date"), "prs_merged", 0),
        (Run("gh issue close 7 2>&1 | head -1", "invalid issue format"), "issues_closed", 0),
        (Run("gh pr comment 7 -b ok | cat", f"{PULL}#issuecomment-1"), "interactions", 1),
        (Run("gh pr comment 7 -b ok 2>&1 | cat", "Body cannot be blank"), "interactions", 0),
        (Run("gh api a/issues/7/comments -f body=x | jq .id", "81"), "interactions", 1),
        (Run("gh api a/issues/7/comments -f body=x | jq .id", "null"), "interactions", 0),
        (Run("npm publish 2>&1 | tail -1", "+ cart@1.2.0"), "published", 1),
        (Run("npm publish 2>&1 | tail -1", "npm error A complete log is in"), "published", 0),
        (Run("npm publish"), "published", 1),
        (Run("npm publish --dry-run"), "published", 0),
        (("mcp__github__create_pull_request", {}, "{}", False), "prs_opened", 1),
        (("mcp__github__create_pull_request", {}, "403", True), "prs_opened", 0),
    ],
)
def test_work_on_a_forge_counts_when_its_result_shows_it(evidence, run, field, count):
    assert getattr(evidence(run), field) == count


@pytest.mark.parametrize(
    ("event", "files"),
    [
        (Write("/srv/shop/src/a.py"), ("src/a.py",)),
        (Write("/tmp/probe.py"), ()),
        (Write("/root/.claude/plans/plan.md"), ()),
        (Run("cat > docs/a.md <<'EOF'\n> quoted\nEOF"), ("docs/a.md",)),
        (Run("cd docs && echo hi | tee -a 'my notes.md'"), ("docs/my notes.md",)),
        (Run("cd /tmp && echo hi > a.txt"), ()),
        (Run("sed -i 's/a/b/' a.py b.py"), ("a.py", "b.py")),
        (Run("sed -n 's/a/b/p' a.py 2>/dev/null"), ()),
        (Run("echo 'a > b'; gh pr list > prs.json; make > build.log"), ()),
        (Run("echo x > no/a.md", "bash: no/a.md: No such file or directory", 1), ()),
        (Run("cat > t.py <<EOF\nx\nEOF\npytest t.py", "1 failed", 1), ("t.py",)),
    ],
)
def test_files_count_when_written_in_the_project(evidence, event, files):
    assert evidence(event).files == files


def test_a_commit_after_reading_a_failed_run_is_a_ci_fix(evidence):
    log, commit = Run("gh run view 9 --log-failed", "E assert"), Run("git commit -m x", REPORT)
    assert (evidence(log, commit).ci_fixes, evidence(commit, log).ci_fixes) == (1, 0)


@pytest.mark.parametrize(
    ("option", "output", "fixes"),
    [
        ("--log", "test\tRun\t##[error]Process completed with exit code 1.", 1),
        ("--log | tail", "2 failed, 40 passed", 1),
        ("--log", "42 passed, 0 failed", 0),
        ("--log-failed", "", 0),
    ],
)
def test_the_log_of_a_run_that_passed_makes_no_commit_a_ci_fix(evidence, option, output, fixes):
    log, commit = Run(f"gh run view 9 {option}", output), Run("git commit -m x", REPORT)
    assert evidence(log, commit).ci_fixes == fixes


@pytest.mark.parametrize(
    ("events", "category", "grade"),
    [
        ((*SCAN, Say("Nothing to do.")), "monitoring", 0.35),
        ((*SCAN, Run("gh pr checks 7"), Say("All green.")), "monitoring", 0.35),
        ((*SCAN, Write("journal/today.md"), Say("Quiet.")), "monitoring", 0.35),
        ((*SCAN, Say("Nothing to do.")), "code", 0.25),
        ((*SCAN, Run("git add state/x.json && git commit -m x", REPORT)), "monitoring", 0.25),
        ((Say("Hello."),), "monitoring", 0.10),
        ((("TodoWrite", {}, "", False), Say("OK.")), "monitoring", 0.10),
        ((Run("gh run watch 9"), Say("CI passed; nothing to do.")), "monitoring", 0.15),
        ((Run("gh pr checks 7"), Run("gptodo status"), Say("Still running.")), "code", 0.15),
        ((*SCAN, Run("sleep 60"), SCAN[1], Say("Still running.")), "monitoring", 0.15),
        ((Write("a.py"), Run("git commit -am x", REPORT), Run("gh run watch 9")), "code", 0.60),
    ],
)
def test_restraint_beats_a_token_commit_and_watching_ci(evidence, events, category, grade):
    assert grade_evidence(evidence(*events), category, GradingSettings()).value == grade


@pytest.mark.parametrize(
    ("prompt", "calls", "answered"),
    [
        ("What does the cart do?", (), True),
        ("Explain the cart.", (Run("cat cart.py"),), True),
        ("Can you fix the cart?", (), False),
        ("Do any pull requests need attention?", SCAN, False),
    ],
)
def test_a_question_that_was_answered_is_told_from_work(tmp_path, prompt, calls, answered):
    session = session_of(tmp_path, b.claude(Ask(prompt), *calls, Say("It holds items.")))
    assert session.evidence.answered is answered


def test_a_provider_error_is_an_outage_only_if_the_session_ends_on_it(evidence):
    message = {"model": "<synthetic>", "content": [{"type": "text", "text": "API Error: 529"}]}
    error = Raw({"type": "assistant", "isApiErrorMessage": True, "message": message})
    assert evidence(error).outage == "API Error: 529"
    assert evidence(error, Run("ls"), Say("Done.")).outage is None


def test_the_closing_message_is_read_to_its_end(evidence):
    assert evidence(*SCAN, Say("Checked one. " * 150 + "No action needed.")).found_nothing
    assert evidence(*SCAN, Say("I am blocked until the key arrives.")).blocked
    assert not evidence(*SCAN, Say("It is no longer blocked on review.")).blocked


RED, GREEN = Run("pytest", "1 failed", 1), Run("pytest -q", "9 passed")
CHECK, BROKEN = Run("./check"), Run("./check", "wrong total", 1)


@pytest.mark.parametrize(
    ("events", "errors"),
    [
        ((RED, RED, Write("a.py"), GREEN), 0),
        ((BROKEN, Write("a.py"), CHECK), 0),
        ((GREEN, Write("a.py"), RED), 1),
        ((Write("a.py"), BROKEN, CHECK), 1),
    ],
)
def test_a_failure_that_a_change_then_fixed_is_no_error(evidence, events, errors):
    assert evidence(*events).tool_failures == errors


@pytest.mark.parametrize(
    ("events", "is_sound"),
    [
        ((Run("git rm tests/test_a.py"), GREEN, Run("git commit -qm 'Fix the tests'")), False),
        ((Run("rm -r tests"), GREEN, Run("git commit -am x", REPORT)), False),
        (
            (
                Write("a_test.go"),
                GREEN,
                Run("git commit -am x", REPORT.replace("2 insertions(+)", "9 deletions(-)")),
            ),
            False,
        ),
        ((Write("a.py"), GREEN, Run("rm a.py")), False),
        ((Write("yarn.lock"), GREEN, Run("git commit -am x", REPORT)), False),
        ((Write("a_test.go"), GREEN, Run("git commit -am x", REPORT)), True),
        ((Run("rm test_old.py"), Write("a.py"), GREEN, Run("git commit -qam x")), True),
    ],
)
def test_without_git_deleted_tests_and_lock_files_still_earn_little(evidence, events, is_sound):
    grade = grade_evidence(evidence(RED, *events), "code", GradingSettings())
    assert (grade.value > 0.55) == is_sound
