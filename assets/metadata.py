"""What the Dagster UI shows of a table."""

import re
from collections.abc import Sequence
from typing import Any

import dagster as dg

from trimtab.core.text import one_line
from trimtab.pipeline.stage import Stage
from trimtab.storage.glossary import session_glossary
from trimtab.storage.json_values import Row

_MARKDOWN_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")


def table_metadata(stage: Stage) -> dict[str, Any]:
    if (table := stage.tables.get(stage.name)) is None:
        return {}
    meanings = session_glossary() if stage.group == "grading" else {}
    columns = [dg.TableColumn(c, kind, meanings.get(c)) for c, kind in table.columns.items()]
    return {"dagster/table_name": stage.name, "dagster/column_schema": dg.TableSchema(columns)}


def as_table(rows: Sequence[Row]) -> dg.MarkdownMetadataValue:
    """Every mark is escaped, so that text from a journal stays text."""

    def line(cells: Any) -> str:
        return "| " + " | ".join(map(_cell, cells)) + " |"

    rule = "|" + " --- |" * len(rows[0])
    return dg.MetadataValue.md("\n".join([line(rows[0]), rule, *(line(r.values()) for r in rows)]))


def _cell(value: object) -> str:
    text = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    return _MARKDOWN_PUNCTUATION.sub(r"\\\1", one_line(text, 160))
