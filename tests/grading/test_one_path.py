"""A run, `classify`, `health` and the reference cases say the same of the same session."""

from dataclasses import asdict

from tests.fleet import FIX, SCAN, journal, script
from tests.git.builders import Repo, entry
from trimtab.grading.grader import Grader
from trimtab.grading.standalone import grade_raw
from trimtab.inputs.transcripts.scripted import Shell
from trimtab.settings import load_settings

JOURNALS = {
    "journal/2026-03-02.md": journal(),
    "journal/2026-03-03.md": "# Monitoring\n\nChecked the queue. Nothing to do.\n",
    "journal/2026-03-04.md": "# Session\n\nAPI Error: 529 Overloaded\n",
}
TRANSCRIPTS = {"fix": FIX, "scan": SCAN, "broken": [Shell("make", "no rule", 2)] * 4, "dead": []}
GRADE = ("category", "secondary", "confidence", "grade", "kind", "grade_reasons")
HEALTH = ("outcome", "health_score", "penalties", "ungraded_reason", "tokens", "title")


def only(names, row):
    return {name: list(row[name]) if isinstance(row[name], tuple) else row[name] for name in names}


def test_every_way_to_a_grade_agrees_with_a_run(fleet):
    fleet.configure("[grading]\nrestraint = 0.34\n")
    for path, text in JOURNALS.items():
        fleet.write(path, text)
    files = {
        name: fleet.transcript(script(name, steps, 80 + 5 * n))
        for n, (name, steps) in enumerate(TRANSCRIPTS.items())
    }
    before_any_run = {path: fleet.json("classify", fleet.root / path) for path in JOURNALS}
    fleet.run()
    ran, grader = fleet.sessions, Grader(load_settings(fleet.root))
    assert {0.34, None} < {row["grade"] for row in ran.values()}

    for path, text in JOURNALS.items():
        [classified] = before_any_run[path]
        assert only(GRADE, classified) == only(GRADE, ran[path])
        assert only(GRADE, asdict(grade_raw(grader, journal=text))) == only(GRADE, ran[path])
    for name, file in files.items():
        [health] = fleet.json("health", file)
        assert only(HEALTH, health) == only(HEALTH, ran[name])
        tried = asdict(grade_raw(grader, transcript=file))
        assert only(GRADE + HEALTH, tried) == only(GRADE + HEALTH, ran[name])


def test_classify_gives_the_runs_grade_until_the_entry_its_label_or_the_settings_change(fleet):
    path, repo = "journal/log.md", Repo(fleet.root)
    repo.git("init", "-q")
    log = entry("2026-03-01 Cart") + entry("2026-03-02 Pager")
    repo.commit(0, "Begin", {path: entry("2026-03-01 Cart")})
    repo.commit(600, "fix: page past the end", {"src/pager.py": "x\n" * 40, path: log})

    def classified():
        return fleet.json("classify", fleet.root / path)

    by_text = classified()[1]
    fleet.run()
    ran = only(GRADE, fleet.sessions[by_text["id"]])
    assert only(GRADE, classified()[1]) == ran != only(GRADE, by_text)
    fleet.write(path, log.replace("on 2026-03-01 cart", "on tax") + entry("2026-03-03 Mail"))
    assert [item["from_run"] for item in classified()] == [False, True, False]
    fleet.cli("label", by_text["id"], "research")
    assert classified()[1]["category"] == "research"
    fleet.cli("label", by_text["id"], "unknown")
    assert classified()[1]["from_run"]
    fleet.configure("[grading]\nrestraint = 0.34\n")
    assert not classified()[1]["from_run"]
