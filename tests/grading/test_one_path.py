"""A run, `classify`, `health` and the reference cases say the same of the same session."""

from dataclasses import asdict

from tests.fleet import FIX, SCAN, journal, script
from trimtab.inputs.transcripts.scripted import Shell
from trimtab.pipeline.gate.trial import Trial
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
    fleet.run()
    ran, trial = fleet.sessions, Trial(load_settings(fleet.root))
    assert {0.34, None} < {row["grade"] for row in ran.values()}

    for path, text in JOURNALS.items():
        [classified] = fleet.json("classify", fleet.root / path)
        assert only(GRADE, classified) == only(GRADE, ran[path])
        assert only(GRADE, asdict(trial.grade(journal=text))) == only(GRADE, ran[path])
    for name, file in files.items():
        [health] = fleet.json("health", file)
        assert only(HEALTH, health) == only(HEALTH, ran[name])
        tried = asdict(trial.grade(transcript=file))
        assert only(GRADE + HEALTH, tried) == only(GRADE + HEALTH, ran[name])
