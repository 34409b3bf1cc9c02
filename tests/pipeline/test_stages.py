from pathlib import Path

import dagster as dg
import duckdb
import grimp
import pytest

import trimtab
from tests.fleet import FIX, journal, record, script
from trimtab.core import versions
from trimtab.inputs import names
from trimtab.pipeline.registry import STAGES, declared_tables
from trimtab.pipeline.stage import Stage
from trimtab.storage.schema import TEXT, Table

PACKAGE = Path(trimtab.__file__).parent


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
            for name in [*declared_tables(), "files_read"]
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


def test_after_an_edit_to_any_imported_module_a_run_equals_a_rebuild(small, monkeypatch, request):
    small.run()
    assert len(small.sessions) == 5
    content, edited = versions._content, Path(names.__file__)
    monkeypatch.setattr(names, "by_id", lambda session_id: [f"2id:{session_id}"])
    monkeypatch.setattr(versions, "_content", lambda file: content(file) + b"#" * (file == edited))
    for cached in (versions.code_version, versions.package_version):
        cached.cache_clear()
        request.addfinalizer(cached.cache_clear)
    small.run()
    incremental = tables(small)
    small.run("--force")
    assert tables(small) == incremental


def test_a_code_version_covers_exactly_what_the_stage_imports():
    graph = grimp.build_graph("trimtab", cache_dir=None)
    for stage in STAGES.values():
        module = stage.work.__module__
        imported = graph.find_upstream_modules(module) | {module}
        covered = {
            ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
            for file in versions.sources_of(module)
            if file.suffix == ".py"
        }
        assert {name.removesuffix(".__init__") for name in covered} >= imported, stage.name
        assert {name for name in covered if not name.endswith("__init__")} <= imported, stage.name


def test_every_data_file_is_part_of_some_code_version():
    covered = set().union(*(versions.sources_of(s.work.__module__) for s in STAGES.values()))
    data = {f for f in PACKAGE.rglob("*") if f.suffix in (".sql", ".toml", ".jinja", ".css", ".js")}
    assert data and data <= covered


def count_titles(warehouse, run):
    warehouse.execute("INSERT INTO titles SELECT title FROM grades WHERE title <> ''")
    return {}


count_titles.__module__ = "trimtab.core.text"


def test_a_registered_stage_gets_its_asset_and_its_table(small, monkeypatch):
    stage = Stage(
        "titles",
        "Titles.",
        "outputs",
        count_titles,
        ("grades",),
        {"titles": Table({"title": TEXT})},
    )
    monkeypatch.setitem(STAGES, stage.name, stage)
    [made] = small.materialise().asset_materializations_for_node("titles")
    assert made.metadata["dagster/row_count"] == dg.IntMetadataValue(2)


def test_a_failed_check_shows_its_figures_and_offenders(small):
    small.run()
    with duckdb.connect(small.state.warehouse) as warehouse:
        warehouse.execute("UPDATE grades SET grade = 1.5 WHERE id = 's001'")
    [failed] = [c for c in small.materialise().get_asset_check_evaluations() if not c.passed]
    shown = {key: entry.value for key, entry in failed.metadata.items()}
    assert (shown["problems"], shown["sessions"]) == (1, 5)
    assert shown["offenders"] == ["s001 has grade 1.5, outside 0 to 1"]
