"""The Dagster instance in the state folder, which `trimtab run` and `trimtab up` share."""

from typing import Any

import dagster as dg
import yaml

from trimtab.files import write_atomically
from trimtab.state import StateDir

_CONFIG: dict[str, Any] = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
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
    """The caller holds the run lock: two processes cannot create its databases at once."""
    config_file = state.dagster_home / "dagster.yaml"
    config = _HEADER + yaml.safe_dump(_CONFIG)
    if not config_file.exists() or config_file.read_text() != config:
        write_atomically(config_file, config)
    return dg.DagsterInstance.from_config(str(state.dagster_home))
