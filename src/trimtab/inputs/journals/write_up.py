"""How much a journal explains. A study, a design or a story of work may name no artefact."""

from collections.abc import Collection

from trimtab.inputs.journals.boilerplate import line_hash
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.journals.wording import any_of, bare_words

MAX_PASSAGES = 2
_PASSAGE_WORDS = 40
_FIRST_PASSAGE_WORDS = 22
_SENTENCE_WORDS = 5
_ENGLISH = frozenset(
    bare_words("the and to of is are was were it that with for from this all not but has have")
)
_ROUTINE = any_of(r"""
    ^(?:i |we )?(?:re-?)?(?:checked|scanned|polled|verified|confirmed|ran|read|fetched|pulled|tried)
    ^(?:no|none|all|did not)|unchanged|healthy|still|waiting|awaiting|pending|nothing|no new
""")


def is_english(entry: Entry) -> bool:
    """Other languages share a word or so, such as "to" or "has"."""
    opening = " ".join(section.text[:400] for section in entry.sections)
    return len(_ENGLISH.intersection(bare_words(opening.lower()))) >= 2


def passages(entry: Entry, recurring: Collection[int]) -> int:
    """Paragraphs' worth of its own sentences, less those that only look or find no change."""
    if not is_english(entry):
        return 0
    words = _PASSAGE_WORDS - _FIRST_PASSAGE_WORDS
    for line in (line for s in entry.sections if s.role != "goal" for line in s.text.split("\n")):
        length = len(bare_words(lowered := line.lower()))
        if _ROUTINE.search(lowered):
            words -= length
        elif length >= _SENTENCE_WORDS and line_hash(line) not in recurring:
            words += length
    return min(max(words, 0) // _PASSAGE_WORDS, MAX_PASSAGES)
