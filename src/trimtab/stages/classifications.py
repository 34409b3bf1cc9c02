"""`classifications`: each session's category."""

from dataclasses import asdict

from trimtab.classification.classifier import Classifier
from trimtab.classification.labels import read_labels
from trimtab.grading.category import decide_category
from trimtab.stages.learning import learn, stored_model
from trimtab.stages.provenance import stage_version
from trimtab.stages.run import Facts, Run
from trimtab.stages.sessions import WITH_INPUTS, as_joined
from trimtab.warehouse.store import Row, Warehouse

STAGE = "classifications"


def classify_sessions(warehouse: Warehouse, run: Run) -> Facts:
    _match_labels(warehouse, run)
    trained = learn(warehouse, run)
    classifier = Classifier(run.settings, stored_model(warehouse))

    def build(row: Row) -> list[Row]:
        category = decide_category(as_joined(row, run), row["label"], classifier, run.settings)
        return [{**asdict(category), "label": row["label"]}]

    built = warehouse.refresh(
        STAGE,
        wanted="""
            SELECT id, label, hash(fingerprint, label, ?::VARCHAR) AS fingerprint
            FROM sessions LEFT JOIN labelled USING (id)""",
        parameters=[stage_version(STAGE, run) + (trained.examples if trained.in_use else "")],
        inputs=WITH_INPUTS,
        build=build,
    )
    return {
        "classified_now": built,
        "unknown": warehouse.count(f"{STAGE} WHERE category = 'unknown'"),
        "labelled": warehouse.count("labelled"),
        "workspace_model": trained.summary,
    }


def _match_labels(warehouse: Warehouse, run: Run) -> None:
    """A label holds under any name of its session, since joining can change the id."""
    labels = read_labels(run.state)
    warehouse.lend(
        "labels", target=labels, label=labels.values(), position=map(str, range(len(labels)))
    )
    warehouse.execute("""
        CREATE OR REPLACE TEMP TABLE labelled AS
        SELECT id, arg_max(label, position::INT) AS label
        FROM (SELECT id, unnest([id, journal_key, transcript_id, transcript_path]) AS target
              FROM sessions)
        JOIN labels USING (target) GROUP BY id""")
