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
"""
_WIDTH = 100


def settings_template(found: Mapping[str, Mapping[str, object]] = MappingProxyType({})) -> str:
    """`found` maps a table's dotted name to the values that are written live."""
    return "\n".join([_PREAMBLE, *_table(Settings, "", found)]).rstrip() + "\n"


def _table(
    model: type[BaseModel], name: str, found: Mapping[str, Mapping[str, object]]
) -> Iterator[str]:
    live = found.get(name, {})
    subtables, docstrings = {}, field_docstrings(model)
    for key, field in model.model_fields.items():
        default = field.get_default(call_default_factory=True)
        if isinstance(default, BaseModel):
            subtables[f"{name}.{key}" if name else key] = type(default)
            continue
        about = docstrings.get(key, "")
        if default is None and key not in live:
            about += " Not set by default."
        yield from (f"## {line}" for line in textwrap.wrap(about, _WIDTH - 3))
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
