"""The `[classifier]` table."""

import re

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator

from trimtab.settings.base import SettingsTable, Share


class SectionWeights(SettingsTable):
    title: NonNegativeFloat = 3.0
    """Weight of a phrase in the title."""
    outcome: NonNegativeFloat = 2.0
    """Weight of a phrase in the goal, outcome or summary."""
    deliverables: NonNegativeFloat = 2.0
    """Weight of a phrase in the list of deliverables."""
    execution: NonNegativeFloat = 1.5
    """Weight of a phrase in the description of the work."""
    body: NonNegativeFloat = 1.0
    """Weight of a phrase in text under no known heading."""
    commit_subjects: NonNegativeFloat = 2.0
    """Weight of a phrase in a commit's subject."""
    paths: NonNegativeFloat = 2.0
    """Weight of the files written."""
    commands: NonNegativeFloat = 1.5
    """Weight of the commands run."""
    label: NonNegativeFloat = 10.0
    """Score added when the title begins with the category's name, as in `Research: caching`."""


class CategoryRules(SettingsTable):
    strong: tuple[str, ...] = ()
    """Phrases that are strong evidence for the category."""
    phrases: tuple[str, ...] = ()
    """Phrases that are ordinary evidence for the category."""
    weak: tuple[str, ...] = ()
    """Words that are weak evidence for the category."""
    labels: tuple[str, ...] = ()
    """Prefixes of a title or commit subject that mark the category, besides its own name."""
    paths: tuple[str, ...] = ()
    """Globs of the files that work in this category writes."""
    commands: tuple[str, ...] = ()
    """Commands that work in this category runs."""

    @field_validator("strong", "phrases", "weak", "labels", "paths", "commands", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("strong", "phrases", "weak", "labels", "commands")
    @classmethod
    def _has_words(cls, phrases: tuple[str, ...]) -> tuple[str, ...]:
        for phrase in phrases:
            if not re.search(r"[^\W\d_]", phrase):
                raise ValueError(f"{phrase!r} has no word in it")
        return phrases


class ClassifierSettings(SettingsTable):
    min_score: PositiveFloat = 1.0
    """If no category scores this much, the session's category is `unknown`."""
    secondary_share: Share = 0.6
    """The runner-up becomes the secondary category if it has this share of the top score."""
    learn: bool = True
    """Train a model on labels and declared categories, and use it if it beats the rules."""
    min_examples: int = Field(default=20, ge=5)
    """Labelled sessions needed before a model is tried."""
    rules: dict[str, CategoryRules] = {}
    """Your own rules by category, such as `{ finance = { phrases = ["paid invoice"] } }`."""
    weights: SectionWeights = SectionWeights()
