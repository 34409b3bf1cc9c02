"""The LLM judge."""

from collections.abc import Iterable
from datetime import UTC, datetime

import dagster as dg

from trimtab.grading.judge.digest import Digest
from trimtab.grading.judge.judging import Round, judge_sessions
from trimtab.pipeline.run import Run


class JudgeResource(dg.ConfigurableResource[None]):
    """Calls the model that `[judge]` names. It is off until that table is filled in."""

    def judge(self, digests: Iterable[Digest], run: Run) -> Round:
        # Budgets and rate limits follow the real clock, whatever `--as-of` says.
        return judge_sessions(digests, run.settings, run.workspace, run.state, datetime.now(UTC))
