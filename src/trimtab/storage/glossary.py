"""What each column of a session means, read from the docstrings in `Session`."""

from functools import cache

from trimtab.core.docstrings import field_docstrings
from trimtab.core.session import Session
from trimtab.storage.snapshot import SESSION_COLUMNS

_PREAMBLE = """\
# Session columns

These are the columns of `sessions.parquet`. `trimtab sessions --json` and `--export` give the same,
and `duration_bucket`; the JSON also has `path`, its transcript or else its journal. A column is
null where the inputs do not say.

| Column | Type | Meaning |
|---|---|---|
"""


@cache
def session_glossary() -> dict[str, str]:
    return field_docstrings(Session)


def glossary_page() -> str:
    meanings = session_glossary()
    return _PREAMBLE + "".join(
        f"| `{name}` | `{kind}` | {meanings[name]} |\n" for name, kind in SESSION_COLUMNS.items()
    )
