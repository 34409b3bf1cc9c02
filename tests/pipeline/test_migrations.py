import json
import subprocess
import sys

import duckdb
import pytest

from tests.fleet import FIX, record, script
from trimtab.state import append_log, read_log
from trimtab.storage import formats, migrations
from trimtab.storage.warehouse import Warehouse

KILLED_IN_THE_SECOND_STEP = """
import os, sys, duckdb
from trimtab.storage import migrations
from trimtab.storage.warehouse import Warehouse
def step(warehouse):
    warehouse.execute("UPDATE location SET folder = folder || '+'")
migrations.MIGRATIONS += [step, lambda warehouse: (step(warehouse), os._exit(9))]
migrations.bring_up_to_date(Warehouse(duckdb.connect(sys.argv[1]), {}))
"""


def test_a_migration_that_is_killed_resumes_and_no_step_runs_twice(tmp_path, monkeypatch):
    path = tmp_path / "warehouse.duckdb"
    with duckdb.connect(path) as connection:
        migrations.bring_up_to_date(Warehouse(connection, {}))
        connection.execute("INSERT INTO location VALUES ('')")
    assert subprocess.call([sys.executable, "-c", KILLED_IN_THE_SECOND_STEP, path]) == 9

    def step(warehouse):
        warehouse.execute("UPDATE location SET folder = folder || '+'")

    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, step, step])
    with duckdb.connect(path) as connection:
        migrations.bring_up_to_date(warehouse := Warehouse(connection, {}))
        assert warehouse.value("FROM location") == "++"
        assert warehouse.value("FROM format") == migrations.warehouse_version()


def test_state_that_lacks_a_newer_column_opens_and_keeps_what_only_it_knows(fleet):
    fleet.configure()
    fleet.append(record(1))
    transcript = fleet.transcript(script("gone", FIX))
    fleet.run()
    before = fleet.sessions
    transcript.unlink()
    with duckdb.connect(fleet.state.warehouse) as warehouse:
        warehouse.execute("ALTER TABLE grades DROP COLUMN retries")
        warehouse.execute("ALTER TABLE transcripts DROP COLUMN unreadable")
        older = "SELECT * EXCLUDE (basis, penalties, has_record) FROM grades"
        warehouse.execute(f"COPY ({older}) TO ? (FORMAT parquet)", [str(fleet.state.snapshot)])
    shown = fleet.sessions["gone"]
    assert [shown[name] for name in ("basis", "penalties", "has_record", "retries")] == [
        [],
        {},
        False,
        None,
    ]
    fleet.run()
    assert fleet.sessions == before


def test_each_json_format_has_its_own_version_and_old_rows_are_upgraded(tmp_path, monkeypatch):
    labels, verdicts = tmp_path / "labels.jsonl", tmp_path / "verdicts.jsonl"
    append_log(labels, [{"n": 1}])
    monkeypatch.setitem(formats.UPGRADES, labels.name, (lambda row: {"number": row["n"]},))
    append_log(labels, [{"number": 2}])
    append_log(verdicts, [{}])
    assert [row["number"] for row in read_log(labels)] == [1, 2]
    assert json.loads(verdicts.read_text()) == {"schema_version": 1}
    monkeypatch.undo()
    with pytest.raises(formats.NewerStateError, match="version 2, and this release reads up to 1"):
        read_log(labels)
