"""The categories (kinds of work) and their aliases.

A "lane" is a category that the advice can recommend: any but `noop` and `unknown`.
"""

import re
import string
import unicodedata
from collections.abc import Mapping

from trimtab.core.text import one_line, quoted

NOOP = "noop"
UNKNOWN = "unknown"
NOT_LANES = frozenset({NOOP, UNKNOWN})
"""Categories that a session can have, but that are never recommended, avoided or called missing."""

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
    """The category that `name` refers to, or None. An unfamiliar name becomes a new category."""
    slug = slugify(name or "")
    slug = aliases.get(slug) or ALIASES.get(slug, slug)
    return None if slug in _NO_CATEGORY else slug


def slugify(name: str) -> str:
    """Normalise a label's case, character width, spacing and surrounding punctuation."""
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
    """Whether a non-alphanumeric character can end a word: `+`, `#`, or a combining vowel sign."""
    return character in "+#" or unicodedata.category(character) in ("Mn", "Mc")


def mention(category: str) -> str:
    """A category's name for use in advice. A custom name is untrusted text, so it is quoted."""
    return category if category in CATEGORIES else quoted(category, 40)
