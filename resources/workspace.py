"""The agent's workspace, and the options that a run was started with."""

import json
from pathlib import Path

import dagster as dg
from pydantic import Field

from trimtab.cloned_state import open_state
from trimtab.last_run import Request
from trimtab.state import StateDir


class WorkspaceResource(dg.ConfigurableResource[None]):
    """Where the inputs are. `trimtab.toml` is read afresh at the start of each run."""

    root: str = Field(description="The agent's workspace.")
    state_dir: str = Field(description="Where Trimtab keeps its files.")
    inputs: str = Field("{}", description="A JSON object, laid over the `[inputs]` settings.")
    as_of: str | None = Field(None, description="Sets the clock, and hides later sessions.")
    force: bool = Field(False, description="Read and grade everything again.")

    @classmethod
    def for_request(cls, request: Request) -> "WorkspaceResource":
        return cls(
            root=str(request.workspace),
            state_dir=str(request.state.root),
            inputs=json.dumps(request.inputs),
            as_of=request.as_of,
            force=request.force,
        )

    def request(self) -> Request:
        state = StateDir(Path(self.state_dir))
        open_state(state)
        return Request(Path(self.root), state, json.loads(self.inputs), self.as_of, self.force)
