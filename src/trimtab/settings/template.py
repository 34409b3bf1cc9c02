"""A commented `trimtab.toml`, generated from the settings' defaults and docstrings."""

import textwrap
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any

import tomlkit
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from trimtab.core.docstrings import field_docstrings
from trimtab.settings.root import Settings

_PREAMBLE = """\
## Trimtab's settings. A line that starts with one `#` shows a default: uncomment it to change it.
## A key that is left out here can also be set as TRIMTAB_<TABLE>__<KEY> in the environment.
##
## Most people need only these. Their tables come first, and the rest of the file is fine tuning.
"""
COMMON = {
    "inputs.journals": "where the agents write up their sessions",
    "inputs.transcripts": "where the agent programs' logs are",
    "inputs.tasks": "where the open work is listed",
    "inputs.git_authors": "commit authors that are agents",
    "inputs.git_people": "commit authors that are people",
    "inputs.timezone": "the time zone of the journals",
    "judge.provider": "a model to grade sessions and review the workspace",
    "judge.goals": "what you want from the agents, in your own words",
    "review.every_hours": "how often that model looks for problems",
    "changes.instructions": "more files that instruct the agents",
    "digest.weekly": "send the digest every Monday",
    "alerts.webhook_url": "where to send alerts and the digest",
}
_WIDTH = 100


def settings_template(found: Mapping[str, Mapping[str, object]] = MappingProxyType({})) -> str:
    """The text of the file. Defaults are commented out, and values in `found` are not.

    `found` maps a table's dotted name to its values: `{"inputs": {"journals": ["log"]}}`.
    """
    common = "".join(f"##   {name:<22}{purpose}\n" for name, purpose in COMMON.items())
    return "\n".join([_PREAMBLE + common, *_table(Settings, "", found)]).rstrip() + "\n"


def _place(setting: str) -> int:
    """A sort key that puts `COMMON` settings and their tables first. The rest keep their order."""
    names = [*COMMON, setting]
    return next(n for n, name in enumerate(names) if f"{name}.".startswith(f"{setting}."))


def _table(
    model: type[BaseModel], name: str, found: Mapping[str, Mapping[str, object]]
) -> Iterator[str]:
    live = found.get(name, {})
    subtables, docstrings = {}, field_docstrings(model)
    prefix = f"{name}." if name else ""
    for key, field in sorted(model.model_fields.items(), key=lambda it: _place(prefix + it[0])):
        default = field.get_default(call_default_factory=True)
        if isinstance(default, BaseModel):
            subtables[prefix + key] = type(default)
            continue
        about = docstrings.get(key, "")
        if default is None and key not in live:
            about += " Not set by default."
        yield from (
            f"## {line}" for line in textwrap.wrap(about, _WIDTH - 3, break_on_hyphens=False)
        )
        if key in live:
            yield f"{key} = {_toml(live[key])}"
        else:
            yield f"# {key} =" if default is None else f"# {key} = {_toml(default)}"
        yield ""
    for subtable, submodel in subtables.items():
        yield f"[{subtable}]"
        yield from _table(submodel, subtable, found)


def _toml(value: Any) -> str:
    """A value on one line, so that a single `#` comments it out."""
    plain = to_jsonable_python(value)
    if isinstance(plain, list):
        return f"[{', '.join(map(_toml, plain))}]"
    if isinstance(plain, dict):
        pairs = [
            f"{tomlkit.key(key).as_string()} = {_toml(item)}"
            for key, item in plain.items()
            if item is not None
        ]
        return f"{{ {', '.join(pairs)} }}" if pairs else "{}"
    return str(tomlkit.item(plain).as_string())
