import json
import sys
from functools import partial

import pytest
from pydantic import ValidationError

from tests.selector.builders import NOW
from trimtab.resources.github import GitHubResource
from trimtab.settings.selector import SelectorSettings
from trimtab.steering.selector.pr_queue import check_pr_queue

# Like gh, it stops at 30 unless it is given a limit.
LISTS = """
flags = dict(zip(sys.argv[3::2], sys.argv[4::2]))
assert sys.argv[1:3] == ["pr", "list"] and flags["--state"] == "open"
count = 1 if flags.get("--author") == "@me" else int(flags["--repo"].split("/")[1])
count = min(count, int(flags.get("--limit", 30)))
days = ["2026-01-01T00:00:00Z"] + ["2026-03-01T00:00:00Z"] * count
print(json.dumps([{"number": n, "createdAt": days[n]} for n in range(count)]))
"""


@pytest.fixture
def gh(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(source):
        (tmp_path / "gh").write_text(f"#!{sys.executable} -S\nimport json, sys, time\n{source}")
        (tmp_path / "gh").chmod(0o755)

    return install


def check(workspace, **settings):
    chosen = SelectorSettings(**settings)
    ask = partial(GitHubResource().open_pull_requests, settings=chosen)
    return check_pr_queue(chosen, workspace, NOW, ask)


@pytest.mark.parametrize(("count", "status"), [(15, "green"), (16, "yellow"), (24, "red")])
def test_the_count_sets_the_colour(tmp_path, gh, count, status):
    gh(LISTS)
    assert check(tmp_path, repositories=[f"o/{count}"]).status == status


def test_every_page_of_every_repository_counts(tmp_path, gh):
    gh(LISTS)
    queue = check(tmp_path, repositories=["o/250", "https://github.com/o/3.git", "o/3"])
    assert (queue.open, queue.stale, queue.repositories) == (253, 2, {"o/250": 250, "o/3": 3})


def test_the_count_can_be_kept_to_one_author(tmp_path, gh):
    gh(LISTS)
    assert check(tmp_path, repositories="o/250", pr_author="@me").open == 1


def test_drafts_do_not_wait_for_review(tmp_path, gh):
    prs = [{"isDraft": True}, {"draft": True}, {"isDraft": False}]
    gh(f"assert 'isDraft' in sys.argv[sys.argv.index('--json') + 1]; print(json.dumps({prs}))")
    assert check(tmp_path, repositories=["o/r"]).open == 1


def test_gh_is_not_run_unless_a_repository_is_configured(tmp_path, gh):
    gh(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert check(tmp_path).status == "unknown"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (None, "not installed"),
        ("sys.exit(4)", "logged out"),
        ("sys.exit('GraphQL: API rate limit exceeded')", "rate limit"),
        ("print('<html>')", "not JSON"),
        ("print('{}')", "no list"),
    ],
)
def test_trouble_with_gh_makes_the_queue_unknown(tmp_path, gh, source, reason):
    if source:
        gh(source)
    queue = check(tmp_path, repositories=["o/1"])
    assert (queue.status, queue.open) == ("unknown", None)
    assert reason in queue.reason


def test_a_slow_gh_is_given_up_on(tmp_path, gh):
    gh("time.sleep(60)")
    assert "took over" in check(tmp_path, repositories=["o/1"], gh_timeout_seconds=0.2).reason


def test_one_failing_repository_does_not_pass_for_a_short_queue(tmp_path, gh):
    gh(LISTS)
    assert check(tmp_path, repositories=["o/2", "o/gone"]).status == "unknown"


@pytest.mark.parametrize(
    "document",
    [
        {"open": 17},
        {"total": 17, "health": "green", "prs": []},
        {"prs": [{"number": 1}] * 17},
        [{"state": "OPEN"}] * 16 + [{"state": None}] + [{"state": "MERGED"}] * 20,
    ],
)
def test_a_file_can_stand_in_for_gh(tmp_path, document):
    (tmp_path / "queue.json").write_text(json.dumps(document))
    queue = check(tmp_path, pr_queue_file="queue.json")
    assert (queue.status, queue.open) == ("yellow", 17)


@pytest.mark.parametrize("text", [None, "", "[1]", '{"open": -1}', '{"open": true}'])
def test_an_unusable_file_is_named(tmp_path, text):
    if text is not None:
        (tmp_path / "queue.json").write_text(text)
    queue = check(tmp_path, pr_queue_file="queue.json")
    assert queue.status == "unknown"
    assert "queue.json" in queue.reason


@pytest.mark.parametrize(
    "settings",
    [
        {"repositories": ["--web"]},
        {"target_shares": {"code": 0.7, "content": 0.7}},
        {"target_shares": {"noop": 0.1}},
    ],
)
def test_senseless_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        SelectorSettings(**settings)
