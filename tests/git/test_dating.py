import os
from datetime import UTC, datetime, timedelta, timezone

import pytest

from tests.git.builders import Repo, at, entry

LOG = "journal/log.md"


def times(repo, **options):
    return [session["time"] for session in repo.read(**options).values()]


def keep_a_log(repo, titles):
    """Newest first, an entry every 100 minutes."""
    text = ""
    for n, title in enumerate(titles):
        text = entry(title, f"Mended part {'abcdef'[n]} of the parser.") + text
        repo.commit(100 * n, "Entry", {LOG: "# Journal\n\n" + text})
    return "# Journal\n\n" + text


def test_each_entry_of_a_log_keeps_its_commits_time_through_an_edit_and_a_move(repo):
    text = keep_a_log(repo, ["Day 1: **start**", "Day 2 — `parse`", "Day 2 — `parse`", "Day 3"])
    repo.commit(900, "Reword", {LOG: text.replace("Mended", "Fixed").replace("—", "-")})
    repo.git("mv", LOG, "journal/diary.md")
    repo.git("commit", "-qm", "Move", minute=1000)
    assert times(repo) == [at(0), at(100), at(200), at(300)]


def test_an_entry_that_is_not_committed_yet_has_the_files_time(repo):
    text = keep_a_log(repo, ["Day 1", "Day 2"])
    repo.write(LOG, text.replace("## Day 2", entry("Day 3") + "## Day 2"))
    os.utime(repo.root / LOG, (0, at(500).timestamp()))
    assert [s["time_source"] for s in repo.read().values()] == ["git", "git", "mtime"]
    repo.git("commit", "-qam", "Entry", minute=600)
    assert times(repo) == [at(0), at(100), at(600)]


def test_as_of_its_commit_shows_an_entry_and_hides_the_next(repo):
    keep_a_log(repo, ["Day 1", "Day 2", "Day 3"])
    assert times(repo, as_of=at(100)) == [at(0), at(100)]


def test_a_partial_clone_counts_back_one_commit_for_each_entry(repo):
    keep_a_log(repo, ["Day 1", "Day 2", "Day 3"])
    assert times(repo.clone("--filter=blob:none")) == [at(0), at(100), at(200)]


def test_a_commit_gives_the_hour_of_its_own_day_and_never_changes_the_day(repo):
    files = {f"journal/2026-03-0{day}-work.md": entry("Work") for day in (1, 2)}
    repo.commit(0, "Entries", files)
    assert times(repo) == [datetime(2026, 3, 1, tzinfo=UTC), at(0)]


def test_an_entry_cannot_be_newer_than_its_commit(repo):
    repo.commit(0, "Entry", {"journal/2026-03-20-work.md": entry("Work")})
    repo.commit(9, "Batch", {f"journal/2026-03-2{n}-more.md": entry("Work") for n in range(1, 6)})
    sessions = repo.read()
    assert list(sessions) == sorted(sessions)
    assert max(session["time"] for session in sessions.values()) == at(9)
    assert min(session["time"] for session in sessions.values()) == at(0)


def journal_in_a_zone(repo, commit_hours, written_hours, suffix=""):
    """Three entries, each committed 20 minutes after the time that it gives."""
    commits, written = (timezone(timedelta(hours=it)) for it in (commit_hours, written_hours))
    for n in range(3):
        title = f"{at(300 * n).astimezone(written):%Y-%m-%d %H:%M}{suffix} Work"
        repo.commit(300 * n + 20, "Entry", {f"journal/part-{'abc'[n]}.md": f"# {title}\n\nDone.\n"})
        date = at(300 * n + 20).astimezone(commits).isoformat()
        repo.git("commit", "-q", "--amend", "--no-edit", f"--date={date}")


@pytest.mark.parametrize("hours", [-7, -3.5, 1, 5.75])
@pytest.mark.parametrize("is_local", [True, False])
def test_times_with_no_zone_are_on_the_committers_clock_only_if_they_fit_it(repo, hours, is_local):
    journal_in_a_zone(repo, hours, hours if is_local else 0)
    assert times(repo) == [at(0), at(300), at(600)]


@pytest.mark.parametrize("written_hours", [-6, 0])
def test_an_agent_that_commits_in_utc_may_write_in_its_owners_zone(repo, written_hours):
    repo.git("commit", "-qm", "Begin", "--allow-empty", "--date=2026-02-01T09:00:00-06:00")
    journal_in_a_zone(repo, 0, written_hours)
    assert times(repo) == [at(0), at(300), at(600)]


@pytest.mark.parametrize(("suffix", "zone"), [(" UTC", "UTC"), ("", "Atlantic/Reykjavik")])
def test_a_zone_that_is_given_is_believed_over_the_commits(repo, suffix, zone):
    journal_in_a_zone(repo, -7, -7, suffix)
    assert times(repo, timezone=zone) == [at(minute - 420) for minute in (0, 300, 600)]


@pytest.mark.parametrize(
    ("first", "second", "minutes_later", "sessions"),
    [
        ("09:00 Inbox", "09:00 Build", 5, 2),
        ("09:00 Inbox", "09:01 Build", 5, 3),
        ("09:00 Run 4", "09:00 Run 5", 5, 3),
        ("09:00 Inbox\n\nAgent: scout", "09:00 Build\n\nAgent: smith", 5, 3),
        ("09:00 Inbox", "09:00 Build", 3000, 3),
    ],
)
def test_entries_of_one_minute_and_one_commit_are_one_session(
    repo, first, second, minutes_later, sessions
):
    text = entry("2026-03-01 09:00 Begin")
    repo.commit(-1440, "Entry", {LOG: text})
    text += entry(f"2026-03-02 {first}", "No mail.")
    text += entry(f"2026-03-02 {second}", "- Wrote the pager.", "- Tested it on long lists.")
    repo.commit(minutes_later, "Entries", {LOG: text})
    assert len(repo.read()) == sessions


def test_a_journal_in_another_repository_is_dated_by_that_one(repo, tmp_path):
    other = Repo(tmp_path / "other")
    other.commit(7, "Entry", {"notes/a.md": entry("Work")})
    other.git("mv", "notes/a.md", "notes/zé b.md")
    other.git("commit", "-qm", "Move", minute=99)
    assert times(repo, journals=[str(other.root / "notes")]) == [at(7)]
