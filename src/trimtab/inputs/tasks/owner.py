"""Whether a piece of work waits on a person: for an approval, a key, a decision."""

import re
from collections.abc import Iterable
from functools import lru_cache

from trimtab.inputs.journals.wording import alternatives

_ROLES = "owner|human|operator|maintainer|creator|founder|boss|admin"
_GRANT = (
    r"approval|sign.?off|go.?ahead|decision|confirmation|permission|credentials?|(?:api )?key"
    r"|api token|payment"
)
_WAITS = r"""
    (?:a?wait(?:s|ing)?(?: on| for)?|blocked (?:on|by)|pending|needs?|requires?)[ _:-]+{a}{who}
    (?:a?wait(?:s|ing)?(?: on| for)?|blocked (?:on|by)|pending|needs?|requires?) (?:\S+ ){{0,2}}from {a}{who}
    (?:a?wait(?:s|ing)?(?: on| for)?|blocked (?:on|by)|^pending) (?:\S+ ){{0,2}}(?:{grant})
    (?:needs|requires) (?:approval|sign.?off|a decision)|(?:approval|decision) (?:needed|required)
    {who} (?:must|needs? to|has to|should|to (?:approve|decide|provide|confirm|review|add|create))
    {who}(?:'s)? (?:action|input|{grant}) (?:is )?(?:needed|required|pending)
    ^(?:ask|get|discuss with|decide with|confirm with|check with|escalate to) {a}{who}
    ^\W*{who}(?: action| only| task)?[\]):]|[(\[]{who}(?: action| only)?[)\]]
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
    spaced = _WAITS.format(
        who=rf"\b(?:{who})(?![^\W_]|-readable)", a="(?:the |an? |my )?", grant=_GRANT
    )
    return re.compile(rf"(?i)(?<!\w)(?:{alternatives(spaced)})|{_WAITS_UNSPACED}")
