"""What the workspace's model sees of a document: its terms, and the rules' opinion."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

from trimtab.grading.categories.scoring import Scores
from trimtab.grading.categories.words import BREAK

RULE = "rule:"
_HEADLINES = ("title", "outcome", "commit_subjects")


def term_counts(scores: Scores) -> Counter[str]:
    counts: Counter[str] = Counter()
    for section, words in scores.words.items():
        counts.update(words.stems * (3 if section == "title" else 1))
        if section in _HEADLINES:
            counts.update(f"{a} {b}" for a, b in pairwise(words.stems) if BREAK not in (a, b))
    for path in scores.paths:
        *folders, name = path.lower().split("/")
        counts.update([*(f"{folder}/" for folder in folders[-3:]), f"*.{name.rpartition('.')[2]}"])
    counts.pop(BREAK, None)
    return counts


def features(counts: Counter[str], scores: Scores, idf: Mapping[str, float]) -> dict[str, float]:
    """TF-IDF of unit length, and each category's score as a share of the best."""
    terms = {term: (1 + math.log(n)) * idf[term] for term, n in counts.items() if term in idf}
    length = math.hypot(*terms.values())
    vector = {term: value / length for term, value in terms.items()}
    if top := max(scores.totals.values(), default=0):
        vector.update(
            (RULE + name, 0.5 * (score / top) ** 2) for name, score in scores.totals.items()
        )
    return vector


def as_written(term: str, scores: Scores) -> str:
    """A term in the document's own words."""
    wanted = term.split(" ")
    for words in scores.words.values():
        for start, stem in enumerate(words.stems):
            if stem == wanted[0] and words.stems[start : start + len(wanted)] == wanted:
                return words.quote(start, start + len(wanted))
    return term
