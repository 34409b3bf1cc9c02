"""How much a journal explains. A study, a design or a story of work may name no artefact."""

from collections.abc import Collection

from trimtab.journals.boilerplate import line_hash
from trimtab.journals.entry import Entry
from trimtab.journals.wording import any_of, bare_words

MAX_PASSAGES = 3
_PASSAGE_WORDS = 40
_FIRST_PASSAGE_WORDS = 22
_SENTENCE_WORDS = 5
_ENGLISH = frozenset(
    bare_words("the and to are were it that with for from this all not but has have done")
)
_ROUTINE = any_of(r"""
    ^(?:i |we )?(?:re-?)?(?:checked|scanned|polled|verified|confirmed|ran|read|fetched|pulled|tried)
    ^(?:no|none|all|did not)|unchanged|healthy|still|waiting|awaiting|pending|nothing|no new
""")


def is_english(entry: Entry) -> bool:
    return any(not _ENGLISH.isdisjoint(bare_words(s.text[:500].lower())) for s in entry.sections)


def passages(entry: Entry, recurring: Collection[int]) -> int:
    """Paragraphs' worth of its own sentences, less those that only look or find no change."""
    if not is_english(entry):
        return 0
    words = _PASSAGE_WORDS - _FIRST_PASSAGE_WORDS
    for line in (line for s in entry.sections if s.role != "goal" for line in s.text.split("\n")):
        length = len(bare_words(lowered := line.lower()))
        if length < _SENTENCE_WORDS or _ROUTINE.search(lowered) or line_hash(line) in recurring:
            continue
        words += length
        if words >= MAX_PASSAGES * _PASSAGE_WORDS:
            return MAX_PASSAGES
    return words // _PASSAGE_WORDS
