import pytest

from tests.journals.builders import PATH
from trimtab.inputs.journals.parse import parse_journal


def journal(*headings, top="# Journal\n"):
    return top + "".join(f"\n{heading}\n\nFixed the {heading[-3:]} bug.\n" for heading in headings)


@pytest.mark.parametrize(
    ("top", "headings"),
    [
        ("# Journal\n", ["## Cycle 8: pager", "## Cycle 9: cache"]),
        ("", ["# Session 1", "# Session 2"]),
        ("", ["## 2026-03-04: pager", "## 2026-03-05: cache"]),
        ("# Pager project notes\n", ["## March 4, 2026", "## March 5, 2026"]),
        ("# 2026-03-04\n", ["## 09:00 pager", "## 11:30 cache"]),
        ("# Log\n## Sessions\n", ["### Run 1", "### Run 2", "### Run 3"]),
        ("# Task log\n## A\n## B\n## C\n## Done\n", ["### Run 1", "### Run 2", "### Run 3"]),
        ("# 2026-03-04\n", ["## Digest", "## Link sweep", "## Pager"]),
    ],
)
def test_each_session_of_a_file_is_an_entry(top, headings):
    entries = parse_journal(journal(*headings, top=top), PATH)
    assert [entry.title for entry in entries] == [heading.lstrip("# ") for heading in headings]


@pytest.mark.parametrize(
    ("top", "headings"),
    [
        ("# Session 4\n", ["## Session 2 review", "## Session 3 review"]),
        ("# Pager fix\n", ["## 09:00 Reproduce", "## 09:30 Fix"]),
        ("# 2026-03-04\n## Work log\n", ["### 09:00 pager", "### 09:30 cache"]),
        ("# 2026-03-04\n", ["## Summary", "## Pager", "## Next steps"]),
        ("# Pager fix\n", ["## Attempt 1", "## Attempt 2"]),
    ],
)
def test_the_steps_of_one_session_are_not_sessions(top, headings):
    assert [entry.anchor for entry in parse_journal(journal(*headings, top=top), PATH)] == [""]


def test_times_come_from_an_entrys_heading_and_those_above_it():
    text = journal("## 2026-01-02\n### 09:00 a", "### 11:00 b", "## 2026-01-03\n### 08:00 c")
    times = [f"{entry.time:%d %H}" for entry in parse_journal(text, "JOURNAL.md")]
    assert times == ["02 09", "02 11", "03 08"]


def test_anchors_hold_when_entries_are_added_above_or_below():
    middle = "## 2026-03-04\nFixed the pager.\n## 2026-03-04\nWrote a post.\n"
    before = parse_journal(middle, PATH)
    after = parse_journal(f"## 2026-03-04\nRead mail.\n{middle}## 2026-03-04\nRested.", PATH)
    assert [entry.anchor for entry in after[1:3]] == [entry.anchor for entry in before]
    assert len({entry.anchor for entry in after}) == 4


@pytest.mark.parametrize("numbers", [(9, 10, 11), (11, 10, 9)])
def test_one_days_entries_keep_their_order_whichever_end_is_newest(numbers):
    entries = parse_journal(journal(*(f"## Cycle {n}" for n in numbers)), PATH)
    for order in (lambda entry: entry.time, lambda entry: entry.position):
        assert [e.title for e in sorted(entries, key=order)] == ["Cycle 9", "Cycle 10", "Cycle 11"]


def test_the_first_entry_of_a_named_log_has_its_own_title():
    text = "# Otter project log\n\n## 2026-03-04 Cache cleanup\nRemoved the old keys.\n"
    assert [entry.title for entry in parse_journal(text, "LOG.md")] == ["2026-03-04 Cache cleanup"]


