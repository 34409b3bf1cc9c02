"""The `[cluster]` table."""

import os
from importlib.util import find_spec

from pydantic import NonNegativeFloat, PositiveFloat

from trimtab.core.errors import UsageError
from trimtab.settings.base import SettingsTable

# These URLs hold passwords, so they come from the environment and are never written down.
POSTGRES_URL = "TRIMTAB_POSTGRES_URL"
BROKER_URL = "TRIMTAB_BROKER_URL"
INSTALL_HINT = "That needs the `distributed` extra: pip install '.[distributed]' in a clone."


class ClusterSettings(SettingsTable):
    shared_dir: str | None = None
    """A folder that workers also see. Setting it sends transcripts to Celery workers."""
    from_megabytes: NonNegativeFloat = 500
    """Fewer new transcripts than this are parsed on the spot, which is quicker."""
    shard_megabytes: PositiveFloat = 100
    """The size of one worker's task."""
    patience_seconds: PositiveFloat = 120
    """If no shard is finished for this long, the rest are parsed on the spot."""


def require_cluster() -> None:
    if not find_spec("dagster_celery"):
        raise UsageError(f"Workers run on Celery. {INSTALL_HINT}")
    if missing := [name for name in (POSTGRES_URL, BROKER_URL) if not os.environ.get(name)]:
        raise UsageError(f"Using workers needs {' and '.join(missing)} in the environment.")
