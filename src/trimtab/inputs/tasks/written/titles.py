"""Splits an item's line into its title and any id, tags, priority and state."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from trimtab.inputs.journals.markdown import plain
from trimtab.inputs.tasks.written.labels import label_of, priority_in
from trimtab.inputs.tasks.written.likeness import terms
from trimtab.inputs.tasks.written.named_fields import Fields, field_named, known_fields

_ID = re.compile(
    r"\[?([A-Z]{1,8}(?:-[A-Z]{1,8})?-?\d[\w.-]*(?<![.-]))\]?(?:[:.)]| [-—–]|(?<=\])) +"
    r"|((?!UTF|SHA|ISO|RFC|CVE|GPT)[A-Z]{1,8}-\d+) (?=[A-Z])"
)
_TAG = re.compile(r"(?<!\S)(?:\[([^\[\]]{1,200})\](?![\w(])|[#@]([^\W\d][\w-]*)(?!\S))")
_ASIDE = re.compile(r"\(([^()]{1,200})\)")
_REQUIRES = re.compile(
    r"(?i:(?:blocked (?:by|on)|depends on|waiting (?:on|for)):? +|after (?=[a-z]+-?\d+$))(.+)"
)
_STATE_FIRST = re.compile(r"(?i)(?:blocked|on hold|waiting|wip|in progress|parked)(?=:| [-—–] |$)")
_CODE = re.compile(r"`[^`]*`")
_STAR = "\ue000"
"""A placeholder for an asterisk in inline code, so that it is not stripped as emphasis."""
_CLOSED = r"(?:done|completed?|resolved|fixed|shipped|merged|closed|cancell?ed|已?完成|完了)"
_CLOSED_ASIDE = rf"(?i:(?:[—–(\[（→]| -) *\**{_CLOSED}\**(?:[)\]）]|[ ,]*[\d-]*\)?$))"
_SAYS_CLOSED = re.compile(
    rf"^\W*~~|^[\s*_\d.]*[✅✔✓☑]|[✅✔✓☑]\ufe0f?[\s*]*(?:$|[(（]|(?i:{_CLOSED}))"
    rf"|(?:^\W*|[—–(\[（:→-] *\**){_CLOSED.upper()}(?![\w -]*[a-z])|{_CLOSED_ASIDE}"
    r"|(?<!NOT) (?:DONE|COMPLETED?)(?::|\*\*)"
)
_OVERRIDES_A_BOX = re.compile(rf"^\W*~~[^~]+~~|^[✅✔✓]|{_CLOSED_ASIDE}")
_PLACEHOLDER = re.compile(
    r"(?i)\W*(?:(?:none|nothing|n/?a|tbd|empty|todo)\b(?:\W*$|\W+(?:yet|currently|at|for|right)\b)"
    r"|(?:none|nothing)\b(?! \w+s\b)|add \w+ here\W*$"
    r"|no (?:\w+ ){0,3}(?:tasks?|items?|work|blockers?|steps?|actions?|issues?"
    r"|requests?|follow.?ups?)\b|(?:task|item|step|todo) ?[\dA-CN]?\W*$"
    r"|(?:examples?|e\.g\.|template)\b ?[:(]"
    r"|(?:example|sample) task|(?:暂?无|特?に?なし|없음)\W*$|$)"
    r"|^(?:\W*(?:\[[^\]]*\]|<[^>]*>|\{[^}]*\}))+\W*$|.*(?:\{\{|yyyy-mm-dd|<(?:task|title|desc))"
)


class Title(NamedTuple):
    text: str
    id: str
    tags: tuple[str, ...]
    priority: int
    fields: Fields


def read_title(source: str) -> Title:
    source = _CODE.sub(lambda code: code[0].replace("*", _STAR), source.replace("~~", ""))
    text = plain(source).replace(_STAR, "*")
    priority = priority_in(text)
    name = ""
    if (given := _ID.match(text)) and not priority_in(given[1] or ""):
        name, text = given[1] or given[2], text[given.end() :]
    tags = [bracketed or marked for bracketed, marked in _TAG.findall(text)]
    words = tuple(tag for tag in tags if ":" not in tag)
    return Title(_without_tags(text), name, words, priority, _noted_fields(text, tags))


def _noted_fields(text: str, tags: Sequence[str]) -> Fields:
    """The fields given in a title's tags, in its parentheses, or in a remark after a dash."""
    notes = [*tags, *_ASIDE.findall(text), *re.split(" [—–] ", text)[1:]]
    pairs = [(key, value) for key, _, value in (note.partition(":") for note in notes)]
    pairs += [("state", tag) for tag in tags if label_of(tag)]
    pairs += [("state", state[0]) for it in (text, *notes) if (state := _STATE_FIRST.match(it))]
    pairs += [("requires", held[1]) for note in notes if (held := _REQUIRES.match(note))]
    pairs += [("assignee", tag) for tag in tags if f"@{tag}" in text]
    return known_fields(pair for pair in pairs if field_named(pair[0]) != "title")


def _without_tags(text: str) -> str:
    """The text without leading and trailing tags, unless they are part of the sentence.

    "Add @dataclass" and "Paint it in #fff" are left whole.
    """
    bare = re.sub(rf"^(?:{_TAG.pattern} *)+|(?: +{_TAG.pattern})+$", "", text)
    is_whole = len(terms(bare)) > 1 and terms(bare.split()[-1])
    return bare if is_whole else text


def is_an_id(source: str) -> bool:
    return _ID.fullmatch(f"{plain(source)}: ") is not None


def says_closed(source: str, has_box: bool = False) -> bool:
    """Whether a tick, a strikethrough or a word such as "done" marks the line as closed.

    If the line has a checkbox, a tick later in the line does not count.
    """
    return bool((_OVERRIDES_A_BOX.search if has_box else _SAYS_CLOSED.search)(source[:400]))


def is_placeholder(title: str) -> bool:
    """Whether the title is filler, such as "None", "[Task title]" or "Example: …"."""
    return _PLACEHOLDER.match(title) is not None
