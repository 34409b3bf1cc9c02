import shutil
from pathlib import Path

import dagster as dg
import duckdb
import pytest

from tests.fleet import FIX, journal, record, script
from trimtab.core import versions
from trimtab.inputs import names, workspace
from trimtab.orchestration.definitions import build_definitions
from trimtab.request import Request
from trimtab.tables import TABLES


@pytest.fixture
def small(fleet):
    fleet.configure()
    fleet.append(*(record(n) for n in range(4)))
    fleet.transcript(script("s000", FIX))
    fleet.write("journal/2026-03-03-fix.md", journal())
    return fleet


def tables(fleet):
    with duckdb.connect(fleet.state.warehouse, read_only=True) as warehouse:
        return {
            name: warehouse.execute(f"FROM {name} ORDER BY ALL").fetchall()
            for name in [*(name for owned in TABLES.values() for name in owned), "files_read"]
        }


def data_versions(result):
    events = (event.materialization for event in result.get_asset_materialization_events())
    return {made.asset_key.path[0]: made.tags["dagster/data_version"] for made in events}


@pytest.mark.parametrize("force", [True, False])
def test_a_rerun_recomputes_the_chosen_asset_and_touches_no_other(small, force):
    small.run()
    before, sessions = tables(small), small.sessions
    with duckdb.connect(small.state.warehouse) as warehouse:
        warehouse.execute("UPDATE grades SET grade = 0.01")
    assert small.materialise("grades", force=force).success
    assert (tables(small), small.sessions) == (before, sessions)


def test_a_data_version_changes_with_the_data_and_only_then(small):
    first = data_versions(small.materialise())
    assert data_versions(small.materialise(force=True)) == first
    small.append(record(9))
    second = data_versions(small.materialise())
    changed = {name for name in first if first[name] != second[name]}
    assert changed >= {"session_records", "sessions", "grades", "recommendation"}
    assert changed.isdisjoint({"raw_journals", "journal_sections", "transcripts", "pr_queue"})


def test_after_an_edit_to_the_code_a_run_equals_a_rebuild(small, monkeypatch):
    small.run()
    assert len(small.sessions) == 5
    monkeypatch.setattr(names, "by_id", lambda session_id: [f"2id:{session_id}"])
    monkeypatch.setattr(workspace, "code_version", lambda *folders: "edited")
    small.state.last_run.unlink()
    small.run()
    incremental = tables(small)
    small.run("--force")
    assert tables(small) == incremental


@pytest.mark.parametrize(
    ("file", "changes"),
    [
        ("inputs/joining/sessions.sql", [True, True, True]),
        ("grading/categories/rules.toml", [False, True, True]),
        ("assets/steering.py", [False, False, True]),
        ("tables.py", [False, False, True]),
    ],
)
def test_an_edit_changes_the_version_of_its_folder(tmp_path, monkeypatch, request, file, changes):
    def forget():
        versions.code_version.cache_clear()
        versions._digest_folder.cache_clear()

    def current():
        forget()
        return [versions.code_version(*it) for it in (versions.READERS, versions.GRADER, ())]

    request.addfinalizer(forget)
    skipped = shutil.ignore_patterns("__pycache__")
    package = Path(shutil.copytree(versions._PACKAGE, tmp_path / "trimtab", ignore=skipped))
    monkeypatch.setattr(versions, "_PACKAGE", package)
    before = current()
    (package / file).write_text("edited")
    assert [old != new for old, new in zip(before, current(), strict=True)] == changes


def test_every_asset_has_its_tables_declared_upstream_first(fleet):
    specs = build_definitions(Request(fleet.root, fleet.state, {})).resolve_all_asset_specs()
    order = [dg.AssetKey(name) for name in TABLES]
    assert {spec.key for spec in specs} == set(order)
    for spec in specs:
        assert all(order.index(dep.asset_key) < order.index(spec.key) for dep in spec.deps)


def test_a_failed_check_shows_its_figures_and_offenders(small):
    small.run()
    with duckdb.connect(small.state.warehouse) as warehouse:
        warehouse.execute("UPDATE grades SET grade = 1.5 WHERE id = 's001'")
    [failed] = [c for c in small.materialise().get_asset_check_evaluations() if not c.passed]
    shown = {key: entry.value for key, entry in failed.metadata.items()}
    assert (shown["problems"], shown["sessions"]) == (1, 5)
    assert shown["offenders"] == ["s001 has grade 1.5, outside 0 to 1"]
