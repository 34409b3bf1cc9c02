import json
import re
import webbrowser
from datetime import timedelta

import pytest
from click.testing import CliRunner

from tests.report.builders import START, publish, session, write_snapshot
from trimtab.cli import main
from trimtab.recommendation import Alert
from trimtab.report.figures import OTHERS, measure
from trimtab.report.history import read_graded, replay_beats
from trimtab.report.render import write_report
from trimtab.settings import Settings
from trimtab.steering.heartbeat import measure_heartbeat
from trimtab.storage.formats import NewerStateError
from trimtab.storage.snapshot import export_snapshot, open_snapshot

HOLD = {"check": "regrade", "message": "Grades moved", "command": "trimtab regrade --accept"}


def words_of(report):
    body = report.read_text().partition("<main>")[2].partition("</main>")[0]
    return " ".join(re.sub(r"<[^>]*>", " ", body).split())


def figures_of(state, sessions):
    state.create()
    write_snapshot(sessions, state.snapshot)
    with open_snapshot(state.snapshot) as connection:
        return measure(connection, 0.55)


def test_every_point_of_the_line_is_the_heartbeat_that_steering_had_then(state):
    grades = [0.8] * 20 + [0.3] * 15 + [0.6] * 25 + [0.35] * 12
    sessions = [
        session(n, grade, kind="restraint" if grade == 0.35 else None, time=START)
        for n, grade in enumerate(grades)
    ]
    others = [session(90, None), session(91, 0.0, not_steering="interactive"), session(92, 0.0)]
    state.create()
    write_snapshot(others + sessions[::-1], state.snapshot)
    settings = Settings(report={"heartbeat_sessions": 50})
    with open_snapshot(state.snapshot) as connection:
        beats = replay_beats(read_graded(connection, {"s092"}, settings), settings)

    then = [measure_heartbeat(sessions[:n], settings.steering, START) for n in range(23, 73)]
    assert [(b.mean, b.trend, b.drift) for b in beats] == [
        (h.mean, h.w7, h.status == "drift") for h in then
    ]
    assert {beat.drift for beat in beats} == {True, False}


def test_a_weak_category_is_shown_to_be_a_weak_model_and_restraint_is_not_held_against_it(state):
    sessions = [
        session(0, 0.8, category="triage", model="large"),
        session(1, 0.2, category="triage", model="small"),
        session(2, 0.4, category="triage", model="small"),
        session(3, 0.35, category="triage", model="large", kind="restraint", duration_seconds=20),
        session(4, None, category="triage", model="large", duration_seconds=20),
        session(5, 0.7, duration_seconds=60),
    ]
    figures = figures_of(state, sessions)
    means = {key: (round(c["mean"], 2), c["n"]) for key, c in figures.by_model.cells.items()}
    assert [means["triage", m] for m in ("large", "small", None)] == [(0.8, 1), (0.3, 2), (0.47, 3)]
    assert figures.by_duration.columns == ["<60s", "60-120s"]
    assert figures.by_duration.cells[None, "<60s"]["mean"] == 0.35


def test_rare_values_are_pooled_and_never_dropped(state):
    sessions = [
        session(n, category=f"c{n}", model=f"m{n}", project=f"p{n}", outcome="completed")
        for n in range(40)
    ]
    figures = figures_of(state, sessions)
    assert list(figures.mix)[-1] == figures.by_model.columns[-1] == OTHERS
    assert sum(map(sum, figures.mix.values())) == figures.by_model.cells[None, None]["n"] == 40
    assert [row["n"] for row in figures.health.by_project] == [1] * 11 + [29]


def test_one_stray_date_does_not_flatten_the_time_axis(state):
    stray = session(99, time=START.replace(year=1969))
    figures = figures_of(state, [stray, *(session(n) for n in range(20))])
    assert (figures.unit, len(figures.periods)) == ("day", 7)


def test_a_hold_names_its_command_and_tells_old_advice_from_new_grades(state):
    publish(state, [session(n) for n in range(9)], status={"state": "held", "hold": HOLD})
    write_snapshot([session(n, 0.2) for n in range(9)], state.snapshot)
    words = words_of(write_report(state, Settings(), START))
    for expected in (
        "New advice is on hold",
        "trimtab regrade --accept",
        "Each bar is one session. 0.700",
    ):
        assert expected in words
    assert "on grades that are not accepted Average of 20 sessions, now 0.200" in words


