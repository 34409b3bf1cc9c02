"""What each column of a session means, read from the docstrings in `Session`."""

import ast
import inspect
from functools import cache
from itertools import pairwise

from trimtab.core import session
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
    module = ast.parse(inspect.getsource(session))
    [body] = (node.body for node in module.body if isinstance(node, ast.ClassDef))
    return {
        ast.unparse(field.target): ast.literal_eval(text.value)
        for field, text in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def glossary_page() -> str:
    meanings = session_glossary()
    return _PREAMBLE + "".join(
        f"| `{name}` | `{kind}` | {meanings[name]} |\n" for name, kind in SESSION_COLUMNS.items()
    )
