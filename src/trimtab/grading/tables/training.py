"""Trains the workspace's own category classifier, when its training examples have changed."""

from dataclasses import dataclass, replace

import pandas as pd

from trimtab.core.versions import digest
from trimtab.grading.categories.model import WorkspaceModel, train
from trimtab.grading.tables.queries import WITH_INPUTS
from trimtab.grading.tables.rows import session_inputs
from trimtab.inputs.journals.boilerplate import recurring_lines
from trimtab.inputs.workspace import Workspace
from trimtab.storage.files import write_atomically
from trimtab.storage.warehouse import Warehouse

MAX_LABELS = 1000
MAX_DECLARED = 1000
EVERY_EXAMPLE_UP_TO = 200
GROWTH = 1.1

_CANDIDATES = """
    FROM sessions LEFT JOIN labelled USING (id) LEFT JOIN judge_verdicts USING (id)
    WHERE settled AND (journal_key IS NOT NULL OR transcript_key IS NOT NULL)"""


@dataclass(frozen=True)
class Trained:
    examples: str
    """A digest of the examples and the settings."""
    model: str | None
    summary: str
    in_use: bool = False


def stored_model(warehouse: Warehouse) -> WorkspaceModel | None:
    model = warehouse.value("SELECT model FROM category_model")
    return WorkspaceModel.from_json(model) if model else None


def learn(warehouse: Warehouse, workspace: Workspace) -> Trained:
    """Retrain the model if its examples changed, and save it. Needs the `labelled` table."""
    examples = _examples(warehouse, workspace)
    fingerprint = digest(workspace.version, *map(str, examples.itertuples()))
    trained = next(iter(warehouse.load("category_model", Trained)), None)
    if trained is None or trained.examples != fingerprint:
        trained = _train(warehouse, workspace, examples, fingerprint)
        warehouse.store("category_model", [trained])
    if trained.model:
        write_atomically(workspace.state.model, trained.model)
    else:
        workspace.state.model.unlink(missing_ok=True)
    return trained


def _examples(warehouse: Warehouse, workspace: Workspace) -> pd.DataFrame:
    declared = "declared_category"
    if workspace.settings.judge.teach_classifier:
        declared = "coalesce(declared_category, judge_category)"
    [counts] = warehouse.rows(
        f"SELECT count(label) AS labels, count({declared}) FILTER (label IS NULL) AS declared, "
        f"count(*) FILTER (declared_category IS NULL) AS undeclared {_CANDIDATES}"
    )
    # Skip training if every session declares its category and none is labelled.
    usable = _last_milestone(counts["declared"]) if counts["labels"] or counts["undeclared"] else 0
    return warehouse.connection.execute(
        f"""(SELECT id, label AS target, source {_CANDIDATES} AND label IS NOT NULL
             ORDER BY time DESC, id LIMIT {MAX_LABELS})
            UNION ALL
            (SELECT id, {declared}, source {_CANDIDATES}
             AND label IS NULL AND {declared} IS NOT NULL
             ORDER BY time, id LIMIT ? OFFSET ?)
            ORDER BY id""",
        [min(usable, MAX_DECLARED), max(usable - MAX_DECLARED, 0)],
    ).df()


def _last_milestone(count: int) -> int:
    """How many of `count` declared examples to use.

    In a large history this grows in steps, so that not every new session retrains the model.
    """
    milestone = min(count, EVERY_EXAMPLE_UP_TO)
    while milestone >= EVERY_EXAMPLE_UP_TO and int(milestone * GROWTH) <= count:
        milestone = int(milestone * GROWTH)
    return milestone


def _train(
    warehouse: Warehouse, workspace: Workspace, examples: pd.DataFrame, fingerprint: str
) -> Trained:
    if examples.empty:
        return Trained(fingerprint, None, "no labels to learn from")
    rows = [row for batch in warehouse.stream(WITH_INPUTS, stale=examples) for row in batch]
    sessions = [session_inputs(row, workspace.settings) for row in rows]
    # Find boilerplate in the examples only, so that no other journal can change the model.
    recurring = recurring_lines(session.journal for session in sessions if session.journal)
    pairs = [
        (replace(session, recurring=recurring).document(), category)
        for session, row in zip(sessions, rows, strict=True)
        if (category := workspace.settings.categories.canonical(row["target"]))
    ]
    model = train(pairs, workspace.settings)
    return Trained(
        fingerprint, model.to_json() if model.in_use else None, model.summary, model.in_use
    )
