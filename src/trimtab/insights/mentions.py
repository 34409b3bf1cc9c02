"""Decides whether a sentence of the instructions is about a problem, by shared unusual words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from trimtab.insights.problem import Problem

PHRASE_WORDS = 4
"""Two shared words must fall in a phrase this long, since scattered words match by chance."""
LEAST_SHARE = 0.5
"""The share of the problem's unusual words that a sentence must contain."""
MOST_NEEDED = 6
"""A problem counts as having at most this many words, since no sentence repeats a long error."""
USUAL_SHARE, USUAL_FROM = 0.03, 10
"""A word is usual (too common to count) if it is in this share of sentences, and this many."""

_STEM = 6
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|s)$")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# Chinese and Japanese have no spaces, so each pair of characters stands for a word.
_WORD = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W\d_{_UNSPACED}]{{3,}})")
# Common words that are always ignored. A workspace may have too little text to show they are usual.
_FILLER = frozenset(
    """after all and any are been before but can did does each for from had has have into its not
    session sessions that the then this was were when will with you your""".split()  # noqa: SIM905
)


class Mentions:
    def __init__(self, sentences: Iterable[str]) -> None:
        """`sentences` show which words are usual in this workspace, in whatever language."""
        self._words = cache(_words)
        distinct = set(sentences)
        counts = Counter(word for sentence in distinct for word in {*self._words(sentence)})
        most = max(USUAL_SHARE * len(distinct), USUAL_FROM)
        self._usual = {word for word, count in counts.items() if count >= most}

    def best(self, problem: Problem, sentences: Sequence[str]) -> str | None:
        """The sentence that is most about the problem, if any is."""
        examples = {problem.example, *(quote.text for quote in problem.quotes)}
        counts = Counter(word for text in examples for word in {*self._words(text)})
        recurring = frozenset(word for word, count in counts.items() if 2 * count > len(examples))
        # The rest of the title is Trimtab's wording, and not the workspace's.
        named = frozenset(self._words(problem.title)).intersection(counts)

        def closeness(sentence: str) -> float:
            return max(self._share(topic, self._words(sentence)) for topic in (named, recurring))

        closest = max(sentences, key=closeness, default="")
        return closest if closeness(closest) >= LEAST_SHARE else None

    def _share(self, topic: frozenset[str], words: Sequence[str]) -> float:
        """The share of the topic's unusual words that are in `words`.

        Usual words count too if the whole topic is present. It is 0 unless two matches are close.
        """
        unusual = topic - self._usual
        telling = topic if unusual and topic.issubset(words) else unusual
        phrases = (words[at : at + PHRASE_WORDS] for at, it in enumerate(words) if it in telling)
        has_phrase = any(len(telling.intersection(phrase)) > 1 for phrase in phrases)
        return (
            len(telling.intersection(words)) / min(len(telling), MOST_NEEDED) if has_phrase else 0
        )


def _words(text: str) -> list[str]:
    found = (pair or word for pair, word in _WORD.findall(text.casefold()))
    return [_ENDING.sub("", word)[:_STEM] for word in found if word not in _FILLER]
