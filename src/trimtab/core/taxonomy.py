"""The one list of categories, and the other names they go by."""

import re
import string
import unicodedata
from collections.abc import Mapping

from trimtab.core.text import one_line, quoted

NOOP = "noop"
UNKNOWN = "unknown"
NOT_LANES = frozenset({NOOP, UNKNOWN})
"""These describe sessions, but are never picked, avoided or missing."""

LANES = (
    "code", "infrastructure", "triage", "strategic", "content", "research", "monitoring",
    "cleanup", "social", "self-review",
)  # fmt: skip
CATEGORIES = (*LANES, NOOP, UNKNOWN)

ALIASES = {
    "pm-react": "monitoring",
    "monitor": "monitoring",
    "coding": "code",
    "infra": "infrastructure",
    "strategy": "strategic",
    "maintenance": "cleanup",
    "clean-up": "cleanup",
    "selfreview": "self-review",
    "no-op": NOOP,
}
_NO_CATEGORY = frozenset({"", "none", "null", "n/a", UNKNOWN})
_SEPARATORS = re.compile(r"[\s_()\[\]\u2010-\u2015\u2212-]+")


def canonical(name: str | None, aliases: Mapping[str, str]) -> str | None:
    """The category that a name means, or None. A name of the user's own is its own lane."""
    slug = slugify(name or "")
    slug = aliases.get(slug) or ALIASES.get(slug, slug)
    return None if slug in _NO_CATEGORY else slug


def slugify(name: str) -> str:
    """One spelling for labels that differ only in case, width, spacing or the marks around them."""
    words = one_line(unicodedata.normalize("NFKC", name), 40).casefold()
    slug = _SEPARATORS.sub("-", words)
    kept = [at for at, character in enumerate(slug) if character.isalnum()]
    if not kept:
        return slug.strip(string.punctuation)
    end = kept[-1] + 1
    while end < len(slug) and _ends_a_word(slug[end]):
        end += 1
    return slug[kept[0] : end]


def _ends_a_word(character: str) -> bool:
    """As in `c++` and `c#`, or a vowel sign in an Indian script."""
    return character in "+#" or unicodedata.category(character) in ("Mn", "Mc")


def mention(category: str) -> str:
    """A category that the workspace made up is its own text, so advice quotes it."""
    return category if category in CATEGORIES else quoted(category, 40)
