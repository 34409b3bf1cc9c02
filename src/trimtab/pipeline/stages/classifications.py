"""`classifications`: each session's category."""

from functools import partial

from trimtab.core.taxonomy import UNKNOWN
from trimtab.grading.categories.labels import read_labels
from trimtab.grading.category import Category
from trimtab.grading.grader import Grader
from trimtab.pipeline.derived import refresh
from trimtab.pipeline.learning import learn, stored_model
from trimtab.pipeline.queries import WITH_INPUTS
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.session_rows import category_rows
from trimtab.pipeline.stage import Stage
from trimtab.pipeline.targets import last_word_on_each
from trimtab.storage.rows import columns_of
from trimtab.storage.schema import HASH, TEXT, Table
from trimtab.storage.warehouse import Warehouse

NAME = "classifications"


def classify_sessions(warehouse: Warehouse, run: Run) -> Facts:
    _match_labels(warehouse, run)
    trained = learn(warehouse, run)
    built = refresh(
        warehouse,
        NAME,
        wanted="""
            SELECT id, label, digest(fingerprint, label, ?::VARCHAR) AS fingerprint
            FROM sessions LEFT JOIN labelled USING (id)""",
        parameters=[run.versions[NAME] + (trained.examples if trained.in_use else "")],
        inputs=WITH_INPUTS,
        build=partial(category_rows, Grader(run.settings, stored_model(warehouse))),
    )
    return {
        "classified_now": built,
        "unknown": warehouse.count(f"{NAME} WHERE category = 'unknown'"),
        "labelled": warehouse.count("labelled"),
        "workspace_model": trained.summary,
    }


def _match_labels(warehouse: Warehouse, run: Run) -> None:
    labels = last_word_on_each(warehouse, run, "label", read_labels(run.state), UNKNOWN)
    warehouse.as_view("labels", id=labels, label=labels.values())
    warehouse.execute("CREATE OR REPLACE TEMP TABLE labelled AS FROM labels")


STAGE = Stage(
    name=NAME,
    description=(
        "Each session's category: by label, declaration, the workspace's model, or the rules."
    ),
    group="grading",
    work=classify_sessions,
    deps=("sessions",),
    tables={NAME: Table({"id": TEXT, **columns_of(Category), "label": TEXT, "fingerprint": HASH})},
    documents=("model",),
    settings=("classifier", "categories.aliases", "grading"),
    preview="""
        SELECT category, count(*) AS sessions, avg(confidence) AS mean_confidence
        FROM classifications GROUP BY 1 ORDER BY 2 DESC LIMIT 20""",
)
