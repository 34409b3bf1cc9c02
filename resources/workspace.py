"""The Dagster resource that loads the agent's workspace for a run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from pydantic import Field

from trimtab.inputs.workspace import Workspace
from trimtab.request import Request
from trimtab.resources.history import tag_run, tidy_history
from trimtab.runs.bad_settings import reporting_bad_settings
from trimtab.runs.cloned_state import open_state
from trimtab.runs.locks import run_lock
from trimtab.state import StateDir


class WorkspaceResource(dg.ConfigurableResource[Workspace]):
    """Takes the run lock, reads `trimtab.toml` if it is trusted, and finds the inputs."""

    root: str = Field(description="The agent's workspace.")
    state_dir: str = Field(description="Where Trimtab keeps its files.")
    inputs: str = Field("{}", description="A JSON object, laid over the `[inputs]` settings.")
    as_of: str | None = Field(None, description="Sets the clock, and hides later sessions.")
    force: bool = Field(False, description="Read and grade everything again.")
    review: str = Field("", description="`now` asks the judge's model for a review.")
    reviewer: str = Field("", description="`claude-code` or `codex`, to review in its place.")

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Workspace]:
        state = StateDir(Path(self.state_dir))
        options = json.loads(self.inputs), self.as_of, self.force, self.review, self.reviewer
        request = Request(Path(self.root), state, *options)
        open_state(state)
        if context.instance and context.run:
            tag_run(context.instance, context.run.run_id)
        with run_lock(state):
            if context.instance:
                tidy_history(context.instance, state.dagster_home)
            with reporting_bad_settings(request):
                workspace = Workspace.load(request)
            yield workspace