def test_after_a_failed_run_the_line_still_leaves_out_what_alerts_set_aside(state):
    alert = Alert(kind="measurement", check="c", message="m", session_ids=["s002"], set_aside=True)
    sessions = [session(0), session(1), session(2, 0.1)]
    report = publish(state, sessions, status={"state": "failed", "hold": HOLD}, alerts=[alert])
    assert "The last run failed" in words_of(report) and "now 0.700" in words_of(report)


@pytest.mark.parametrize("name", ["recommendation", "status", "snapshot", "problems", "changes"])
def test_the_page_is_made_of_whichever_files_are_there_and_names_a_damaged_one(state, name):
    alert = Alert(kind="mix", check="mix", message="More triage", session_ids=["s001"])
    publish(state, [session(n) for n in range(6)], alerts=[alert])
    path = getattr(state, name)
    path.write_bytes(path.read_bytes()[:30])
    assert f"{path.name} cannot be read" in words_of(write_report(state, Settings(), START))
    path.unlink()
    words = words_of(write_report(state, Settings(), START))
    assert "cannot be read" not in words and "0.700" in words


def test_a_first_run_that_was_held_says_that_nothing_steers(state):
    publish(state, [], status={"state": "held", "hold": HOLD})
    state.recommendation.unlink()
    state.snapshot.unlink()
    assert "so agents get none" in words_of(write_report(state, Settings(), START))


def test_a_newer_releases_files_are_refused_rather_than_misread(state):
    state.create()
    state.recommendation.write_text('{"schema_version": 99}')
    with pytest.raises(NewerStateError):
        write_report(state, Settings(), START)


@pytest.mark.parametrize("grades", [[], [None], [0.0, 0.0], [1.0] * 7])
def test_sections_without_data_say_what_would_fill_them(state, grades):
    words = words_of(publish(state, [session(n, grade) for n, grade in enumerate(grades)]))
    for remedy in ("--transcripts DIR", "name their model", "with a duration", "trimtab next"):
        assert remedy in words
    assert "cost.prices" in words and "AGENTS.md" in words and "$" not in words


def test_a_quiet_fleet_is_not_called_healthy(state):
    sessions = [session(n) for n in range(9)]
    beat = measure_heartbeat(sessions, Settings().steering, START + timedelta(days=30))
    assert words_of(publish(state, sessions, heartbeat=beat)).startswith(
        "No recent session was found"
    )


def test_the_same_files_make_the_same_page(state):
    sessions = [session(n, n / 40, category=f"c{n % 9}", model=f"m{n % 8}") for n in range(40)]
    assert publish(state, sessions).read_bytes() == publish(state, sessions).read_bytes()


def test_100_000_wordy_sessions_fit_in_5_mb_and_are_all_counted(state):
    oldest = [str(n) for n in range(99_000, 100_000)]
    alert = Alert(kind="mix", check="mix", message="More triage", session_ids=oldest)
    wordy = {"grade_reasons": ("語" * 300,) * 3, "commit_subjects": ("<" * 200,) * 10}
    publish(state, [session(0, title="<" * 120, **wordy)], alerts=[alert])
    with open_snapshot(state.snapshot) as connection:
        many = """(
            SELECT sessions.* REPLACE (
                range::VARCHAR AS id, time - to_minutes(range) AS time, 'job-' || range AS agent)
            FROM sessions, range(100000))"""
        export_snapshot(connection, many, state.snapshot)
    report = write_report(state, Settings(), START)

    assert report.stat().st_size < 5_000_000
    assert "All 100,000 sessions, by category" in words_of(report)
    assert re.search(r"newest \d+ of 100,000 sessions, back to 2026-03-02", words_of(report))
    assert re.search(r"See \d+ of its 1,000 sessions", words_of(report))


@pytest.mark.parametrize(
    ("display", "flags", "opens"),
    [(":0", [], True), (":0", ["--no-open"], False), (":0", ["--json"], False), ("", [], False)],
)
def test_the_command_writes_afresh_and_opens_only_where_it_is_wanted(
    state, monkeypatch, display, flags, opens
):
    publish(state, [session(0)]).unlink()
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    environment = {"DISPLAY": display, "SSH_CONNECTION": "from afar"}
    result = CliRunner(env=environment).invoke(
        main, ["report", "-w", str(state.root.parent), *flags]
    )

    printed = json.loads(result.stdout)["path"] if "--json" in flags else result.stdout.strip()
    assert printed == str(state.report) and state.report.exists()
    assert opened == [state.report.as_uri()] * opens


def test_the_command_before_any_run_says_what_to_do(state):
    result = CliRunner().invoke(main, ["report", "-w", str(state.root.parent)])
    assert result.exit_code == 1 and "trimtab run" in result.stderr
    assert not state.root.exists()
