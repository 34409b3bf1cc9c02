import subprocess
import sys

import pytest

from tests.journals.builders import SETTINGS
from trimtab.core.errors import TrimtabError
from trimtab.grading.categories.classifier import Classifier
from trimtab.grading.categories.document import Document
from trimtab.grading.categories.model import WorkspaceModel, train
from trimtab.settings import Settings

PLACES = ["oak", "elm", "ash", "fir", "yew", "bay", "fig", "box", "gum", "may", "palm", "pine"]
EXAMPLES = [
    *((Document(title=f"Fix the {place} ledger totals"), "finance") for place in PLACES),
    *((Document(title=f"Fix the {place} parser crash"), "code") for place in PLACES),
]


@pytest.fixture(scope="module")
def model():
    return train(EXAMPLES, SETTINGS)


def test_a_model_that_beats_the_rules_is_used_and_says_so(model):
    answer = Classifier(SETTINGS, model).classify(Document(title="Fix the new ledger totals"))
    assert (answer.category, answer.source) == ("finance", "model")
    assert "ledger" in answer.reasons[0]
    assert "accuracy 100%, against 50% by rules" in model.summary


def test_work_that_no_example_resembles_is_left_to_the_rules(model):
    classifier = Classifier(SETTINGS, model)
    assert classifier.classify(Document(title="Blog post on the ledger")).category == "content"
    assert classifier.classify(Document(title="Lorem ipsum")).category == "unknown"


def test_the_order_of_the_examples_and_copies_of_them_change_nothing(model):
    assert train(EXAMPLES[::-1] * 2, SETTINGS).to_json() == model.to_json()


@pytest.mark.parametrize(
    ("examples", "why"),
    [
        (EXAMPLES[9:14], "a model needs 20"),
        ([(document, "code") for document, _ in EXAMPLES], "all of one category"),
        (
            [(d, "social" if n == 5 else "code") for n, (d, _) in enumerate(EXAMPLES)],
            "accuracy 96%, against 96% by rules",
        ),
    ],
)
def test_a_model_that_is_no_better_is_not_used(examples, why):
    unused = train(examples, SETTINGS)
    assert not unused.in_use
    assert why in unused.summary


def test_learning_can_be_turned_off(model):
    classifier = Classifier(Settings(classifier={"learn": False}), model)
    assert classifier.classify(EXAMPLES[0][0]).source == "rules"


def test_a_stored_model_predicts_without_scikit_learn(model):
    program = """
import sys
from trimtab.grading.categories.classifier import Classifier, Document, Settings, WorkspaceModel
classifier = Classifier(Settings(), WorkspaceModel.from_json(sys.stdin.read()))
print(classifier.classify(Document(title="Fix ledger totals")).category, "sklearn" in sys.modules)
"""
    output = subprocess.check_output(
        [sys.executable, "-c", program], input=model.to_json(), text=True
    )
    assert output.split() == ["finance", "False"]


@pytest.mark.parametrize("text", ["{", '{"categories": ["a", "b"], "intercepts": [0]}'])
def test_a_damaged_model_is_named(text):
    with pytest.raises(TrimtabError, match="damaged"):
        WorkspaceModel.from_json(text)
