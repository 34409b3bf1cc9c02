"""Whether a piece of work waits on a person: for an approval, a key, a decision."""

import re
from collections.abc import Iterable
from functools import lru_cache

from trimtab.inputs.journals.wording import alternatives

_ROLES = "owner|human|operator|maintainer|creator|founder|boss"
_OTHER_ROLES = ("user", "you", "人工", "人类", "人間", "用户", "オーナー")
_GRANT = (
    r"approval|sign.?off|go.?ahead|decision|confirmation|permission|credentials?|(?:api )?key"
    r"|api token|payment"
)
_HELD = r"(?:a?wait(?:s|ing)?(?: on| for)?|blocked[ -](?:on|by):?|pending)"
_ENDS = r"(?! (?!for |from |on |to |of |by |before |since |and )\w)"
"""Requires the noun to end its phrase: "waiting for a key" matches, but not "key validation"."""
_QUOTED = re.compile(r'"[^"]*"')
_WAITS = rf"""
    (?:{_HELD}|needs?|requires?)[ _:-]+(?:(?:\S+ ){{0,3}}from )?(?:the |an? |my )?WHO
    (?<!the )(?<!a )(?<!are ){_HELD} (?:\S+ ){{0,2}}(?:{_GRANT})\b{_ENDS}
    ^(?:get|obtain|request) (?:\S+ ){{1,4}}from (?:the |my )?WHO
    (?:needs|requires) (?:approval|sign.?off|a decision)|(?:approval|decision) (?:needed|required)
    WHO (?:must|needs? to|has to|should|to (?:approve|decide|provide|confirm|review|add|create))
    WHO(?:'s)? (?:action|input|{_GRANT}) (?:is )?(?:needed|required|pending)
    ^(?:ask|get|(?:discuss|decide|confirm|check) with) (?:the |my )?WHO
    (?:^\W*|[(\[])(?:WHO(?: (?:action|only|task|input|{_GRANT}))?|user action)[\]):]
"""
_WAITS_UNSPACED = (
    r"(?:等待?|需要?|待|请)\s?(?:用户|人工|人类|老板|主人|boss|审批|批准)|承認待|要承認"
    r"|(?:オーナー|人間|ユーザー|PO)\s?.{0,6}(?:待ち|依頼|手動|判断|作業)"
)


def is_a_person(assignee: str, people: frozenset[str] = frozenset()) -> bool:
    name = re.search(r"[^\W_]+", assignee.lower())
    return name is not None and name[0] in {*_ROLES.split("|"), *_OTHER_ROLES, *people}


def waits_on_owner(texts: Iterable[str], people: frozenset[str] = frozenset()) -> bool:
    """Whether any text says that work waits on the owner. `people` are names that also count."""
    return any(_pattern(people).search(_QUOTED.sub("", text)) for text in texts)


@lru_cache(maxsize=4)
def _pattern(people: frozenset[str]) -> re.Pattern[str]:
    who = "|".join([_ROLES, *map(re.escape, sorted(people))])
    spaced = _WAITS.replace("WHO", rf"(?:{who})(?![^\W_]|-readable)")
    return re.compile(rf"(?i)(?<!\w)(?:{alternatives(spaced)})|{_WAITS_UNSPACED}")
