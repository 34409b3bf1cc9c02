import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
LAYERS = ("orchestration", "assets", "resources")


def test_what_workers_run_loads_no_heavy_library():
    modules = ("inputs.loading.parsers", "inputs.joining.health_rows", "grading.tables.rows")
    probe = "; ".join(f"import trimtab.{name}" for name in modules)
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{probe}; import sys; print(*sys.modules)"], text=True
    )
    assert not {"dagster", "duckdb", "pandas", "sklearn"} & set(loaded.split())


def test_a_search_does_not_wait_for_pandas():
    probe = "import sys, trimtab.cli.search; print(*sys.modules)"
    assert "pandas" not in subprocess.check_output([sys.executable, "-c", probe], text=True).split()


def test_the_wheel_holds_every_source_file(tmp_path):
    source = tmp_path / "source"
    leftovers = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for folder in ("src", *LAYERS):
        shutil.copytree(ROOT / folder, source / folder, symlinks=True, ignore=leftovers)
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    places = {source / "src/trimtab": "trimtab"} | {source / n: f"trimtab/{n}" for n in LAYERS}
    expected = {
        f"{package}/{file.relative_to(folder)}"
        for folder, package in places.items()
        for file in folder.rglob("*")
        if file.is_file()
    }
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("trimtab/")} == expected
