"""The one job that the command line, the sensor, the schedule and the UI all run."""

import dagster as dg

refresh = dg.define_asset_job(
    "refresh",
    selection=dg.AssetSelection.all(),
    config={"loggers": {"console": {"config": {"log_level": "WARNING"}}}},
    description="Read what is new, grade it, check the grader, and publish.",
)
