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
    """A folder shared with Celery workers. Setting it sends transcripts to them for parsing."""
    from_megabytes: NonNegativeFloat = 500
    """New transcripts that total less than this are parsed locally, which is quicker."""
    shard_megabytes: PositiveFloat = 100
    """The size of the batch of transcripts (a shard) that a worker gets at one time."""
    patience_seconds: PositiveFloat = 120
    """If no worker finishes a shard for this long, the remaining shards are parsed locally."""


def require_cluster() -> None:
    if not find_spec("dagster_celery"):
        raise UsageError(f"Workers run on Celery. {INSTALL_HINT}")
    if missing := [name for name in (POSTGRES_URL, BROKER_URL) if not os.environ.get(name)]:
        raise UsageError(f"Using workers needs {' and '.join(missing)} in the environment.")