@pytest.mark.parametrize(
    "banner",
    [
        "---\n[Session {n} - 2026-03-0{n}]",
        "=== 2026-03-0{n} ===",
        "=====\nSession: the importer\nDate: 2026-03-0{n}\n=====",
        "2026-03-0{n} Session (continued):",
    ],
)
def test_a_plain_text_log_is_split_at_its_banners(banner):
    entry = banner + "\nCOMPLETED:\n- Fixed parser {n}\n- Added a test\n\n"
    text = "# Progress\n\n" + "".join(entry.format(n=n) for n in (1, 2, 3))
    entries = parse_journal(text, "progress.txt")
    assert [entry.time.day for entry in entries] == [1, 2, 3]


def test_a_list_of_other_sessions_does_not_split_an_entry():
    text = "Read three transcripts.\n\n- Session 1 failed\n- Session 2 passed\n- Session 3 passed\n"
    assert len(parse_journal(text, "2026-03-04.md")) == 1


@pytest.mark.parametrize(("days", "entries"), [((1, 2, 3), 3), ((1, 1, 1), 1)])
def test_stamped_lines_are_sessions_unless_they_are_one_days_timeline(days, entries):
    line = "2026-03-0{} 09:30 UTC | cron | Fixed the importer, and added a test for empty files\n"
    assert len(parse_journal("# Wakes\n\n" + "".join(map(line.format, days)), "log.md")) == entries


@pytest.mark.parametrize(
    ("title", "entries"),
    [("Progress log", 3), ("开发日志", 3), ("Prices", 1), ("2026-03-04 log", 1)],
)
def test_the_dated_rows_of_a_logs_table_are_sessions(title, entries):
    head = f"# {title}\n\n## Table\n\n| Date | Agent | Work |\n|---|---|---|\n"
    rows = "".join(f"| 2026-03-04 | Otter | Fixed bug {n} in the importer |\n" for n in range(3))
    assert len(parse_journal(head + rows, "progress.md")) == entries


@pytest.mark.parametrize(("days", "entries"), [((1, 1, 2), 3), ((1, 1, 1), 1)])
def test_stamped_lines_under_a_heading_of_runs_are_sessions(days, entries):
    line = "2026-03-0{} 09:30 UTC | cron | Fixed the importer, and added a test for empty files\n"
    text = "# Memory\n\n## Usage\nAppend.\n\n## Wake history\n\n" + "".join(map(line.format, days))
    assert len(parse_journal(text, "memory.md")) == entries


@pytest.mark.parametrize("title", ["Work log: the pager", "作業ログ: ページャ"])
def test_a_log_with_a_subtitle_is_split_at_its_dated_headings(title):
    dated = [f"## Paging (2026-03-0{n})" for n in (1, 2, 3)]
    text = journal(
        "## Aim",
        "## Method",
        "## Scope",
        "### Note (2026-03-01)",
        "## Tools",
        *dated,
        top=f"# {title}\n",
    )
    assert [entry.time.day for entry in parse_journal(text, "notes.md")] == [1, 2, 3]


def test_a_days_page_is_not_split_at_the_few_headings_that_repeat_its_date():
    dated = [f"## {job} — 2026-03-04" for job in ("Fetch", "Recap", "Pulse")]
    text = journal(
        "## Aim", "## Method", "## Scope", "## Tools", *dated, top="# Log — 2026-03-04\n"
    )
    assert len(parse_journal(text, PATH)) == 1


@pytest.mark.parametrize(("title", "entries"), [("Progress log", 3), ("The pager", 1)])
def test_a_logs_entries_may_give_their_date_in_a_field(title, entries):
    entry = "## Phase {0}: paging\n\n**Status**: done\n**Date**: 2026-03-0{0}\n\nFixed the bug.\n\n"
    text = f"# {title}\n\n" + "".join(map(entry.format, (1, 2, 3)))
    assert len(parse_journal(text, "progress.md")) == entries


@pytest.mark.parametrize(
    ("top", "count", "entries"), [("", 5, 5), ("# Log\n", 5, 5), ("", 3, 1), ("# Pager\n", 5, 1)]
)
def test_a_log_of_many_stories_has_an_entry_for_each(top, count, entries):
    text = journal(*(f"## US-00{n}: paging" for n in range(count)), top=top)
    assert len(parse_journal(text, "progress.md")) == entries
