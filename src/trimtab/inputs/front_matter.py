"""Parses YAML safely, from the front matter of journals and tasks or from whole files."""

import re
from typing import Any

import yaml

from trimtab.core.errors import InputError
from trimtab.core.limits import MAX_FRONT_MATTER_CHARS, MAX_YAML_ALIASES, MAX_YAML_NESTING

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE)
# The base loader leaves every scalar as written: `0018` stays an id and `12:30` a time.
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def split_front_matter(text: str) -> tuple[str, str]:
    """The YAML between the opening `---` lines (empty if there is none) and the text after it."""
    if (opening := _OPENING.match(text)) and (closing := _CLOSING.search(text, opening.end())):
        return text[opening.end() : closing.start()], text[closing.end() :]
    return "", text


def load_yaml(source: str) -> dict[str, Any]:
    """A mapping with lower-case keys, whose scalars are all strings (`null` too).

    Raises InputError: `bad_yaml` for a syntax error, `too_large` past a limit.
    """
    if len(source) > MAX_FRONT_MATTER_CHARS:
        raise InputError("too_large", f"front matter over {MAX_FRONT_MATTER_CHARS} characters")
    loaded, *more = yaml_documents(source, "front matter", first_line=2) or [{}]
    if more or not isinstance(loaded, dict):
        raise InputError("bad_yaml", "front matter is not a list of `key: value` lines", 2)
    return {key.strip().lower(): value for key, value in loaded.items()}


def yaml_documents(source: str, called: str = "YAML", first_line: int = 1) -> list[Any]:
    try:
        _enforce_limits(source, called)
        return list(yaml.load_all(source, Loader=_Loader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "not valid YAML"
        line = mark.line + first_line if mark else None
        raise InputError("bad_yaml", f"{called}: {problem}", line) from error


def _enforce_limits(source: str, called: str) -> None:
    depth = aliases = 0
    for event in yaml.parse(source, Loader=_Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_YAML_NESTING:
            raise InputError("too_large", f"{called} nested over {MAX_YAML_NESTING} deep")
        if aliases > MAX_YAML_ALIASES:
            raise InputError("too_large", f"{called} with over {MAX_YAML_ALIASES} aliases")
