from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.journals.builders import entry_of


@pytest.mark.parametrize(
    ("path", "header", "expected", "source"),
    [
        ("2026-03-04-pager.md", "", "2026-03-04", "name"),
        ("pager_2026_03_04.md", "", "2026-03-04", "name"),
        ("20260304T0930Z_4be91c2a.md", "", "2026-03-04T09:30", "name"),
        ("2026-03-04T09-30-15.md", "", "2026-03-04T09:30:15", "name"),
        ("2026-03-04-session-0018.md", "", "2026-03-04", "name"),
        ("2026-03-04/093015-pager.md", "", "2026-03-04T09:30:15", "folder"),
        ("2026-03-04/session-0018.md", "", "2026-03-04", "folder"),
        ("2026/03/04/pager.md", "", "2026-03-04", "folder"),
        ("2026/03/04.md", "", "2026-03-04", "folder"),
        ("2026-03-04.md", "**Time**: 09:30-10:00", "2026-03-04T09:30", "name"),
        ("2026-03-04.md", "**Time:** 9:30 PM EST", "2026-03-05T02:30", "name"),
        ("2026-03-04/0930.md", "Time: 09:30 (Europe/Sofia)", "2026-03-04T07:30", "folder"),
        ("a.md", "- **Date:** March 4th, 2026", "2026-03-04", "header"),
        ("a.md", "Date: 4 Mar 2026, 09:30 UTC+2", "2026-03-04T07:30", "header"),
        ("a.md", "Date: 04.03.2026", "2026-03-04", "header"),
        ("a.md", "Started: 2026-03-04T09:30:00-05:00", "2026-03-04T14:30", "header"),
        ("a.md", "> Date: 2026-03-04", "2026-03-04", "header"),
        ("a.md", "Timestamp: 1772616600", "2026-03-04T09:30", "header"),
        ("old-2020-01-01/me/journal/a.md", "Date: 2026-03-04", "2026-03-04", "header"),
    ],
)
def test_the_time_is_found_wherever_it_is_written(path, header, expected, source):
    entry = entry_of(f"# Pager\n{header}\n\nFixed it.", path)
    assert entry.time == datetime.fromisoformat(expected).replace(tzinfo=UTC)
    assert (entry.time_source, entry.has_clock_time) == (source, "T" in expected)


@given(
    st.datetimes(datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2090-01-01")),
    st.sampled_from(["%Y-%m-%d/%H%M%S-a", "%Y%m%dT%H%M%SZ", "log-%Y%m%d_%H%M%S", "%Y%m%d%H%M%S"]),
)
def test_a_time_in_a_name_reads_back(moment, layout):
    entry = entry_of("# Pager\nFixed it.", f"journal/{moment.strftime(layout)}.md")
    assert entry.time == moment.replace(microsecond=0, tzinfo=UTC)


def test_the_configured_zone_applies_only_where_none_is_named():
    zone = ZoneInfo("Asia/Tokyo")
    assert entry_of("# Pager", "2026-03-04-0930.md", zone=zone).time.hour == 0
    assert entry_of("# Pager\nTime: 09:31 UTC", "2026-03-04-0930.md", zone=zone).time.hour == 9


def test_an_ambiguous_date_is_not_guessed():
    entry = entry_of("# Pager\nDate: 03/04/2026", "a.md")
    assert entry.time is None
    assert "day/month or month/day" in entry.warning


def test_a_date_in_the_story_is_not_the_sessions():
    assert entry_of("# Pager\nFixed the bug from 2020-01-01.", "session-0018.md").time is None
