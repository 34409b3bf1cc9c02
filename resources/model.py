"""The language model that judges sessions and makes reviews."""

from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime

import dagster as dg
from pydantic import Field

from trimtab.grading.judge.client import Client
from trimtab.grading.judge.digest import Digest
from trimtab.grading.judge.judging import Model, Round, judge_sessions
from trimtab.grading.judge.program_client import ProgramClient
from trimtab.grading.judge.replies import Reply
from trimtab.grading.judge.rubric import Prompt
from trimtab.inputs.workspace import Workspace
from trimtab.settings.judge import JudgeSettings


class ModelResource(dg.ConfigurableResource[None]):
    """The API or agent program that `[judge]` names. It is off until that table is filled in."""

    workspace: dg.ResourceDependency[Workspace]
    offline: bool = Field(default=False, description="Use only what is already paid for.")

    def connect(self, settings: JudgeSettings | None = None) -> Model:
        settings = settings or self.workspace.settings.judge
        if settings.is_program:
            return ProgramClient(settings, self.workspace.root)
        return Client(settings)

    def ask(self, prompt: Prompt, settings: JudgeSettings) -> Reply:
        with closing(self.connect(settings)) as model:
            return model.ask(prompt)

    def judge(self, digests: Iterable[Digest]) -> Round:
        """Ask the judge about these sessions.

        Budgets and rate limits use real time, not `--as-of`.
        """
        if self.offline or self.workspace.request.review == "dry run":
            return Round()
        settings, state = self.workspace.settings, self.workspace.state
        return judge_sessions(digests, self.connect, settings, state, datetime.now(UTC))
