"""What every Trimtab asset has in common."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dagster as dg

from trimtab.publishing.publish import HeldError, record_failure
from trimtab.publishing.status import CheckResult
from trimtab.resources.warehouse import WarehouseResource
from trimtab.stages.provenance import RECIPES, record_lineage
from trimtab.stages.run import Facts
from trimtab.text import one_line
from trimtab.versions import code_version
from trimtab.warehouse.documents import Row
from trimtab.warehouse.glossary import session_glossary
from trimtab.warehouse.opening import is_damage, mark_damaged
from trimtab.warehouse.schema import TABLES

Result = dg.MaterializeResult[None]
progress = logging.getLogger("trimtab.progress")

_HOLD_SESSION_COLUMNS = ("sessions", "classifications", "judge_verdicts", "grades")
_MARKDOWN_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")


def stage_asset(
    group: str, deps: Sequence[str] = (), kind: str = "duckdb", **options: Any
) -> Callable[[Callable[..., object]], dg.AssetsDefinition]:
    """An asset with its stage's code version, and its table's columns if it has a table."""

    def define(function: Callable[..., object]) -> dg.AssetsDefinition:
        name = function.__name__
        metadata: dict[str, Any] = {}
        if name in TABLES:
            meanings = session_glossary() if name in _HOLD_SESSION_COLUMNS else {}
            columns = [
                dg.TableColumn(column, type_, meanings.get(column))
                for column, type_ in TABLES[name].items()
            ]
            metadata = {
                "dagster/table_name": name,
                "dagster/column_schema": dg.TableSchema(columns),
            }
        decorator = dg.asset(
            group_name=group,
            deps=deps,
            kinds={kind},
            code_version=code_version(*RECIPES[name].code),
            metadata=metadata,
            # The recommendation should not wait for what only reports on it.
            op_tags={"dagster/priority": "1"},
            **options,
        )
        definition: dg.AssetsDefinition = decorator(function)
        return definition

    return define


@contextmanager
def recorded(warehouse: WarehouseResource, stage: str) -> Iterator[None]:
    """Whatever goes wrong inside is written to `status.json`, for the next session to see."""
    progress.info(stage)
    try:
        yield
    except HeldError as error:
        raise dg.Failure(str(error)) from None
    except Exception as error:
        if is_damage(error):
            mark_damaged(warehouse.run.state.warehouse)
        record_failure(warehouse.run, stage, error)
        raise


def materialise(
    context: dg.AssetExecutionContext,
    warehouse: WarehouseResource,
    work: Callable[..., Facts],
    *arguments: object,
    preview: str | None = None,
) -> Result:
    """Run a stage, note what it was built from, and report its facts as metadata."""
    name, store, run = context.asset_key.path[-1], warehouse.store, warehouse.run
    with recorded(warehouse, name):
        facts = work(store, run, *arguments)
        upstream = [key.path[-1] for key in context.assets_def.dependency_keys]
        record_lineage(store, run, name, upstream)
        metadata: dict[str, Any] = {key: v for key, v in facts.items() if v not in (None, "")}
        if name in TABLES:
            metadata["dagster/row_count"] = store.count(name)
        if preview and (rows := store.rows(preview)):
            metadata["preview"] = as_table(rows)
    run.finished_stages.add(name)
    return dg.MaterializeResult(metadata=metadata)


def check_results(
    context: dg.AssetCheckExecutionContext, results: Sequence[CheckResult]
) -> Iterator[dg.AssetCheckResult]:
    selected = {key.name for key in context.selected_asset_check_keys}
    for result in results:
        if result.name in selected:
            yield dg.AssetCheckResult(
                check_name=result.name,
                passed=result.passed,
                severity=dg.AssetCheckSeverity("ERROR" if result.blocking else "WARN"),
                metadata=result.model_dump(include={"message", "command"}, exclude_none=True),
            )


def as_table(rows: Sequence[Row]) -> dg.MarkdownMetadataValue:
    """Every mark is escaped, so that text from a journal stays text."""

    def line(cells: Any) -> str:
        return "| " + " | ".join(map(_cell, cells)) + " |"

    rule = "|" + " --- |" * len(rows[0])
    return dg.MetadataValue.md("\n".join([line(rows[0]), rule, *(line(r.values()) for r in rows)]))


def _cell(value: object) -> str:
    text = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    return _MARKDOWN_PUNCTUATION.sub(r"\\\1", one_line(text, 160))
