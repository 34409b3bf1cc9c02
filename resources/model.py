"""The language model that judges sessions."""

from collections.abc import Iterable
from datetime import UTC, datetime

import dagster as dg
from pydantic import Field

from trimtab.grading.judge.client import Client
from trimtab.grading.judge.digest import Digest
from trimtab.grading.judge.judging import Model, Round, judge_sessions
from trimtab.grading.judge.program_client import ProgramClient
from trimtab.inputs.workspace import Workspace


class ModelResource(dg.ConfigurableResource[None]):
    """The API or agent program that `[judge]` names. It is off until that table is filled in."""

    workspace: dg.ResourceDependency[Workspace]
    offline: bool = Field(default=False, description="Use only the verdicts already paid for.")

    def connect(self) -> Model:
        settings = self.workspace.settings.judge
        if settings.is_program:
            return ProgramClient(settings, self.workspace.root)
        return Client(settings)

    def judge(self, digests: Iterable[Digest]) -> Round:
        """Budgets and rate limits follow the real clock, whatever `--as-of` says."""
        if self.offline:
            return Round()
        settings, state = self.workspace.settings, self.workspace.state
        return judge_sessions(digests, self.connect, settings, state, datetime.now(UTC))
