"""The one way from a session's inputs to its category and grade.

A run, `classify`, `health` and the reference cases all come through here.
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
    """Without one, the rules alone classify."""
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
        """A run gives the category that it stored, since the judge is asked in between."""
        category = category or self.categorise(session)
        return describe_session(
            session, category, opinion or Opinion(), rating, self.settings, self.version
        )
