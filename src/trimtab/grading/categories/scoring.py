"""Scores a document for each category, by the rules.

Each matching phrase, label, path or command is a `Clue` (a hit) that adds points to a category.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice

from trimtab.core.evidence import Commit
from trimtab.core.taxonomy import NOOP, UNKNOWN, slugify
from trimtab.core.text import one_line
from trimtab.grading.categories.document import Document, Ending
from trimtab.grading.categories.rules import PLAIN, STRONG, Rules, rules_for
from trimtab.grading.categories.words import BREAK, Words, stems
from trimtab.inputs.bookkeeping import commit_role, path_role
from trimtab.settings import Settings

TEXT_SECTIONS = ("title", "outcome", "deliverables", "execution", "body")
_MAX_CHARACTERS = 4000
_MAX_ITEMS = 200
_BUILDING = ("code", "infrastructure")
_ONLY_SPOKEN_OF = 0.35
"""Multiplies a phrase's points if its category can only be the session's topic, not its work."""
_MAX_REASONS = 6
_QUOTE = re.compile(r'"([^"]+)"')
_OPENERS = frozenset({BREAK, *stems("i we and then also please successfully")})
_IN_PASSING = 0.6
"""Multiplies a phrase's points in mid-sentence, where it is more often the topic than the work."""
_ANY_NOTE = 0.4
"""Multiplies a prose file's points for `content`, since every kind of work leaves some notes."""
_PROSE = re.compile(r"(?i)(?:\.md|(?<!requirements)(?<!cmakelists)\.txt)$")
_IN_HIDDEN_FOLDER = re.compile(r"(?:^|/)\.\w")
_HEAD_NOUN = 0.6
"""Multiplies a label's points if it ends a title ("CI research") and is no prefix ("Research:")."""
_WHOLE = "overall, the session"
_ENDINGS: dict[Ending, tuple[str, float, str]] = {
    "nothing": (NOOP, 2, "came to nothing"),
    "notice": ("monitoring", 6, "only gives notice of how things stand"),
    "watched": ("monitoring", 3, "looked and found nothing"),
    "notes": ("cleanup", 2, "only kept its own notes"),
    "changed": ("code", 1, "reports changes"),
    "talked": ("social", 1, "reports replies more than changes"),
    "found": ("research", 2, "reports findings more than changes"),
    "explained": ("research", 1, "explains, and changes nothing"),
    "looked": ("monitoring", 1, "only looked"),
}
"""For each ending: its usual category, its points, and the reason to show.

The points are enough to decide the category when the text says little.
"""
_CAME_TO_NOTHING = ("nothing", "notice", "watched")
_TRACKER = frozenset(
    stems("triage issue ticket backlog pr pull review reviewer bug task inbox label github gh")
)
_REPEAT = 0.35
"""What a phrase's second use adds, as a share of its first. Later uses add even less."""
_FULL = 6.0
"""The most points that one section can give a category before weighting, however long it is."""

_HEAD = 1.5
"""Multiplies a phrase's points at either end of a title: "Research on CI", "CI retrospective"."""
_TOPIC = 0.6
"""Multiplies a title phrase's points after a word like "on" or "about", where it is the topic."""
_BEFORE_A_TOPIC = frozenset(stems("on about for into regarding"))
_BUILDING_VERBS = frozenset(stems("add build create fix implement improve refactor repair update"))
_PREFIX = re.compile(
    r"(?:^|[:—–|] |- )\[?([^\W\d][\w -]{1,23}?)(?:\([^()]{0,40}\))?!?(?=:|\]| [-—–] )"
)
_BEFORE_A_STOP = re.compile(r"(?i)(?:\b([a-z]+) )?\b([a-z-]+)(?=:| [-—–(]| (?:on|of|into) |$)")


@dataclass(slots=True)
class Clue:
    category: str
    section: str
    points: float
    what: str | tuple[int, int]
    """The path, label or command that matched, or a phrase's span in the section's stems."""


