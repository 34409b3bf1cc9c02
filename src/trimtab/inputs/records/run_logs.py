"""Maps a row of a home-made run log, whatever its fields are called, to a record's fields."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from trimtab.core.redaction import redact
from trimtab.core.times import parse_time
from trimtab.inputs.agent_names import AGENT_FIELDS

MAX_FIELDS, MAX_FIELD_CHARS = 30, 4000

_AGENT_KEYS = [name.replace(" ", "_") for name in (*AGENT_FIELDS, "who", "actor")]
_TIME_FIELDS = ("timestamp", "start_time", "end_time")
_TELLS_ITS_OUTPUT = (
    "deliverables",
    "trajectory_grade",
    "grades",
    "trajectory_path",
    "journal_path",
)
_SAYS_TIME = re.compile(r"(?:^|[\W_])(?:ts|t|at|when|epoch)$|time|date|start|creat")
_LOOKS_LIKE_TIME = re.compile(r"[\w ,]{0,24}\d{1,4}[-/. ]\w{1,9}[-/.,]? ?\d{1,4}.{0,30}")
_CLOCK = re.compile(r"(?i)\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?")
_RUN_NUMBER = re.compile(r"(cycle|run|iteration|tick|session)[\W_]?(?:id|no|number|num)?")
_SECONDS = re.compile(r"(?:duration|elapsed)[\W_]?(?:s|secs?|seconds)")
_SUMMARY = re.compile(r"summary|title|message|msg|description|what|result|notes?")
_ACTION = re.compile(r"actions?|task|event|work|done")
_SENTENCE = re.compile(r"(?:[^\W\d]+\W* \W*){2}[^\W\d]|[\u3040-\u9fff\uac00-\ud7af]{4}")


def in_standard_fields(row: dict[str, Any], standard: Collection[str]) -> dict[str, Any]:
    """The record fields that can be inferred from the row's fields that are not `standard`.

    They include a time, an id, an agent and an *account*: a Markdown description of the work.
    """
    others = {key: value for key, value in row.items() if key not in standard}
    agents = (others[key] for key in _AGENT_KEYS if isinstance(others.get(key), str))
    found: dict[str, Any] = {"agent": next(agents, None)}
    if not any(map(row.get, _TIME_FIELDS)) or _CLOCK.fullmatch(str(row.get("timestamp"))):
        found["timestamp"] = _time_in(row) or row.get("timestamp")
    if row.keys().isdisjoint(_TELLS_ITS_OUTPUT) and (
        texts := dict(islice(_texts(others), MAX_FIELDS))
    ):
        found |= _account(texts)
    if "account" in found:
        numbers = ((_RUN_NUMBER.fullmatch(key), value) for key, value in others.items())
        found["session_id"] = next((f"{it[1]}-{n}" for it, n in numbers if it and n), None)
        seconds = (value for key, value in others.items() if _SECONDS.fullmatch(key))
        found["duration_seconds"] = next(seconds, None)
        found["outcome"] = others.get("status")
    return {key: value for key, value in found.items() if key == "timestamp" or not row.get(key)}


def _time_in(row: dict[str, Any]) -> str | None:
    """The row's time, from a field that is named like a time or else looks like one.

    A bare date is combined with a time of day from another field, if there is one.
    """
    values = {key: str(it).strip() for key, it in row.items() if isinstance(it, str | int | float)}
    clock = next(filter(_CLOCK.fullmatch, values.values()), None)
    named = [value for key, value in values.items() if _SAYS_TIME.search(key)]
    candidates = [*named, *filter(_LOOKS_LIKE_TIME.fullmatch, values.values())]
    for value in sorted(candidates, key=lambda it: ":" not in it and not it.isdigit()):
        moment = f"{value} {clock}" if clock and ":" not in value else value
        with suppress(ValueError):
            parse_time(moment)
            return moment
    # Return an unparsable time all the same, so that validation reports what is wrong with it.
    return next(filter(_LOOKS_LIKE_TIME.fullmatch, named), None)


def _texts(fields: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from ((name.lower(), it) for name, it in value.items() if isinstance(it, str))
        items = value if isinstance(value, list) else [value]
        if text := "\n".join(item for item in items if isinstance(item, str)).strip():
            yield key, text


def _account(fields: dict[str, str]) -> dict[str, str]:
    """A `session_name` and an `account` that present the text fields as a journal entry."""
    # Redact each value together with its key, which may be the only sign that it is a secret.
    named = {key: redact(f"{key}: {text[:MAX_FIELD_CHARS]}") for key, text in fields.items()}
    texts = {key: text.partition(": ")[2] for key, text in named.items()}
    sentences = [key for key, text in texts.items() if _SENTENCE.search(text[:300])]
    sentences.sort(key=lambda key: -len(texts[key]))
    ranked = [*filter(_SUMMARY.fullmatch, texts), *sentences, *filter(_ACTION.fullmatch, texts)]
    if not ranked:
        return {}
    summary = texts.pop(ranked[0])
    parts = [f"## Summary\n\n{_as_list(summary)}"]
    parts += [
        f"## {key.replace('_', ' ')}\n\n{_as_list(text)}"
        for key, text in texts.items()
        if key in ranked or not _LOOKS_LIKE_TIME.fullmatch(text)
    ]
    return {"session_name": summary.partition("\n")[0], "account": "\n\n".join(parts)}


def _as_list(text: str) -> str:
    return "\n".join(f"- {line}" for line in text.splitlines())
