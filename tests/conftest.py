import os
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

KEPT_VARIABLES = ("LANG", "CI", "TMPDIR", "SYSTEMROOT")

QUICK_WHOLE_RUNS = ("test_run.py", "test_assets.py", "test_demo.py", "test_released_offer.py")


def pytest_collection_modifyitems(items):
    """A whole run takes seconds, so the quick suite has only the main ones."""
    for item in items:
        if "fleet" in item.fixturenames and item.path.name not in QUICK_WHOLE_RUNS:
            item.add_marker("slow")


@pytest.fixture(autouse=True, scope="session")
def scratch_environment(tmp_path_factory):
    """No test sees this machine's agent logs, settings, API keys or agent programs."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name not in KEPT_VARIABLES and not name.startswith("PYTEST_"):
                patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("PATH", os.pathsep.join([os.path.dirname(sys.executable), os.defpath]))
        yield


@pytest.fixture
def fleet(tmp_path, request, monkeypatch):
    """Storing Dagster's events is half of a small run, so only marked tests pay for it."""
    import dagster as dg

    from tests.fleet import Fleet
    from trimtab.orchestration.internals import PooledEventLog

    if not request.node.get_closest_marker("dagster_history"):
        monkeypatch.setattr(PooledEventLog, "store_event", staticmethod(dg.serialize_value))
    return Fleet(tmp_path / "agent")