@dataclass(slots=True)
class Scores:
    category: str = UNKNOWN
    totals: dict[str, float] = field(default_factory=dict)
    hits: list[Clue] = field(default_factory=list)
    words: dict[str, Words] = field(default_factory=dict)
    paths: list[str] = field(default_factory=list)

    def ranked(self) -> list[tuple[str, float]]:
        return sorted(self.totals.items(), key=lambda item: (-item[1], item[0]))

    def reasons(self, category: str) -> tuple[str, ...]:
        """One line for each section with evidence for the category, quoting its best matches."""
        sections: defaultdict[str, list[str]] = defaultdict(list)
        own = (hit for hit in self.hits if hit.category == category)
        for hit in sorted(own, key=lambda hit: -hit.points)[:_MAX_REASONS]:
            what, section = hit.what, hit.section
            quote = what if isinstance(what, str) else self.words[section].quote(*what)
            sections[section].append(f'"{one_line(quote, 60)}"')
        return tuple(
            f"{section.replace('_', ' ')}: {', '.join(dict.fromkeys(quotes))}"
            for section, quotes in sections.items()
        )


def rests_on_one_word(reasons: Sequence[str]) -> bool:
    """Whether the quotes in `reasons` (from `Scores.reasons`) are all forms of one single word."""
    quotes = [quote for reason in reasons for quote in _QUOTE.findall(reason)]
    if not quotes or any(reason.startswith("paths:") for reason in reasons):
        return False
    words = (word for quote in quotes for word in quote.lower().split())
    return len({tuple(stem for stem in stems(word) if stem != BREAK) for word in words}) == 1


class Scorer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._weights = settings.classifier.weights

    @cached_property
    def _rules(self) -> Rules:
        return rules_for(self._settings)

    def score(self, document: Document) -> Scores:
        texts = {name: getattr(document, name)[:_MAX_CHARACTERS] for name in TEXT_SECTIONS}
        scores = self._score(document, texts)
        if document.routine and all(hit.section == _WHOLE for hit in scores.hits):
            scores = self._score(document, texts | {"body": f"{texts['body']}\n{document.routine}"})
        return scores

    def _score(self, document: Document, texts: dict[str, str]) -> Scores:
        rules, grading = self._rules, self._settings.grading
        paths = [p for p in document.paths[:_MAX_ITEMS] if path_role(p, grading) == "output"]
        subjects = [
            subject[:200]
            for subject in document.commit_subjects[:_MAX_ITEMS]
            if commit_role(Commit(subject), grading) == "output"
        ]
        if texts["deliverables"]:
            lines = texts["deliverables"].split("\n")
            work = (line for line in lines if commit_role(Commit(line), grading) == "output")
            texts = texts | {"deliverables": "\n".join(work)}
        texts = texts | {"commit_subjects": "\n".join(subjects)}
        scores = Scores(paths=paths)
        path_hits = list(_path_hits(rules, paths))
        topics = _only_spoken_of(document, path_hits, subjects)
        scores.words = {section: Words(text) for section, text in texts.items() if text}
        on_a_tracker = not all(_TRACKER.isdisjoint(words.stems) for words in scores.words.values())
        if not on_a_tracker:
            topics.add("triage")  # With no issue tracker, comments and replies are not triage.
        if document.made_something:
            topics |= {"monitoring", NOOP}
        for section, words in scores.words.items():
            hits = list(_phrase_hits(rules, section, words.stems, topics))
            if section == "commit_subjects":
                hits += _label_hits(rules, section, subjects, STRONG / len(subjects))
            self._add(scores, hits)
        self._add(scores, path_hits)
        # Every session runs commands to look around, so they count only if it changed nothing.
        if document.commands and not (paths or subjects):
            self._add(scores, _command_hits(rules, document.commands))
        for hit in self._conclusions(document, on_a_tracker):
            scores.totals[hit.category] = scores.totals.get(hit.category, 0) + hit.points
            scores.hits.append(hit)
        if paths or subjects:
            scores.totals.pop(NOOP, None)
        for category, score in scores.ranked()[:1]:
            if score >= self._settings.classifier.min_score:
                scores.category = category
        return scores

    def _conclusions(self, document: Document, on_a_tracker: bool) -> Iterator[Clue]:
        """Yield the clues about the whole session: its title's label, and how it ended."""
        rules, points = self._rules, self._weights.label
        title = document.title.partition("\n")[0][:200]
        labels = _label_hits(rules, "title label", [title], points)
        yield from islice(chain(labels, _head_hits(rules, title, points * _HEAD_NOUN)), 1)
        if document.ending:
            category, points, reason = _ENDINGS[document.ending]
            if category == "social" and on_a_tracker:
                category = "triage"
            yield Clue(category, _WHOLE, points, reason)

    def _add(self, scores: Scores, hits: Iterable[Clue]) -> None:
        """Add one section's hits, with diminishing returns."""
        sums: defaultdict[str, float] = defaultdict(float)
        weight = 0.0
        for hit in hits:
            weight = getattr(self._weights, hit.section)
            sums[hit.category] += hit.points
            if weight:
                hit.points *= weight
                scores.hits.append(hit)
        # Scale all categories by the same factor, so that they keep their proportions.
        top = max(sums.values(), default=0)
        for category, points in sums.items():
            gain = weight * points * _FULL / (_FULL + top)
            scores.totals[category] = scores.totals.get(category, 0) + gain


