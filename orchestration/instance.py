"""The Dagster instance in the state folder, which `trimtab run` and `trimtab up` share."""

import os
import shutil
from importlib.util import find_spec
from typing import Any

import dagster as dg
import yaml

from trimtab.core.errors import UsageError
from trimtab.settings.cluster import INSTALL_HINT, POSTGRES_URL
from trimtab.state import StateDir
from trimtab.storage.files import write_atomically

_CONFIG: dict[str, Any] = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    "python_logs": {"python_log_level": "WARNING"},
    # The run lock already serialises runs, and a queue would only add seconds to each.
    "run_coordinator": {"module": "dagster.core.run_coordinator", "class": "DefaultRunCoordinator"},
    "compute_logs": {
        "module": "dagster.core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    },
    "retention": {
        "sensor": {"purge_after_days": {"skipped": 1, "failure": 7, "success": 7}},
        "schedule": {"purge_after_days": 7},
    },
}
_HEADER = "# Trimtab rewrites this file at each start.\n"


def open_instance(state: StateDir) -> dg.DagsterInstance:
    """Open the Dagster instance, creating it if needed.

    The caller must hold the run lock, because two processes cannot create its databases at once.
    """
    home = state.dagster_home
    # A first start that was killed leaves half-made databases, which Dagster never repairs.
    unfinished = state.root / "dagster.unfinished"
    if unfinished.exists() or not home.exists():
        unfinished.touch()
        shutil.rmtree(home, ignore_errors=True)
    config = _HEADER + yaml.safe_dump(_CONFIG | _storage(state))
    if not (home / "dagster.yaml").exists() or (home / "dagster.yaml").read_text() != config:
        write_atomically(home / "dagster.yaml", config)
    instance = dg.DagsterInstance.from_config(str(home))
    unfinished.unlink(missing_ok=True)
    return instance


def _storage(state: StateDir) -> dict[str, Any]:
    if not (url := os.environ.get(POSTGRES_URL)):
        base_dir = str(state.dagster_home / "history" / "runs")
        pooled = {"module": "trimtab.orchestration.internals", "class": "PooledEventLog"}
        return {"event_log_storage": {**pooled, "config": {"base_dir": base_dir}}}
    if not find_spec("dagster_postgres"):
        raise UsageError(f"{POSTGRES_URL} is set. {INSTALL_HINT}")
    if not url.startswith("postgresql+psycopg2://"):
        raise UsageError(f"{POSTGRES_URL} must begin with postgresql+psycopg2://")
    return {"storage": {"postgres": {"postgres_url": {"env": POSTGRES_URL}}}}
