"""Decides whether a piece of text could be the name of a persona, worker or job."""

import re

FEWEST_USES = 3
"""A name that is not declared must recur this often."""
MAX_NAME_WORDS = 4
AGENT_FIELDS = ("agent", "agent name", "persona", "worker", "job", "job name", "agent id", "skill")
DECLARED = "declared"

_FIGURE = re.compile(r"[\W_]*(?<![^\W_])[^\W\d_]*\d[^\W_]*")
_NOT_A_NAME = re.compile(
    r"(?i)(?:(?:session|cycle|run|day|iteration|entry|tick|journal|log|note|report|summary|update"
    r"|result|memory|progress|diary|hand-?off|doc|agent(?:[-_ ]log|s)"
    r"|daily|weekly|autonomous|work|archived?|completed|done|failed|unknown|none|null"
    r"|morning|afternoon|evening|night|utc|[ap]m|n/a)s?[\W_]*)*"
)


def without_run_id(name: str) -> str:
    """`worker` for `worker-a3f9c1`, and `scout` for `2026-03-04-scout`."""
    return _FIGURE.sub("", name).strip(" -_.:#/()[]")


def declared_names(value: str | None) -> list[str]:
    """The possible names in a declared value: as written, and without what may be a run's id."""
    name = re.split(r"[(,;:|]| [-—–] ", value or "")[0].strip()
    return [it for it in dict.fromkeys([name, without_run_id(name)]) if is_a_name(it)]


def is_a_name(text: str) -> bool:
    words = re.findall(r"[^\W_]+", text)
    return (
        len(words) <= MAX_NAME_WORDS
        and any(map(str.isalpha, text))
        and (len(text) > 1 or not text.isascii())
        and not _NOT_A_NAME.fullmatch(text)
    )
