"""The packaged rules and the user's own, compiled for matching."""

import fnmatch
import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from trimtab.core.taxonomy import ALIASES, slugify
from trimtab.grading.categories.phrases import PhraseIndex
from trimtab.settings import Settings
from trimtab.settings.classifier import CategoryRules

STRONG, PLAIN, WEAK = 3.0, 1.5, 0.5
_REMEMBERED_PATHS = 4096
_OWN_RULE_FACTOR = 2.0
"""Users know their own work better than general rules do."""


class Rules:
    def __init__(self, own: dict[str, CategoryRules], aliases: dict[str, str]) -> None:
        self.phrases = PhraseIndex()
        self.labels = ALIASES | aliases
        self.commands: list[tuple[str, str]] = []
        self._paths: list[tuple[re.Pattern[str], str]] = []
        self.category_of_path = lru_cache(_REMEMBERED_PATHS)(self._category_of_path)
        for table, factor in ((own, _OWN_RULE_FACTOR), (_packaged(), 1.0)):
            for category, rules in table.items():
                self._add(category, rules, factor)

    def _add(self, category: str, rules: CategoryRules, factor: float) -> None:
        for phrases, strength in (
            (rules.strong, STRONG),
            (rules.phrases, PLAIN),
            (rules.weak, WEAK),
        ):
            for phrase in phrases:
                self.phrases.add(phrase, category, strength * factor)
        for label in (category, *rules.labels):
            self.labels.setdefault(slugify(label), category)
        self.commands += [(command.lower(), category) for command in rules.commands]
        if rules.paths:
            # A glob may match from any folder down, and one that ends in `/` is a whole folder.
            globs = (f"*/{glob.lstrip('/')}{'*' * glob.endswith('/')}" for glob in rules.paths)
            pattern = "|".join(fnmatch.translate(glob.lower()) for glob in globs)
            self._paths.append((re.compile(pattern), category))

    def _category_of_path(self, path: str) -> str | None:
        """The first category whose globs match: the user's, then the packaged ones in order."""
        lowered = "/" + path[-300:].replace("\\", "/").lower()
        return next((category for glob, category in self._paths if glob.match(lowered)), None)


def rules_for(settings: Settings) -> Rules:
    own = tuple(
        (settings.categories.canonical(name) or name, rules)
        for name, rules in settings.classifier.rules.items()
    )
    return _compiled(own, tuple(settings.categories.aliases.items()))


@lru_cache(maxsize=8)
def _compiled(
    own: tuple[tuple[str, CategoryRules], ...], aliases: tuple[tuple[str, str], ...]
) -> Rules:
    return Rules(dict(own), dict(aliases))


@cache
def _packaged() -> dict[str, CategoryRules]:
    tables = tomllib.loads(files(__package__).joinpath("rules.toml").read_text(encoding="utf-8"))
    groups: dict[str, str] = tables.pop("words")

    def expand(phrase: str) -> str:
        return re.sub(r"\$(\w+)", lambda name: "|".join(groups[name[1]].split()), phrase)

    return {
        category: CategoryRules(**{key: tuple(map(expand, items)) for key, items in table.items()})
        for category, table in tables.items()
    }
