import pytest

from trimtab.core.times import parse_time


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2026-06-30T24:00:00Z", "2026-07-01 00:00"),
        ("2026-06-01T24:30:45+02:00", "2026-06-01 22:30"),
        ("2026-06-24 09:24:24", "2026-06-24 09:24"),
        ("1780304400000", "2026-06-01 09:00"),
        ("Mon, 1 Jun 2026 11:00 CEST", "2026-06-01 09:00"),
        ("01.06.2026 9:00 pm", "2026-06-01 21:00"),
        ("13/06/2026", "2026-06-13 00:00"),
        ("2026/06/01", "2026-06-01 00:00"),
    ],
)
def test_a_time_is_read_into_utc(text, meant):
    assert f"{parse_time(text):%Y-%m-%d %H:%M}" == meant


@pytest.mark.parametrize(
    "text", ["03/04/2026", "Tue 03/04/2026 09:00", "June 2026", "09:00", "2026-06-01T25:00:00"]
)
def test_a_time_that_would_take_a_guess_is_refused(text):
    with pytest.raises(ValueError, match=text):
        parse_time(text)
