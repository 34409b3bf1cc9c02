"""The top-level `Settings` model, and loading it with error messages that name the bad key."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from trimtab.core.errors import UsageError
from trimtab.core.settings_file import SETTINGS_FILE, read_settings_file
from trimtab.settings.alerts import AlertSettings
from trimtab.settings.categories import CategorySettings
from trimtab.settings.classifier import ClassifierSettings
from trimtab.settings.cluster import ClusterSettings
from trimtab.settings.cost import CostSettings
from trimtab.settings.digest import DigestSettings
from trimtab.settings.grading import GradingSettings
from trimtab.settings.health import HealthSettings
from trimtab.settings.inputs import ChangeSettings, InputSettings
from trimtab.settings.judge import JudgeSettings
from trimtab.settings.report import ReportSettings
from trimtab.settings.review import ReviewSettings
from trimtab.settings.selector import SelectorSettings
from trimtab.settings.steering import SteeringSettings


class Settings(BaseSettings):
    """A key that the file leaves out can be set as `TRIMTAB_<TABLE>__<KEY>`."""

    model_config = SettingsConfigDict(
        extra="forbid", frozen=True, env_prefix="TRIMTAB_", env_nested_delimiter="__"
    )

    inputs: InputSettings = InputSettings()
    categories: CategorySettings = CategorySettings()
    classifier: ClassifierSettings = ClassifierSettings()
    health: HealthSettings = HealthSettings()
    cost: CostSettings = CostSettings()
    grading: GradingSettings = GradingSettings()
    judge: JudgeSettings = JudgeSettings()
    review: ReviewSettings = ReviewSettings()
    alerts: AlertSettings = AlertSettings()
    steering: SteeringSettings = SteeringSettings()
    selector: SelectorSettings = SelectorSettings()
    changes: ChangeSettings = ChangeSettings()
    digest: DigestSettings = DigestSettings()
    report: ReportSettings = ReportSettings()
    cluster: ClusterSettings = ClusterSettings()


def load_settings(workspace: Path, inputs: Mapping[str, Any] | None = None) -> Settings:
    """Read the workspace's `trimtab.toml`, with `inputs` from the command line laid over it.

    To act on the settings, use `inputs.permissions.trusted_settings` instead.
    """
    return settings_from(read_settings_file(workspace), workspace, inputs or {})


def settings_from(written: dict[str, Any], workspace: Path, inputs: Mapping[str, Any]) -> Settings:
    path = workspace / SETTINGS_FILE
    if inputs and isinstance(table := written.get("inputs", {}), dict):
        written = written | {"inputs": {**table, **inputs}}
    # BaseSettings would treat a key such as `_env_file` as one of its own options.
    if reserved := [key for key in written if key.startswith("_")]:
        raise UsageError(f"{path}: unknown setting `{reserved[0]}`")
    try:
        return Settings(**written)
    except (SettingsError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from error
    except ValidationError as error:
        raise UsageError("\n".join(f"{path}: {_explain(e)}" for e in error.errors())) from error


def setting_keys(model: type[BaseModel] = Settings, prefix: str = "") -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append(prefix + name)
        if isinstance(field.default, BaseModel):
            keys += setting_keys(type(field.default), f"{prefix}{name}.")
    return keys


def _explain(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] != "extra_forbidden":
        return f"`{key}`: {error['msg'].removeprefix('Value error, ')}"
    known = setting_keys()
    misplaced = [name for name in known if name.endswith(f".{error['loc'][-1]}")]
    close = misplaced or difflib.get_close_matches(key.lower(), known, n=1, cutoff=0.7)
    return f"unknown setting `{key}`" + (f"; did you mean `{close[0]}`?" if close else "")
