"""A credential is put wherever an input has text, and looked for in all that is kept."""

import json
import subprocess

import duckdb

from tests.fleet import journal, record, script
from trimtab.inputs.records.record import Record
from trimtab.inputs.transcripts.scripted import Shell, commit
from trimtab.storage import migrations

SECRET = "qw7ht2zlp9xv"
LEAK = f"DB_PASS={SECRET}"


def leaks(fleet):
    found = [
        file.name
        for file in fleet.state.root.glob("*.*")
        if file.suffix != ".duckdb" and SECRET.encode() in file.read_bytes()
    ]
    with duckdb.connect(fleet.state.warehouse, read_only=True) as warehouse:
        for (table,) in warehouse.execute("SHOW TABLES").fetchall():
            for row in warehouse.execute(f"SELECT to_json(t) FROM {table} AS t").fetchall():
                if before := row[0].rpartition(SECRET)[0]:
                    found.append(f"{table}: {before[-80:]}")
    return found


def test_no_input_gets_a_credential_stored(fleet):
    fleet.configure()
    fleet.append(*(record(n) | {field: LEAK} for n, field in enumerate(Record.model_fields)))
    fleet.append(record(90, grades={LEAK: 0.5}), f"{{{LEAK}")
    head = "\n".join(f"**{name}**: {LEAK}" for name in ("Model", "Category", "Harness", "Outcome"))
    work = (
        f"Fixed the bug.\n\n**Password**: {SECRET}\n\n- Blocked on {LEAK}\n- Ran `mysql -p{SECRET}`"
    )
    fleet.write("journal/2026-03-01.md", journal(f"Set {LEAK}", work, head))
    fleet.write("journal/2026-03-02.md", f"---\ncategory: {LEAK}\ndate: {LEAK}\n---\n{journal()}")
    fleet.write("tasks/a.md", f"---\nstate: {LEAK}\n---\n# A\n")
    for field in ("priority", "category", "waiting_for", "requires", "tags", "title"):
        fleet.write(
            f"tasks/{field}.md", f"---\nstate: todo\n{field}: {LEAK}\n---\n# {LEAK}\n\n{LEAK}"
        )
    steps = [Shell(f"curl -u me:{SECRET} example.com", LEAK), *commit(f"fix: {LEAK}", "a.py")]
    log = fleet.transcript(script("t", steps, 100, prompt=LEAK, reply=LEAK))
    log.write_text(log.read_text() + json.dumps({"type": LEAK}) + "\n")
    git = ["git", "-c", "user.name=a", "-c", "user.email=noreply@anthropic.com"]
    for words in (["init"], ["add", "."], ["commit", "-m", LEAK, "--date", "2026-03-01T00:00Z"]):
        subprocess.run([*git, *words], cwd=fleet.root, check=True, capture_output=True)

    assert SECRET not in fleet.run()
    assert "[redacted]" in fleet.state.status.read_text()
    assert leaks(fleet) == []


def test_what_an_earlier_release_stored_is_redacted_though_its_input_has_gone(fleet, monkeypatch):
    fleet.configure()
    log = fleet.transcript(script("t", commit("fix: it", "a.py"), prompt="Use PLACEHOLDER now."))
    fleet.run()
    log.unlink()
    with duckdb.connect(fleet.state.warehouse) as warehouse:
        warehouse.execute("UPDATE transcripts SET part = replace(part, 'PLACEHOLDER', ?)", [LEAK])
    monkeypatch.setattr(
        migrations, "MIGRATIONS", [*migrations.MIGRATIONS, migrations._redact_again]
    )
    fleet.run("--force")
    assert fleet.sessions["t"]["title"] == "Use DB_PASS=[redacted] now."
    assert leaks(fleet) == []
