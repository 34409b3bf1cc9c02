"""GitHub, through the `gh` command."""

import dagster as dg

from trimtab.pipeline.run import Run
from trimtab.recommendation import PrQueue
from trimtab.steering.selector.pr_queue import check_pr_queue


class GitHubResource(dg.ConfigurableResource[None]):
    """Counts open pull requests, only for the repositories that `[selector]` names."""

    def pr_queue(self, run: Run) -> PrQueue:
        return check_pr_queue(run.settings.selector, run.workspace, run.now)
