"""Whether a piece of work waits on a person: for an approval, a key, a decision."""

import re
from collections.abc import Iterable
from functools import lru_cache

from trimtab.inputs.journals.wording import alternatives

_ROLES = "owner|human|operator|maintainer|creator|founder|boss"
_GRANT = (
    r"approval|sign.?off|go.?ahead|decision|confirmation|permission|credentials?|(?:api )?key"
    r"|api token|payment"
)
_HELD = r"(?:a?wait(?:s|ing)?(?: on| for)?|blocked[ -](?:on|by):?|pending)"
_WAITS = rf"""
    (?:{_HELD}|needs?|requires?)[ _:-]+(?:(?:\S+ ){{0,3}}from )?(?:the |an? |my )?WHO
    (?<!the )(?<!a ){_HELD} (?:\S+ ){{0,2}}(?:{_GRANT})\b
    (?:needs|requires) (?:approval|sign.?off|a decision)|(?:approval|decision) (?:needed|required)
    WHO (?:must|needs? to|has to|should|to (?:approve|decide|provide|confirm|review|add|create))
    WHO(?:'s)? (?:action|input|{_GRANT}) (?:is )?(?:needed|required|pending)
    ^(?:ask|get|(?:discuss|decide|confirm|check) with) (?:the |my )?WHO
    ^\W*WHO(?: action| only| task)?[\]):]|[(\[]WHO(?: action| only)?[)\]]
"""
_WAITS_UNSPACED = (
    r"(?:等待?|需要?|待|请)\s?(?:用户|人工|人类|老板|主人|boss|审批|批准)|承認待|要承認"
    r"|(?:オーナー|人間|ユーザー|PO)\s?.{0,6}(?:待ち|依頼|手動|判断|作業)"
)


def waits_on_owner(texts: Iterable[str], people: frozenset[str] = frozenset()) -> bool:
    """`people` are names that may stand for "the owner"."""
    return any(map(_pattern(people).search, texts))


@lru_cache(maxsize=4)
def _pattern(people: frozenset[str]) -> re.Pattern[str]:
    who = "|".join([_ROLES, *map(re.escape, sorted(people))])
    spaced = _WAITS.replace("WHO", rf"(?:{who})(?![^\W_]|-readable)")
    return re.compile(rf"(?i)(?<!\w)(?:{alternatives(spaced)})|{_WAITS_UNSPACED}")
