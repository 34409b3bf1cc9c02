"""The category rules, from rules.toml and the user's settings, compiled for matching."""

import fnmatch
import re
import tomllib
from bisect import insort
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

from trimtab.core.taxonomy import ALIASES, slugify
from trimtab.grading.categories.words import BREAK, stems
from trimtab.settings import Settings
from trimtab.settings.classifier import CategoryRules

_GAP = 4
_NEGATIONS = frozenset(stems("no not never without nothing none skipped nor"))
_NEGATION_REACH = 3
_ENDS_A_GAP = _NEGATIONS | {BREAK, *stems("with for that which because but from by after when so")}

STRONG, PLAIN, WEAK = 3.0, 1.5, 0.5
_REMEMBERED_PATHS = 4096
_OWN_RULE_FACTOR = 2.0
"""Extra weight for the user's own phrases, since users know their own work best."""


@dataclass(frozen=True, slots=True)
class Phrase:
    category: str
    strength: float
    rest: tuple[tuple[frozenset[str], int], ...]
    """For each word after the first: its alternatives, and how many words may be skipped first."""
    number: int


class PhraseIndex:
    """Finds many phrases in a text in one pass.

    A phrase is words in order. `a|b` is either word, and `...` is a gap of up to four words.
    """

    def __init__(self) -> None:
        self._by_first_word: defaultdict[str, list[Phrase]] = defaultdict(list)
        self._count = 0

    def add(self, text: str, category: str, strength: float) -> None:
        slots: list[tuple[frozenset[str], int]] = []
        gap = 0
        for part in text.replace("...", " ... ").split():
            if part == "...":
                gap = _GAP
                continue
            if "|" in part:
                choices = [_either(part)]
            else:
                choices = [frozenset({stem}) for stem in stems(part) if stem != BREAK]
            for choice in choices:
                slots.append((choice, gap))
                gap = 0
        self._count += 1
        phrase = Phrase(category, strength, tuple(slots[1:]), self._count)
        for word in slots[0][0] if slots else ():
            insort(self._by_first_word[word], phrase, key=lambda other: -other.strength)

    def find(self, words: list[str]) -> Iterator[tuple[Phrase, int, int]]:
        """Yield the strongest phrases that start at each word, with their start and end.

        Phrases just after a negation are skipped, so "no tests" does not match "tests".
        """
        denied_until = -1
        for start, word in enumerate(words):
            if word == BREAK:
                denied_until = -1
                continue
            if word in _NEGATIONS:
                denied_until = start + _NEGATION_REACH
            elif start <= denied_until:
                continue
            if phrases := self._by_first_word.get(word):
                ahead = set(words[start + 1 : start + 2 + _GAP])
                best = 0.0
                for phrase in phrases:
                    if phrase.strength < best:
                        break
                    if phrase.rest and phrase.rest[0][0].isdisjoint(ahead):
                        continue
                    if end := _end_of(phrase, words, start + 1):
                        best = phrase.strength
                        yield phrase, start, end


@cache
def _either(words: str) -> frozenset[str]:
    return frozenset(stem for word in words.split("|") for stem in stems(word)[:1])


def _end_of(phrase: Phrase, words: list[str], position: int) -> int:
    for choices, gap in phrase.rest:
        for word in words[position : position + gap + 1]:
            position += 1
            if word in choices:
                break
            if word in _ENDS_A_GAP:
                return 0
        else:
            return 0
    return position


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
