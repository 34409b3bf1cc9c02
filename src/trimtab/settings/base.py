"""What every table of `trimtab.toml` has in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(ge=0, le=1)]


class SettingsTable(BaseModel):
    """A table of settings. Each field's docstring becomes its comment in `trimtab.toml`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