def _only_spoken_of(document: Document, path_hits: list[Clue], subjects: list[str]) -> set[str]:
    """The categories that the text may talk about, but whose work the session did not do.

    For example, research and reviews use the vocabulary of code without changing any.
    """
    if document.ending in _CAME_TO_NOTHING and document.made_nothing:
        return {*_BUILDING, "content", "cleanup"}
    if path_hits:
        wrote_a_program = any(hit.category in _BUILDING for hit in path_hits)
        is_described = any(subject.startswith(("feat", "fix", "refactor")) for subject in subjects)
        return set() if wrote_a_program or is_described else set(_BUILDING)
    return set(_BUILDING) if document.made_nothing and not subjects else set()


def _phrase_hits(rules: Rules, section: str, words: list[str], topics: set[str]) -> Iterator[Clue]:
    uses: dict[int, int] = {}
    for phrase, start, end in rules.phrases.find(words):
        earlier = uses.get(phrase.number, 0)
        uses[phrase.number] = earlier + 1
        points = phrase.strength * (_REPEAT / earlier if earlier else 1)
        points *= _ONLY_SPOKEN_OF if phrase.category in topics else 1
        opens = start == 0 or words[start - 1] in _OPENERS
        if section == "title":
            points *= _title_emphasis(words, start, end, opens)
        elif not opens:
            points *= _IN_PASSING
        yield Clue(phrase.category, section, points, (start, end))


def _label_hits(rules: Rules, section: str, lines: list[str], points: float) -> Iterator[Clue]:
    for line in lines:
        for label in _prefixes(line):
            if category := rules.labels.get(slugify(label)):
                yield Clue(category, section, points, f"{label}:")
                break


def _head_hits(rules: Rules, title: str, points: float) -> Iterator[Clue]:
    """Yield a clue for each category label that ends a part of the title.

    Labels for code and infrastructure are skipped: a "fix", "test" or "build" can be of anything.
    """
    for noun in _head_nouns(title):
        category = rules.labels.get(slugify(noun))
        if category and category not in _BUILDING:
            yield Clue(category, "title label", points, noun)


def _path_hits(rules: Rules, paths: list[str]) -> Iterator[Clue]:
    points = STRONG / len(paths) ** 0.5 if paths else 0
    for path in paths:
        if category := rules.category_of_path(path):
            yield Clue(category, "paths", points, path[-60:])
        elif _PROSE.search(path) and not _IN_HIDDEN_FOLDER.search(path):
            yield Clue("content", "paths", points * _ANY_NOTE, path[-60:])


def _command_hits(rules: Rules, commands: tuple[str, ...]) -> Iterator[Clue]:
    text = (
        " "
        + re.sub(r"[\s;&|()\"']+", " ", " ".join(c[:200] for c in commands[:_MAX_ITEMS])).lower()
        + " "
    )
    for command, category in rules.commands:
        if f" {command} " in text:
            yield Clue(category, "commands", PLAIN, command)


def _prefixes(line: str) -> list[str]:
    """The label-like prefixes in a line, such as `Research` in "Day 3 — Research: caching"."""
    return _PREFIX.findall(line)


def _head_nouns(title: str) -> Iterator[str]:
    """The one or two words that end each part of a title: "Release retrospective: week 9"."""
    if _BUILDING_VERBS.isdisjoint(stems(title)):  # "Fix the cache cleanup" is no cleanup.
        for before, last in _BEFORE_A_STOP.findall(title):
            yield from (f"{before} {last}", last)


def _title_emphasis(words: list[str], start: int, end: int, opens: bool) -> float:
    """The multiplier for a phrase's points, given its position in the title."""
    for word in reversed(words[:start]):
        if word == BREAK:
            break
        if word in _BEFORE_A_TOPIC:
            return _TOPIC
    following = words[end] if end < len(words) else BREAK
    return _HEAD if opens or following == BREAK or following in _BEFORE_A_TOPIC else 1.0
