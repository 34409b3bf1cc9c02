"""Groups finished work into a few themes, by shared words and files, in any language.

What is grouped are *pieces*: sessions' titles and their commits' subjects.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import log, sqrt
from posixpath import dirname
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from trimtab.core.session import Session
from trimtab.insights.recurring.grouping import similarity, wording
from trimtab.report.digest.model import Theme

ALIKE = 0.2
"""The cosine similarity that a piece needs to join a theme."""
GROWTH_STEPS = 3
MOST_PIECES = 2000
"""Every pair of pieces is compared, so only this many of the best are used."""
WORTHLESS = 0.5
"""A session's worth is its grade minus this, so that one 0.8 outweighs two of 0.6."""
TELLING_WORDS = 6
"""A piece with fewer rare words than this, such as "Clean up", says little and is worth less."""
EXAMPLES, EXAMPLES_IF_LARGE, LARGE_FROM = 2, 4, 10
_REPEATS = 0.7
_FILE_NAME = re.compile(r"(?<![\w/.-])[\w/.-]+\.[a-z]{1,5}\b", re.ASCII)


class _Piece(NamedTuple):
    """A session's title, or the subject of one of its commits."""

    text: str
    session: Session
    words: frozenset[str]
    worth: float
    is_telling: bool

    def repeats(self, other: "_Piece") -> bool:
        texts, session = {self.text, other.text}, self.session
        is_summary = session is other.session and not texts <= set(session.main_subjects)
        return is_summary or similarity(self.words, other.words) >= _REPEATS


def theme_of(title: str, sessions: Iterable[Session], **fields: object) -> Theme:
    best = sorted({it.id: it for it in sessions}.values(), key=lambda it: (-_worth(it), it.id))
    files = Counter(path for session in best for path in session.main_files[:2])
    return Theme.model_validate(
        {
            "title": title,
            "session_ids": [session.id for session in best],
            "files": [path for path, _ in files.most_common(3)],
            "worth": round(_diminishing_sum(map(_worth, best)), 3),
            **fields,
        }
    )


def find_themes(sessions: Sequence[Session], most: int) -> list[Theme]:
    """Up to `most` themes, best first. A session with several commits may be in several."""
    pieces = sorted(_pieces(sessions), key=lambda it: -it.worth)[:MOST_PIECES]
    if not pieces:
        return []
    cosines, is_free = _cosines(pieces), np.ones(len(pieces), dtype=bool)
    worth = np.array([piece.worth for piece in pieces])
    themes: list[Theme] = []
    while is_free.any() and len(themes) < most:
        support = np.sqrt(cosines @ (worth * is_free)) * worth * is_free
        members = _grown_from(int(support.argmax()), cosines, is_free)
        is_free &= ~members
        own = [pieces[place] for place in np.flatnonzero(members)]
        title, *also = _distinct(own)
        themes.append(theme_of(title, (piece.session for piece in own), also=also))
    return sorted(themes, key=lambda theme: -theme.worth)


def _grown_from(seed: int, cosines: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """The pieces near the seed, and then those near the centre of the pieces found so far."""
    members = np.zeros_like(is_free)
    members[seed] = True
    for _ in range(GROWTH_STEPS):
        to_centre = cosines[members].sum(axis=0)
        members |= is_free & (to_centre >= ALIKE * sqrt(to_centre[members].sum()))
    return members


def _worth(session: Session) -> float:
    return max((session.grade or 0) - WORTHLESS, 0.01)


def _diminishing_sum(descending: Iterable[float]) -> float:
    """Sum each value divided by its rank, so many small jobs do not outweigh a few large ones."""
    return sum(worth / rank for rank, worth in enumerate(descending, 1))


def _pieces(sessions: Sequence[Session]) -> Iterator[_Piece]:
    lines = {
        it.id: list(filter(None, dict.fromkeys([it.title, *it.main_subjects]))) for it in sessions
    }
    uses = Counter(word for own in lines.values() for word in wording(" ".join(own)))
    rarity = {word: 1 - log(count, len(sessions) + 1) for word, count in uses.items()}
    for session in sessions:
        own = sorted(lines[session.id], key=lambda text: text not in session.main_subjects)
        for rank, text in enumerate(own or [session.id], 1):
            telling = min(
                (1 + sum(rarity.get(it, 0) for it in _own_words(text))) / TELLING_WORDS, 1
            )
            worth = _worth(session) * telling / sqrt(rank)
            yield _Piece(text, session, wording(text), worth, is_telling=telling > 0.5)


def _own_words(text: str) -> frozenset[str]:
    """The text's words without file names, since a script's commit subject may only list files."""
    return wording(_FILE_NAME.sub(" ", text))


def _cosines(pieces: Sequence[_Piece]) -> np.ndarray:
    """The cosine similarity of each pair of pieces, by words and files. Rarer ones weigh more."""
    features = [sorted({*it.words, *_places(it.session)}) for it in pieces]
    uses = Counter(name for names in features for name in names)
    numbers = {name: number for number, name in enumerate(uses)}
    # A feature that only one piece has cannot match, so it weighs less, or it would hide real
    # matches.
    weight = {name: log(1 + len(pieces) / n) * (1 if n > 1 else 0.4) for name, n in uses.items()}
    weights = [[weight[name] for name in names] for names in features]
    data = [w / sqrt(sum(x * x for x in own)) for own in weights for w in own]
    columns = [numbers[name] for names in features for name in names]
    vectors = csr_matrix((data, columns, np.cumsum([0, *map(len, features)])))
    return np.asarray((vectors @ vectors.T).toarray())


def _places(session: Session) -> list[str]:
    folders = (f"{dirname(path)}/" for path in session.main_files[:1] if "/" in path)
    return [session.id, *session.main_files[:2], *folders]


def _distinct(pieces: Sequence[_Piece]) -> list[str]:
    """The text of the best piece, then of a few informative ones that do not repeat each other."""
    is_large = len({piece.session.id for piece in pieces}) >= LARGE_FROM
    shown, most = [pieces[0]], EXAMPLES_IF_LARGE if is_large else EXAMPLES
    for piece in pieces[1:]:
        if len(shown) <= most and piece.is_telling and not any(map(piece.repeats, shown)):
            shown.append(piece)
    return [piece.text for piece in shown]
