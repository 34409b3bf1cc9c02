"""The single entry point for turning a session's inputs into its category and grade.

A run, `trimtab classify`, `trimtab health` and the reference cases all use it.
"""

from dataclasses import dataclass
from functools import cached_property

from trimtab.core.session import Session
from trimtab.grading.categories.classifier import Classifier
from trimtab.grading.categories.model import WorkspaceModel
from trimtab.grading.category import Category, decide_category
from trimtab.grading.describe import Opinion, describe_session
from trimtab.grading.session_inputs import SessionInputs
from trimtab.settings import Settings

GRADER_SETTINGS = {"grading", "classifier", "categories"}


@dataclass(frozen=True)
class Grader:
    settings: Settings
    model: WorkspaceModel | None = None
    """The workspace's trained category model. Without one, only the rules classify."""
    version: str = ""

    @cached_property
    def _classifier(self) -> Classifier:
        return Classifier(self.settings, self.model)

    def categorise(self, session: SessionInputs, label: str | None = None) -> Category:
        return decide_category(session, label, self._classifier, self.settings)

    def grade(
        self,
        session: SessionInputs,
        category: Category | None = None,
        opinion: Opinion | None = None,
        rating: str | None = None,
    ) -> Session:
        """Grade a session, and categorise it too unless `category` is given.

        A run passes in the stored category, because it asks the judge between the two steps.
        """
        category = category or self.categorise(session)
        return describe_session(
            session, category, opinion or Opinion(), rating, self.settings, self.version
        )
