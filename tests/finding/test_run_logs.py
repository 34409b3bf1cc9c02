import json
from datetime import UTC

import pytest

from tests.fleet import journal
from tests.git.test_boundaries import words
from trimtab.inputs.finding.search import Wanted, search
from trimtab.inputs.records.parse import parse_record


def rows(count=24, minutes=60, **fields):
    for n in range(count):
        hours, minute = divmod(n * minutes, 60)
        time = f"2026-03-0{2 + hours // 24}T{hours % 24:02}:{minute:02}:00Z"
        yield {"ts": time, "action": "build", "summary": words(n)} | fields


def jsonl(lines):
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)


def found(fleet, files):
    for name, text in files.items():
        fleet.write(name, text)
    made = search(Wanted(str(fleet.root), ["journals", "records"], []))
    return made.paths("journals"), made.paths("records")


def test_a_log_of_runs_is_read_and_not_a_diary_of_the_same_days(fleet):
    diary = {f"diary/2026-03-0{day}.md": journal() for day in (2, 3, 4)}
    assert found(fleet, diary) == (["diary"], [])
    assert found(fleet, {"logs/events.jsonl": jsonl(rows(72))}) == ([], ["logs/events.jsonl"])


def test_a_journal_that_tells_of_each_run_is_read_and_not_the_log(fleet):
    pages = {f"sessions/2026-03-02-{hour:02}00.md": journal() for hour in range(24)}
    assert found(fleet, pages | {"logs/runs.jsonl": jsonl(rows())}) == (["sessions"], [])


@pytest.mark.parametrize(
    "text",
    [
        jsonl(rows(level="info")),
        jsonl(row | {"ts": f"2026-03-02T09:00:{n:02}Z"} for n, row in enumerate(rows())),
        jsonl({"ts": row["ts"], "followers": 12} for row in rows()),
        jsonl({"summary": row["summary"]} for row in rows()),
        "",
    ],
    ids=["a server's messages", "one run's events", "no words", "no times", "empty"],
)
def test_other_lines_are_no_log_of_runs(fleet, text):
    assert found(fleet, {"AGENTS.md": "", "logs/runs.jsonl": text}) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"ts": 1772442000, "persona": "Scout", "what": "Mended the retry loop"}'),
        ("a.jsonl", '{"wann": "2026-03-02 09:00", "job": "Scout",'
                    ' "x": {"y": "Mended the retry loop"}}'),
        ("a.jsonl", '{"date": "2026-03-02", "time": "09:00", "agent": "Scout",'
                    ' "actions": ["Mended the retry loop"]}'),
        ("a.csv", "Started,Worker,Notes\r\n2026-03-02T09:00:00Z,Scout,Mended the retry loop\r\n"),
        ("a.csv", "\ufeffDate;Time;Agent;Result\n02.03.2026;09:00;Scout;Mended the retry loop\n"),
        ("a.tsv", "Runs\nat\tjob\tsummary\n2026-03-02 09:00:00\tScout\tMended the retry loop\n"),
    ],
)  # fmt: skip
def test_a_row_needs_only_a_time_and_some_words(fleet, name, text):
    fleet.run("--records", fleet.write(name, text))
    [session] = fleet.sessions.values()
    assert session["time"].startswith("2026-03-02T09:00")
    assert (session["agent"], session["title"]) == ("Scout", "Mended the retry loop")
    assert session["kind"] == "output"


def test_runs_that_only_say_the_same_again_grade_low_and_wordless_lines_are_no_runs(fleet):
    work = "Fixed the parser in src/parse.py, added a regression test and opened PR #12"
    lines = [
        *rows(1, summary=work),
        *list(rows(9, action="skip", summary="Budget spent, skipping"))[1:],
    ]
    fleet.write(
        "logs/cycles.jsonl", jsonl([*lines, {"ts": "2026-03-02T09:30:00Z", "phase": "start"}])
    )
    assert "logs/cycles.jsonl (a log of runs" in fleet.run("--verbose")
    first, *skips = sorted(fleet.sessions.values(), key=lambda session: session["time"])
    assert first["grade"] > 0.55
    assert len(skips) == 8
    assert all(skip["grade"] <= 0.35 for skip in skips[1:])


def test_a_value_that_only_its_field_shows_to_be_a_secret_is_not_kept():
    [row] = rows(1, api_key="Zq81kfLw02mzPq7x", env={"password": "hunter2Xk39d"})
    account = parse_record(json.dumps(row), UTC).account
    assert row["summary"] in account
    assert "Zq81" not in account
    assert "hunter2" not in account


def test_a_log_that_is_named_for_runs_and_written_all_day_needs_no_known_field(fleet):
    lines = "".join(f"{row['ts']},mira,{row['summary']}\n" for row in rows())
    files = {"data/history.csv": f"when,who,what_happened\n{lines}"}
    assert found(fleet, files) == ([], ["data/history.csv"])
